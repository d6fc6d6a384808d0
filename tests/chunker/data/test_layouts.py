"""Each layout, from a small file written here, to the one example type."""

import gzip
import json
import logging
import tracemalloc
from itertools import islice

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker import InputError
from chunker.data.dataset import Dataset, load_examples
from chunker.data.examples import occurrences
from tests.data_files import (
    CAIL,
    COQA,
    HOTPOT,
    QUAC,
    SQUAD,
    save_json,
    save_lines,
    save_triviaqa,
    trivia,
)


def spanned(example):
    return [example.texts[number][start:end] for number, start, end in example.spans]


def save_parquet(file, rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file


def test_paragraphs_are_joined_and_wrong_offsets_realigned_in_one_line(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    lost, drew = load_examples(save_json(tmp_path / "data", SQUAD))
    assert lost.texts == ("Ida won.\n\nBo ran and Bo lost.",)
    assert (lost.id, lost.answers, lost.spans) == ("7", ("Bo", "Cy"), ((0, 21, 23),))
    assert (drew.answers, drew.spans, drew.is_labelled) == ((), (), True)
    (line,) = caplog.messages
    assert "1 answers realigned, 1 not in their text" in line


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode(),
    ],
    ids=["BOM", "UTF-16", "gzip", "indented"],
)
def test_a_file_is_known_by_its_content_however_it_was_saved(tmp_path, encode):
    (saved := tmp_path / "no suffix").write_bytes(encode(json.dumps(CAIL, ensure_ascii=False)))
    assert load_examples(saved) == load_examples(save_json(tmp_path / "clean.json", CAIL))


def test_coqa_has_history_kinds_and_the_best_span_of_each_rationale(tmp_path):
    where, alone, why = load_examples(save_json(tmp_path / "data", COQA))
    assert (where.answers, spanned(where)) == (("in the old barn",), ["in an old barn"])
    assert (alone.kind, spanned(alone)) == ("no", ["She lived with her mother"])
    assert (why.answers, why.spans) == ((), ())
    assert why.history == (("Where did Cotton live?", "in the old barn"), ("Alone?", "No."))


def test_quac_loses_its_marker_and_goes_by_the_majority(tmp_path):
    joined, left = load_examples(save_json(tmp_path / "data", QUAC))
    assert joined.texts == ("Leadon joined the Eagles in 1971.",)
    assert (spanned(joined), joined.tags) == (["in 1971", "1971"], {"yesno": "x", "followup": "y"})
    assert (left.answers, left.history) == ((), (("When did he join?", "in 1971"),))


def test_hotpotqa_keeps_sentences_and_prefers_an_answer_in_the_evidence(tmp_path):
    (example,) = load_examples(save_json(tmp_path / "data", HOTPOT))
    (text,) = example.texts
    assert [text[a:b] for _, a, b in map(example.sentences.get, example.facts)] == [
        " It is in Oslo."
    ]
    assert example.spans == ((0, text.rindex("Oslo"), text.rindex("Oslo") + 4),)


def test_cail_has_integer_ids_clauses_and_three_special_answers(tmp_path):
    dataset = Dataset(save_json(tmp_path / "data", CAIL))
    span, yes, unknown = dataset
    assert (dataset.benchmark.name, span.id, spanned(span)) == ("CAIL2020", "1", ["五万元"])
    assert span.texts[0].strip() == "经审理查明，被告借款五万元，至今未还。"
    assert (yes.kind, spanned(yes), unknown.answers) == ("yes", ["被告借款五万元，"], ())


def test_dureaders_passages_stay_apart_and_lost_offsets_are_found(tmp_path):
    def passage(key, text):
        answers = [{"text": "京都", "answer_start": -1}]
        return {"context": text, "qas": [{"id": key, "question": "在哪里？", "answers": answers}]}

    data = {"data": [{"title": "", "paragraphs": [passage("a", "在京都。"), passage("b", "无。")]}]}
    dataset = Dataset(save_json(tmp_path / "data", data))
    assert dataset.benchmark.name == "DuReader-robust"
    assert [(e.texts, e.spans) for e in dataset] == [(("在京都。",), ((0, 1, 3),)), (("无。",), ())]


def test_cmrcs_first_layout(tmp_path):
    qas = [{"query_id": "DEV_0_QUERY_0", "query_text": "哪年？", "answers": [1971, "1971年"]}]
    dataset = Dataset(save_json(tmp_path / "data", [{"context_text": "建于1971年。", "qas": qas}]))
    assert (dataset.benchmark.name, *map(spanned, dataset)) == ("CMRC 2018", ["1971年"])


@pytest.mark.parametrize("domain", ["Wikipedia", "Web"])
def test_a_triviaqa_page_without_a_file_is_left_out(tmp_path, domain):
    entry = trivia("q", pages := {"web/a.txt": "York."}, ["york"])
    entry["SearchResults"] += [{"Title": "Not fetched"}, {"Filename": None}, {"Filename": ""}]
    (example,) = load_examples(save_triviaqa(tmp_path, domain, [entry], pages))
    assert example.texts == ("York.",)


def test_triviaqa_asks_wikipedia_pages_together_and_web_pages_apart(tmp_path):
    pages = {
        "wikipedia/A.txt": "Yorkshire has York.",
        "web/1/b.txt": "YORK, or Jorvik.",
        "web/c": "",
    }
    entries = [trivia("q", pages, ["york", "jorvik"])]
    (together,) = load_examples(save_triviaqa(tmp_path / "one", "Wikipedia", entries, pages))
    assert (together.id, spanned(together)) == ("q", ["York", "YORK", "Jorvik"])
    apart = load_examples(save_triviaqa(tmp_path / "two", "Web", entries, pages))
    assert [(e.id, len(e.spans)) for e in apart] == [
        ("q--A.txt", 1),
        ("q--1/b.txt", 2),
        ("q--c", 0),
    ]


def test_a_test_file_can_be_read_but_not_scored(tmp_path):
    pages = {"wikipedia/A.txt": "York."}
    dataset = Dataset(save_triviaqa(tmp_path, "Wikipedia", [trivia("q", pages, None)], pages))
    assert [example.texts for example in dataset] == [("York.",)]
    with pytest.raises(InputError, match="question q has no answers"):
        dataset.require_answers()


def test_missing_or_escaping_evidence_is_named(tmp_path):
    file = save_triviaqa(tmp_path, "Web", [trivia("q", ["web/gone.txt"], ["x"])], {})
    with pytest.raises(InputError, match=r"record 1: there is no file .*gone\.txt"):
        load_examples(file)
    save_triviaqa(tmp_path, "Web", [trivia("q", ["web/../../secret"], ["x"])], {})
    with pytest.raises(InputError, match="outside the evidence folder"):
        Dataset(file)


def test_memory_does_not_grow_with_the_pairs_or_their_evidence(tmp_path):
    def held_near_the_end(pairs):
        pages = {f"web/{n}.txt": f"York {n}. " * 500 for n in range(pairs)}
        entries = [trivia(f"q{n}", [page], ["york"]) for n, page in enumerate(pages)]
        file = save_triviaqa(tmp_path / str(pairs), "Web", entries, pages)
        tracemalloc.start()
        pages_read = (example.texts for example in Dataset(file))
        assert sum(map(len, islice(pages_read, pairs - 1))) == pairs - 1
        # Paths make Python rebuild its table of interned strings, whose size is not ours.
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(False, "*pathlib*")])
        tracemalloc.stop()
        return sum(trace.size for trace in ours.traces)

    assert held_near_the_end(3000) < 1.5 * held_near_the_end(300)


@pytest.mark.parametrize("save", [save_lines, save_parquet])
def test_hub_rows_give_what_the_downloads_give(tmp_path, save):
    def columns(rows, **renamed):
        return {new: [row[old] for row in rows] for new, old in renamed.items()}

    def texts(answers):
        return columns(answers, texts="text", answer_starts="answer_start")

    story, (dialogue,) = COQA["data"][0], QUAC["data"][0]["paragraphs"]
    (hotpot,), turns = HOTPOT, dialogue["qas"]
    paragraph = SQUAD["data"][0]["paragraphs"][1]
    as_columns = {"answer_start": "span_start", "answer_end": "span_end"}
    cases = [
        (
            {"data": [{"paragraphs": [paragraph]}]},
            [
                {"id": str(q["id"]), "title": "T", "context": paragraph["context"]}
                | {"question": q["question"]}
                | {"answers": columns(q["answers"], text="text", answer_start="answer_start")}
                for q in paragraph["qas"]
            ],
        ),
        (
            COQA,
            [
                {"source": story["source"], "story": story["story"]}
                | columns(story["questions"], questions="input_text")
                | {"answers": columns(story["answers"], input_text="input_text", **as_columns)}
            ],
        ),
        (
            QUAC,
            [
                {"dialogue_id": dialogue["id"], "context": dialogue["context"]}
                | columns(turns, turn_ids="id", questions="question")
                | {"yesnos": [2, 2], "followups": [0, 1]}
                | {"orig_answers": texts([turn["orig_answer"] for turn in turns])}
                | {
                    "answers": columns(
                        [texts(turn["answers"]) for turn in turns],
                        texts="texts",
                        answer_starts="answer_starts",
                    )
                }
            ],
        ),
        (
            HOTPOT,
            [
                {"id": hotpot["_id"], "question": hotpot["question"], "answer": hotpot["answer"]}
                | {"context": columns(hotpot["context"], title=0, sentences=1)}
                | {"supporting_facts": columns(hotpot["supporting_facts"], title=0, sent_id=1)}
            ],
        ),
    ]
    for download, rows in cases:
        assert load_examples(save(tmp_path / "hub", rows)) == load_examples(
            save_json(tmp_path / "download", download)
        )

    row = {"question_id": "q", "question": "Where?", "search_results": {"search_context": ["York"]}}
    row |= {
        "entity_pages": {"wiki_context": ["In York."]},
        "answer": {"normalized_aliases": ["york"]},
    }
    (example,) = load_examples(save(tmp_path / "hub", [row]))
    assert example.spans == ((0, 3, 7), (1, 0, 4))


def test_a_users_own_lines_name_text_or_files(tmp_path):
    (tmp_path / "lease.txt").write_text("The rent is 900.", encoding="utf-16")
    lines = [
        {"question": "How much?", "path": "lease.txt", "answer": 900},
        {"id": "b", "question": "Who?", "document": "Ida won.", "answers": []},
    ]
    rent, who = load_examples(save_lines(tmp_path / "own.jsonl", lines))
    assert (rent.id, spanned(rent), who.id, who.answers) == ("1", ["900"], "b", ())


OWN = '{"question": "Who?", "document": "Ida won.", "answers": ["Ida"]}\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("{", "record 1 is not valid JSON"),
        ("question,answer\n", "record 1 is not valid JSON"),
        ("[]", "no questions"),
        ('{"data": []}', "no questions"),
        ('{"rows": []}', "no layout"),
        ('{"data": [{"paragraphs": []}, {"title": "x"}]}', "record 2: paragraphs: Field required"),
        ('[{"paragraphs": [{"context": null}]}]', r"record 1: paragraphs\.0\.context: .* string"),
        (OWN + '{"question": "Who?",\n' + OWN, "record 2 is not valid JSON"),
        (OWN + "7\n", "record 2: Input should be an object"),
        (OWN + '{"question": "Who?"}', "record 2: it needs a `document`"),
        (OWN + '{"id": 1, "question": "Who?", "text": "x"}', "record 2: an earlier record"),
        ('{"question": "Who?", "document": "bad.json"}', "give bad.json as `path`"),
        ('[{"story": "", "questions": ["Who?"], "answers": []}]', "differ in number"),
        (OWN.replace("Ida", "Zoë").encode("cp1252"), "not JSON in UTF-8"),
        (gzip.compress(OWN.encode() * 99, mtime=0)[:-20], "damaged gzip"),
        (b"PAR1 cut short", "damaged Parquet"),
    ],
)
def test_a_malformed_file_is_named_with_its_record(tmp_path, content, message):
    (tmp_path / "bad.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=rf"bad\.json.*{message}") as error:
        Dataset(tmp_path / "bad.json")
    assert "\n" not in str(error.value)


def test_a_sample_keeps_dialogues_whole_and_lies_within_a_larger_one(tmp_path):
    stories = [COQA["data"][0] | {"id": f"s{number}"} for number in range(20)]
    file = save_json(tmp_path / "data", {"data": stories})
    six, ten, other = ({e.id for e in Dataset(file, *how)} for how in [(6,), (10,), (6, 1)])
    assert (len(six), len(ten), len({key.split("#")[0] for key in six})) == (6, 10, 2)
    assert six < ten
    assert six != other


def test_an_alias_is_found_with_the_articles_and_punctuation_that_it_lost():
    text = "The Lord of the Rings, by J.R.R. Tolkien; overlord of rings."
    found = occurrences(["lord of rings", "j r r tolkien"], [text])
    assert [text[start:end] for _, start, end in found] == ["Lord of the Rings", "J.R.R. Tolkien"]


@given(st.text(), st.text("abcé京 -", min_size=1).filter(lambda text: text.strip(" -")))
def test_an_answer_set_off_by_stops_is_always_found(around, answer):
    text = f"{around} 0 {answer.upper()} 0 {around}"
    core = answer.upper().strip(" -")
    assert core in [text[start:end] for _, start, end in occurrences([answer], [text])]


@pytest.mark.parametrize(
    ("file", "benchmark", "questions"),
    [
        ("covidqa/dev.json.gz", "SQuAD", 477),
        ("cmrc2018/dev.json.gz", "CMRC 2018", 3219),
        ("quac/official-sample.json", "QuAC", 12),
        ("hotpotqa/hub-layout-sample.jsonl", "HotpotQA", 5),
    ],
)
def test_real_files_keep_every_question_and_get_true_spans(data, file, benchmark, questions):
    dataset = Dataset(data / file)
    assert (dataset.benchmark.name, len(dataset)) == (benchmark, questions)
    for example in dataset:
        assert example.kind != "span" or set(spanned(example)) <= set(example.answers)
