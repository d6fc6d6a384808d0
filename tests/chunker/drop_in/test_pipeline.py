from itertools import combinations

import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from chunker import InputError, pipeline
from chunker.encoder.head import AnswerHead
from tests.toys import fill

WHO, FIRM = "Who founded the firm?", "Uma founded the firm in 1990."
ITEM = {"question": WHO, "context": FIRM}


@pytest.fixture(scope="module")
def qa():
    return pipeline("question-answering", device=-1)


def test_every_way_of_calling_gives_the_old_shapes(qa):
    one = qa(question=WHO, context=FIRM)
    assert one == {"score": pytest.approx(1, abs=0.05), "start": 0, "end": 3, "answer": "Uma"}
    assert qa(WHO, FIRM) == qa(ITEM) == qa([ITEM]) == qa(question=[WHO], context=FIRM) == one
    assert qa([ITEM] * 2) == qa(ITEM, ITEM) == list(qa(ITEM for _ in range(2))) == [one, one]
    assert qa(question=[WHO] * 2, context=[FIRM] * 2, batch_size=8) == [one, one]
    assert [len(found) for found in qa([ITEM] * 2, top_k=2)] == [2, 2]


@pytest.mark.parametrize("context", ["Ann, Bo, Cy and Di sang.", fill(200), "Oslo"])
def test_candidates_never_overlap_and_top_k_only_cuts_the_list(qa, context):
    few, many = (qa("Who sang?", context, top_k=count) for count in (2, 20))
    few, many = ([found] if isinstance(found, dict) else found for found in (few, many))
    assert few == many[:2]
    assert all(a["end"] <= b["start"] or b["end"] <= a["start"] for a, b in combinations(many, 2))
    assert all(context[a["start"] : a["end"]] == a["answer"] != "" for a in many)


def test_an_empty_context_fails_no_other(qa):
    found = qa(question=["Who won?"] * 3, context=["", " \n", "Ida won."])
    assert [one["answer"] for one in found] == ["", "", "Ida"]


@pytest.mark.parametrize("context", [FIRM, f"{FIRM} {fill(500)} Bob."])
def test_options_hold_on_short_and_long_contexts(qa, context):
    assert qa(WHO, context, handle_impossible_answer=True)["answer"] == "Uma"
    assert qa("Which enzyme digests milk?", context, handle_impossible_answer=True)["answer"] == ""
    assert qa("Which enzyme digests milk?", context)["answer"]
    assert len(qa("What happened?", context, max_answer_len=1)["answer"].split()) <= 1


def test_a_close_call_is_read_again_in_fp32(qa, lighthouse):
    exact, paragraphs = pipeline(device=-1, precision="fp32"), lighthouse.read_text().split("\n\n")
    assert qa(ITEM)["score"] != exact(ITEM)["score"] == pytest.approx(qa(ITEM)["score"], abs=0.02)
    assert any(qa("What happened?", text) == exact("What happened?", text) for text in paragraphs)


def test_a_full_read_takes_the_old_windows(qa, monkeypatch):
    lengths, read = [], AnswerHead.read
    monkeypatch.setattr(
        AnswerHead,
        "read",
        lambda head, given: lengths.extend(len(g.ids) for g in given) or read(head, given),
    )
    context = f"{fill(60)}{FIRM} {fill(20)}"
    assert qa(WHO, context, effort="full", max_seq_len=192, doc_stride=32)["answer"] == "Uma"
    assert 128 < max(lengths) <= 192


@given(st.text(max_size=8))
def test_offsets_count_code_points(qa, before):
    found = qa("Who won the cup today?", context := f"{before} \r\n Zoë won the cup today.")
    assert context[found["start"] : found["end"]] == found["answer"]
    assert "Zoë" in found["answer"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"question": "why " * 600, "context": FIRM}, "128 tokens"),
        ({**ITEM, "doc_stride": 400}, "does not fit"),
        ({**ITEM, "top_k": 0}, "1 or more"),
        ({"question": [WHO], "context": [FIRM] * 2}, "differ in length"),
        ({"question": WHO}, "give question= and context="),
        ({"question": WHO, "context": "会议于周二在京都举行。"}, "chunker train syntax-graph"),
    ],
)
def test_bad_calls_are_refused(qa, arguments, message):
    with pytest.raises(InputError, match=message):
        qa(**arguments)


def test_a_model_object_is_used_as_it_stands(tiny_checkpoint):
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(tiny_checkpoint)
    model.qa_outputs.weight.data.zero_()  # Every token is then as likely as "no answer".
    qa = pipeline("question-answering", model=model, tokenizer=str(tiny_checkpoint))
    found = qa("Where?", "京都", top_k=3, max_answer_len=1)
    assert [(one["answer"], round(9 * one["score"], 3)) for one in found] == [("京", 1), ("都", 1)]
