"""How blocks reach the index, the keywords and the reader."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker.text.index import Index, Piece
from chunker.text.tokens import Mark
from tests.chunker.formats.test_plain import PIECES
from tests.chunker.text.test_index import sentences
from tests.toys import fill

NAMES = "Alder Birch Cedar Damson Elm Fir Gorse Hazel Ivy Juniper Kelp Larch Maple Nettle".split()
HOSTELS = "# Hostels\n\n| Hostel | Rooms | Staff |\n|-|-|-|\n" + "".join(
    f"| {name} House | {11 + 3 * n} | {140 + 7 * n} |\n" for n, name in enumerate(NAMES)
)


def test_a_cell_is_found_by_its_row_and_column(reader):
    questions = [
        f"How many {what} does {name} House have?"
        for what, name in [("staff", "Larch"), ("rooms", "Fir")]
    ]
    results = reader.ask_many(questions, HOSTELS)
    assert [(r.answer.text, r.answer.section) for r in results] == [
        ("217", "Hostels"),
        ("26", "Hostels"),
    ]
    assert results[0].answer.context == "Larch House | 44 | 217"
    for answer in (answer for result in results for answer in result.answers):
        assert HOSTELS[answer.start : answer.end] == answer.text
        assert "|" not in answer.text


def test_a_sentence_is_found_and_read_under_its_heading_path(reader):
    plans = [("Basic", "five"), ("Family", "nine"), ("Student", "two")]
    text = "".join(
        f"# {plan} plan\n\n{fill(40)}\n\n## Refunds\n\nAsk.\n\nWait.\n\nIt takes {days} days.\n\n"
        for plan, days in plans
    )
    question = "How many days do refunds take on the family plan?"
    search = reader.loop.search(question, (text,))
    likeliest = search.index.sentence(int(search.probabilities.argmax()))
    assert search.index.text(likeliest) == "It takes nine days."
    result = reader.ask(question, text)
    assert ("nine", "Refunds") in [(a.text.split()[0], a.section) for a in result.answers]
    assert any("Family plan" in text[step.start : step.end] for step in result.trail)


def test_items_and_rows_stand_under_their_lead_ins(tokenizer):
    text = "# Kit\n\nIt is cold. Bring:\n1. Boots\n   - Dr. No. Wool\n2. A hat\n\n"
    text += "Costs\n\nOwn | x\nHat | Sold. Out"
    index = Index((text,), tokenizer)
    named = sentences(index)
    parents = {s: named[p] for s, p in zip(named, index.sentences.parent, strict=True) if p >= 0}
    assert parents["1. Boots"] == parents["2. A hat"] == "Bring:"
    assert (parents["- Dr. No. Wool"], parents["Bring:"]) == ("1. Boots", "Kit")
    assert parents["Hat | Sold. Out"] == "Costs"
    lead_in = index.sentence(named.index("Costs"))
    assert index.text(index.sentences_around(lead_in)) == text[text.index("Costs") :]


def test_each_part_of_a_long_row_has_its_name(reader):
    tokenizer = reader.loop.head.tokenizer
    header, row = (
        " | ".join([first, *[word] * 30]) for first, word in [("Who", "years"), ("Ida", "7")]
    )
    index = Index((f"{header}\n{row}",), tokenizer)
    holding = [
        set(index.sentences.of_token[index.word_rows[index.occurrences(t)]]) for t in ("ida", "7")
    ]
    assert holding[0] == holding[1]
    assert len(holding[0]) > 1


@pytest.mark.parametrize("number", ["5,120,775", "-40.5", "12:30", ".25", "10⁶"])
def test_no_answer_starts_or_ends_inside_a_number(tokenizer, number):
    index = Index((f"It was {number} then",), tokenizer)
    edges = index.tokens.starts[index.tokens.marked(Mark.BOUNDARY)]
    assert [edge for edge in edges if 6 < edge <= 7 + len(number)] == [7]


def test_powers_marks_and_struck_out_text_in_plain_text(tokenizer):
    index = Index(("Brandt¹ grew 10⁶ for ~~900~~ 650.",), tokenizer)
    assert index.terms == ["1", "10", "6", "650", "brandt", "for", "grew"]


@given(st.lists(st.sampled_from([*PIECES, "10⁶", "~~a~~"]), max_size=60).map("".join))
def test_offsets_stay_in_order_and_real_tokens_keep_their_text(tokenizer, text):
    index = Index(("Before.", text), tokenizer)
    first, last = index.bounds[1:]
    own = index.tokens[first:last]
    assert (own.starts[1:] >= own.starts[:-1]).all()
    assert ((own.starts >= 0) & (own.starts <= own.ends) & (own.ends <= len(text))).all()
    for row in index.word_rows[index.occurrences("ab")]:
        is_label = index.tokens.marks[row] & Mark.LABEL
        assert is_label or "A" in index.text(Piece(1, row, row + 1))


def test_the_context_is_the_whole_of_a_sentence_that_was_cut(tokenizer):
    long = "The " + "hay " * 150 + "end."
    index = Index((f"Hay first. {long} Hay last.",), tokenizer)
    assert len(index.sentences) == 5
    assert index.text(index.sentences_around(index.sentence(2))) == long
