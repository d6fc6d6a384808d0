import json

import pytest

from chunker import InputError
from chunker.data.examples import sample
from chunker.data.metrics import calibration_error, exact_match, f1
from chunker.data.squad import load_predictions, load_squad
from chunker.evaluation import squad_scores


def test_paragraphs_are_joined_and_wrong_offsets_realigned(tmp_path):
    qas = [
        {"id": 7, "question": "Who lost?", "answers": [{"text": "Bo", "answer_start": 12}]},
        {"id": "none", "question": "Who drew?", "answers": []},
    ]
    paragraphs = [
        {"context": "Ida won.", "qas": []},
        {"context": "Bo ran and Bo lost.", "qas": qas},
    ]
    file = tmp_path / "data.json"
    file.write_text(json.dumps({"data": [{"paragraphs": paragraphs}]}), encoding="utf-8-sig")
    lost, drew = load_squad(file)
    assert lost.texts == ("Ida won.\n\nBo ran and Bo lost.",)
    assert (lost.id, lost.answers, lost.spans) == ("7", ("Bo",), ((0, 21, 23),))
    assert (drew.answers, drew.spans) == ((), ())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "no 'data' list"),
        ('{"data": []}', "no questions"),
        ('{"data": [{"paragraphs": []}, {"title": "x"}]}', "article 2.*no 'paragraphs' field"),
    ],
)
def test_a_malformed_file_is_named(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=rf"bad\.json.*{message}"):
        load_squad(tmp_path / "bad.json")


def test_a_smaller_sample_is_a_prefix_of_a_larger_one(four_questions):
    examples = load_squad(four_questions)
    assert sample(examples, 2) == sample(examples, 3)[:2] != examples[:2]


def test_metrics_on_worked_examples():
    assert exact_match("The Tower!", ["a tower", "keep"]) == 1
    assert f1("old stone tower", ("keep", "the tower")) == 0.5
    assert (f1("", ()), f1("tower", ()), f1("", ("tower",))) == (1, 0, 0)
    scores, right = [0.95, 0.95, 0.25, 0.25], [True, False, False, False]
    assert calibration_error(scores, right) == pytest.approx((0.45 + 0.25) / 2)


def test_scores_match_the_official_scorer(data):
    entries = json.loads((data / "scores" / "expected.json").read_text())
    entries = [entry for entry in entries if "squad/" in entry["data"]]
    assert len(entries) == 3
    for entry in entries:
        examples = load_squad(data / entry["data"])
        predictions = load_predictions(data / entry["predictions"], examples)
        assert squad_scores(examples, predictions) == pytest.approx(entry["metrics"])


def test_every_span_of_a_set_with_wrong_offsets_is_its_answer(data):
    for example in load_squad(data / "covidqa" / "train.json.gz"):
        assert tuple(example.texts[0][a:b] for _, a, b in example.spans) == example.answers
