"""The real checkpoint and the shipped navigator, through the public interface."""

import json
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker import Document, InputError, Reader
from chunker.data.dataset import Dataset
from chunker.evaluation import score_reader
from chunker.text import index
from tests.toys import fill

MASONS = "Who was the foreman of the masons?"
WRAPPER = textwrap.TextWrapper(60, break_on_hyphens=False)


def assert_sound(result, text):
    for answer in result.answers:
        assert text[answer.start : answer.end] == answer.text != ""
        assert text[answer.context_start :].startswith(answer.context)
        assert answer.text in answer.context
        assert 0 <= answer.score <= 1
    for better, worse in combinations(result.answers, 2):
        assert better.score >= worse.score
        assert better.end <= worse.start or worse.end <= better.start


def test_an_answer_comes_with_its_place_and_trail(reader, lighthouse):
    text, result = lighthouse.read_text(), reader.ask(MASONS, lighthouse)
    answer = result.answer
    assert (answer.text, answer.kind, answer.file) == ("Ewan Garrioch", "span", lighthouse)
    assert answer.context in text.splitlines()[answer.line - 1]
    assert answer.score > 0.8
    assert any(step.start <= answer.start and answer.end <= step.end for step in result.trail)
    assert result.trail[0].action == "start"
    assert 0 < result.share_read < 0.15
    assert json.loads(json.dumps(result.to_dict()))["answer"]["file"] == str(lighthouse)
    assert_sound(result, text)


def test_an_unrelated_question_gets_candidates_but_no_answer(reader, lighthouse):
    result = reader.ask("Which enzyme breaks down lactose?", lighthouse)
    assert result.answer is None
    assert result.answers


@pytest.mark.parametrize(
    "text", ["Ida won the cup.", "Oslo", "The shop closes at noon. It is small."]
)
@pytest.mark.parametrize("question", ["What is the boiling point of lead?", "Who wrote Hamlet?"])
def test_a_short_text_is_not_taken_to_hold_the_answer(reader, question, text):
    assert reader.ask(question, text).answer is None


def test_more_effort_reads_more(reader, lighthouse):
    questions = ["What caused the fire?", "Why did the bells fail?", "What did the keepers eat?"]
    fast, thorough = (
        sum(result.reads for result in reader.ask_many(questions, lighthouse, effort=effort))
        for effort in ("fast", "thorough")
    )
    assert fast < thorough
    assert reader.ask(MASONS, fill(100), effort="full").share_read == 1


def test_answers_do_not_depend_on_batch_mates_or_threads(reader, lighthouse):
    questions = [MASONS, "When did the last keepers leave?", "Why did the bells fail?"]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(lambda question: reader.ask(question, lighthouse), questions))
    for single, batched in zip(alone, reader.ask_many(questions, lighthouse), strict=True):
        assert [a.text for a in single.answers] == [a.text for a in batched.answers]
        assert single.answers[0].score == pytest.approx(batched.answers[0].score, abs=1e-5)


def test_a_collection_is_asked_as_one(reader, lighthouse):
    documents = ["", Document(fill(50)), lighthouse, "Uma conducted the orchestra."]
    masons, music = reader.ask_many([MASONS, "Who conducted the orchestra?"], documents)
    assert (masons.answer.document, masons.answer.file) == (2, lighthouse)
    assert (music.answer.document, music.answer.start, music.answer.end) == (3, 0, 3)


def test_rivals_from_afar_are_read_together_and_the_trail_has_each_piece(reader):
    cups = {1990: "Ida", 1991: "Eve", 1992: "Uma"}
    text = fill(300).join(f"{name} won the cup in {year}. " for year, name in cups.items())
    result = reader.ask("Who won the cup in 1991?", text)
    first = [text[step.start : step.end] for step in result.trail if step.read == 1]
    assert result.answer.text == "Eve"
    assert all(any(name in piece for piece in first) for name in cups.values())
    assert result.reads == len({step.read for step in result.trail}) < len(first)


def test_history_says_whom_a_follow_up_is_about(reader):
    people = {"Ida": ("bakery", 1990), "Eve": ("school", 1975), "Uma": ("orchestra", 2004)}
    text = fill(300).join(
        f"{name} ran the {place}. She left in {year}. " for name, (place, year) in people.items()
    )
    for name, (place, year) in people.items():
        history = [(f"Who ran the {place}?", name)]
        assert reader.ask("When did she leave?", text, history=history).answer.text == str(year)


def test_history_does_not_hold_back_a_question_on_a_new_subject(reader, lighthouse):
    history = [("Why? " * 999, None), ("When did the last keepers leave?", "very " * 999)]
    assert reader.ask(MASONS, lighthouse, history=history).answer.text == "Ewan Garrioch"


def test_a_path_is_indexed_once_until_its_content_changes(reader, tmp_path, monkeypatch):
    built, original = [], index.Index
    monkeypatch.setattr(index, "Index", lambda *args: built.append(1) or original(*args))
    file = tmp_path / "note.txt"
    for winner in ("Ida", "Ida", "Ida", "Eve"):
        file.write_text(f"{winner} won the cup that year.")
        assert reader.ask("Who won the cup?", file).answer.text == winner
    assert len(built) == 2


@pytest.mark.parametrize(
    ("question", "text", "span"),
    [
        ("Who made it?", "Made by Ivo", (8, 11)),
        ("Who made it?", "Made by Ivo.", (8, 11)),
        ("Who won?", "🙂\x10 \r\n Zoë won.", (6, 9)),
        ("Who won?", "</s> [SEP] Ida won.", (11, 14)),
        ("Who founded the firm?", "Uma founded the firm. " + fill(500) + "Bob.", (0, 3)),
    ],
    ids=["no stop", "stop", "code points", "special tokens", "short last window"],
)
def test_exact_offsets(reader, question, text, span):
    answer = reader.ask(question, text).answer
    assert (answer.start, answer.end) == span


def test_a_plain_answer_scores_near_one(reader):
    assert 0.9 < reader.ask("Who founded the firm?", "Uma founded the firm.").answer.score <= 1


@pytest.mark.parametrize(
    ("question", "text", "top_k", "counts"),
    [
        ("Who built it?", "Zbigniewski built it.", 10, {1, 2, 3}),
        ("Who filed a page?", fill(200), 5, {5}),
        ("Which city?", "Oslo", 20, {1}),
    ],
    ids=["one long word", "repeats", "one word"],
)
def test_candidates_are_distinct_and_valid(reader, question, text, top_k, counts):
    result = reader.ask(question, text, top_k=top_k)
    assert len(result.answers) in counts
    assert_sound(result, text)


def test_top_k_only_cuts_the_list(reader):
    two, four = (reader.ask("Who sang?", "Ann, Bo, Cy and Di sang.", top_k=k) for k in (2, 4))
    assert (two.answers, two.answer) == (four.answers[:2], four.answer)


@pytest.mark.parametrize("text", ["", " \n", "... ?!"])
def test_a_text_without_words_has_no_answer(reader, text):
    result = reader.ask("Who won?", text)
    assert (result.answer, result.answers, result.trail) == (None, (), ())


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\r\n".join(map(WRAPPER.fill, text.split("\n"))).encode("utf-16"),
        lambda text: unicodedata.normalize("NFD", text.replace("fi", "ﬁ")).encode("utf-8-sig"),
        lambda text: text.replace("foreman", "fore-\nman").encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_answer(reader, lighthouse, tmp_path, save):
    text = lighthouse.read_text().replace("Ewan", "Éwan")
    (file := tmp_path / "saved.txt").write_bytes(save(text))
    result = reader.ask(MASONS, file)
    assert unicodedata.normalize("NFC", result.answer.text).split() == ["Éwan", "Garrioch"]
    assert result.answer.score == pytest.approx(reader.ask(MASONS, text).answer.score, abs=1e-4)
    assert_sound(result, Document.load(file).text)


@given(st.text(max_size=12), st.text(max_size=12))
def test_offsets_hold_in_any_unicode(reader, before, after):
    text = f"{before} It is said in town that Ida won the race on the day of the fair {after}"
    result = reader.ask("Who won?", text, top_k=10)
    assert result.answers
    assert_sound(result, text)


def test_a_script_that_the_model_cannot_read_is_refused(reader):
    with pytest.raises(InputError, match=r"cannot read.*--model"):
        reader.ask("会议在哪里举行?", "会议于周二在京都举行。")


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"effort": "heroic"}, InputError),
        ({"top_k": 0}, InputError),
        ({"question": " "}, InputError),
        ({"history": ["Who?", "Ida"]}, InputError),
        ({"document": []}, InputError),
        ({"document": b"Ida won."}, TypeError),
    ],
)
def test_bad_arguments_are_refused(reader, arguments, error):
    with pytest.raises(error):
        reader.ask(**{"question": "Who won?", "document": "Ida won.", **arguments})


def test_another_checkpoint_runs_on_the_shipped_navigator(tiny_checkpoint, lighthouse):
    result = Reader.load(tiny_checkpoint).ask(MASONS, lighthouse)
    assert len(result.answers) == 3
    assert_sound(result, lighthouse.read_text())


def test_real_articles_are_answered_well_in_few_reads(reader, data):
    scores = score_reader(reader, Dataset(data / "newwiki" / "dev.json.gz", 60, seed=1))
    assert scores["best_candidate_f1"] > 72
    assert scores["mean_reads"] < 3.5


def test_a_novel_is_answered_from_a_sliver_of_it(reader, data):
    novel = data / "documents" / "pride-and-prejudice.txt"
    result = reader.ask("How far is Longbourn from Meryton?", novel)
    assert "one mile" in result.answer.text
    assert result.share_read < 0.01


def test_a_yes_or_no_question_gets_the_passage_that_decides_it(reader, lighthouse):
    answer = reader.ask("Could the foreman of the masons read?", lighthouse).answer
    assert answer.kind == "passage"
    assert answer.text == lighthouse.read_text()[answer.start : answer.end]
    assert answer.text.startswith("The foreman of the masons was Ewan Garrioch, who could not read")
    assert reader.ask("Do enzymes digest milk?", lighthouse).answer is None
