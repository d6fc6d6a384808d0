import json

import pytest

from chunker import Document, InputError
from chunker.data.benchmark import Prediction
from chunker.data.breakdown import classify
from chunker.data.dataset import Dataset
from chunker.data.examples import Example
from chunker.data.metrics import calibration_error, f1
from chunker.data.sets.chinese import Cmrc, DuReader
from chunker.evaluation import score_predictions
from tests.data_files import CAIL, COQA, HOTPOT, QUAC, SQUAD, save_json, save_lines


@pytest.mark.parametrize("number", range(13))
def test_scores_match_the_official_scorers(data, number):
    entry = json.loads((data / "scores" / "expected.json").read_text())[number]
    dataset = Dataset(data / entry["data"])
    predictions = dataset.benchmark.read_predictions(data / entry["predictions"])
    figures = score_predictions(dataset, predictions)
    assert list(figures) == [*entry["metrics"], "breakdown"]
    for name, expected in entry["metrics"].items():
        assert figures[name] == pytest.approx(expected), name


@pytest.mark.parametrize("content", [SQUAD, COQA, QUAC, HOTPOT, CAIL])
def test_the_labels_survive_the_prediction_format_and_score_in_full(tmp_path, content):
    dataset = Dataset(save_json(tmp_path / "data", content))
    benchmark = dataset.benchmark
    perfect = [(e, Prediction(benchmark.references(e)[0], tuple(e.facts), e.tags)) for e in dataset]
    (file := tmp_path / "predictions").write_text(benchmark.format_predictions(perfect))
    stored = benchmark.read_predictions(file)
    assert [benchmark.marks(e, stored[e.id]) for e in dataset] == [
        benchmark.marks(*pair) for pair in perfect
    ]
    assert all(benchmark.marks(*pair)["f1"] > 0.8 for pair in perfect)


@pytest.mark.parametrize(
    ("benchmark", "given", "wanted", "em", "f1"),
    [
        (Cmrc(), "《战国无双》", "战国无双", 1, 1),
        (Cmrc(), "京都和大阪", "京都与大阪", 0, 2 / 5),  # Only an unbroken run counts.
        (Cmrc(), "New York市", "york市", 0, 2 * 2 / 5),  # Latin words count once each.
        (Cmrc(), "50%", "50", 0, 2 / 3),
        (DuReader(), "New York市", "york市", 0, 1 / 2),  # Here a Latin stretch counts once.
        (DuReader(), "(1,000)米", "1000米", 1, 1),
        (DuReader(), "", "米", 0, 0),
    ],
)
def test_chinese_is_scored_by_characters(benchmark, given, wanted, em, f1):
    marks = benchmark.marks(Example("", "", (), (wanted,)), Prediction(given))
    assert marks == pytest.approx({"em": em, "f1": f1})


def test_a_users_file_may_mix_languages(tmp_path):
    lines = [{"question": "哪里？", "text": "x", "answer": a} for a in ("京都", "old stone tower")]
    given = {"1": Prediction("在京都。"), "2": Prediction("the tower")}
    figures = score_predictions(Dataset(save_lines(tmp_path / "data", lines)), given)
    assert figures["f1"] == pytest.approx((80 + 50) / 2)


def test_cail_on_a_worked_example(tmp_path):
    dataset = Dataset(save_json(tmp_path / "data", CAIL))
    facts = (("经审理查明，", 1), ("经审理查明，", 2))
    given = {
        "1": Prediction("借款五万元", facts),
        "2": Prediction("no"),
        "3": Prediction("unknown"),
    }
    figures = score_predictions(dataset, given)
    # The first has answer precision 3/5 and evidence precision 1/2, both with full recall.
    expected = {"f1": (0.75 + 1) / 3, "sp_f1": (2 / 3 + 1) / 3, "joint_f1": (0.6 / 1.3 + 1) / 3}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)


def test_a_missing_prediction_is_wrong_even_where_no_answer_is_right(tmp_path, caplog):
    dataset = Dataset(save_json(tmp_path / "data", SQUAD))
    figures = score_predictions(dataset, {"7": Prediction("Bo")})
    assert (figures["HasAns_f1"], figures["NoAns_f1"], figures["total"]) == (100, 0, 2)
    assert "no answer for 1 of the 2" in caplog.text
    assert figures["breakdown"]["answer_position"] == {
        "60-80%": {"total": 1, "em": 100, "f1": 100},
        "no answer": {"total": 1, "em": 0, "f1": 0},
    }


def test_predictions_in_another_benchmarks_format_are_refused(tmp_path):
    benchmark = Dataset(save_json(tmp_path / "data", COQA)).benchmark
    with pytest.raises(InputError, match="not in CoQA's prediction format"):
        benchmark.read_predictions(save_json(tmp_path / "given", {"1": "barn"}))


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("In which year was the man who won born?", "which"),
        ("Somehow, to whom?", "who"),
        ("Is it?", "other"),
        ("他为什么来？", "why"),
        ("他什么时候来？", "when"),
        ("他在哪里？", "where"),
    ],
)
def test_a_question_is_classified(question, word):
    example = Example(
        "", question, (Document("hay " * 600), Document("old stone tower")), ("old stone tower",)
    )
    assert classify(example) == {
        "answer_length": "2-3",
        "question_word": word,
        "document_length": "501-2000",
        "answer_position": "80-100%",
    }


def test_training_f1_and_calibration_on_worked_examples():
    assert f1("old stone tower", ("keep", "the tower")) == 0.5
    assert (f1("", ()), f1("tower", ()), f1("", ("tower",))) == (1, 0, 0)
    assert f1("京都市", ("京都",)) == pytest.approx(0.8)
    scores, right = [0.95, 0.95, 0.25, 0.25], [True, False, False, False]
    assert calibration_error(scores, right) == pytest.approx((0.45 + 0.25) / 2)
