import pytest

from tests.files import blocks, cells, new_pdf, pdf, read

PROSE = "the tenant shall keep the {} in good order and repair throughout"
ROOMS = "hall porch attic cellar garden kitchen pantry stairs".split()


def test_answers_carry_their_page_and_a_page_without_text_is_named(reader, caplog):
    last = [(50, 250, "The firm was founded by the engi-"), (50, 262, "neer Uma Roy in 1990.")]
    loaded = read("a.pdf", pdf([(50, 250, "Annual report.")], [], [], last))
    assert "the engineer Uma Roy" in loaded.text
    assert loaded.pages_without_text == (2, 3)
    assert "were not read: 2-3." in caplog.text
    answer = reader.ask("When was the firm founded?", loaded).answer
    assert (answer.text, answer.page) == ("1990", 4)


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("by_rows", [True, False])
def test_columns_are_read_in_order_however_they_are_drawn(columns, by_rows):
    runs = [
        (
            40 + 180 * column,
            100 + 12 * line,
            f"this is line {line} of the column number {column}",
        )
        for column in range(columns)
        for line in range(30)
    ]
    drawn = sorted(runs, key=lambda run: run[1]) if by_rows else runs
    assert read("a.pdf", pdf(drawn)).text.split() == " ".join(run[2] for run in runs).split()


@pytest.mark.parametrize("is_ruled", [True, False])
def test_a_table_is_read_by_rows(is_ruled):
    (made := new_pdf()).add_page()
    rows = [("Room", "Chairs", "Lamps"), *((r, f"{n}1", f"{n}2") for n, r in enumerate(ROOMS, 1))]
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            made.text(50 + 120 * x, 200 + 16 * y, text)
        if is_ruled:
            made.line(45, 188 + 16 * y, 400, 188 + 16 * y)
    assert cells(read("a.pdf", bytes(made.output())))["cellar", "Lamps"] == "42"


def test_a_sentence_crosses_a_page_without_its_furniture_or_footnotes():
    bodies = [
        "It rained.",
        "Bids came in. After a long search, the contract for the roof went to",
        "Tarrow Slate, who began in May. They were quick.",
        "It was dry.",
    ]
    pages = [
        [(50, 30, "Harbour Trust report 7714"), (50, 400, body), (280, 820, f"Page {n} of 4")]
        for n, body in enumerate(bodies, 1)
    ]
    pages[1].append((50, 740, "1 See the minutes.", 7))
    loaded = read("a.pdf", pdf(*pages))
    assert "the roof went to Tarrow Slate" in loaded.text
    assert (loaded.text.count("7714"), "Page" in loaded.text) == (1, False)
    assert "note: 1 See the minutes." in blocks(loaded)
    assert [loaded.page_at(loaded.text.index(w)) for w in ("minutes", "went", "Tarrow")] == [
        2,
        2,
        3,
    ]


def test_a_running_header_is_kept_again_where_it_says_something_new():
    pages = [[(50, 30, f"Invoice number {7000 + n}"), (50, 400, "It is due.")] for n in range(4)]
    text = read("a.pdf", pdf(*pages)).text
    assert all(str(7000 + n) in text for n in range(4))


def test_line_numbers_stay_out_of_the_sentence():
    lines = [PROSE.format(room) for room in ROOMS]
    runs = [
        run
        for n, line in enumerate(lines, 1)
        for run in [(30, 99 + 14 * n, str(n)), (70, 99 + 14 * n, line)]
    ]
    assert read("a.pdf", pdf(runs)).text == " ".join(lines)


def test_real_hyphens_stay():
    lines = [
        "The long wait of the term is over: order the seal KX-",
        "4471 of our engi-",
        "neer, in a long-",
        "term contract.",
    ]
    text = read("a.pdf", pdf([(50, 200 + 12 * n, line) for n, line in enumerate(lines)])).text
    assert "KX-4471 of our engineer, in a long-term contract." in text


def test_struck_out_words_go_and_powers_and_stars_stay():
    (made := new_pdf()).add_page()
    made.set_y(300)
    for text, style in [
        ("900 guests paid ", ""),
        ("900 euros", "S"),
        (" 650 euros for a*b, ", ""),
        ("each", "U"),
        (" of 10", ""),
    ]:
        made.set_font(style=style)
        made.write(14, text)
    made.char_vpos = "SUP"
    made.write(14, "6")
    assert (
        read("a.pdf", bytes(made.output())).text == "900 guests paid 650 euros for a*b, each of 10⁶"
    )


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_page_is_read_upright(angle):
    (made := new_pdf()).add_page()
    lines = [PROSE.format(room) for room in ROOMS]
    with made.rotation(angle, 300, 400):
        for number, line in enumerate(lines):
            made.text(150, 350 + 12 * number, line)
    assert read("a.pdf", bytes(made.output())).text == " ".join(lines)
