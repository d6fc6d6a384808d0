import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker.formats.builder import Builder
from chunker.formats.html import read_html
from tests.files import blocks, cells, read


def test_a_page_loses_its_navigation_and_scripts_and_keeps_its_blocks():
    links = "<a href=a>Shop</a>" * 3
    page = (
        f"<!DOCTYPE html><title>T</title><header>{links}</header><nav>Home</nav>"
        "<script>x()</script><h2>Caf&eacute;</h2><p>It <b>op</b>ens<!-- c --> at\n nine."
        '<sup class="reference">[1]</sup><p hidden>No<p>&lt;script&gt;<pre>a\n  b</pre>'
        "<ol type=i start=4><li>Tea<ul><li>Green</ul><li><p>Milk</ol><footer>Call 555.</footer>"
    )
    assert blocks(read("saved", page.encode("utf-16"))) == [
        "heading2: Café",
        "paragraph: It opens at nine.",
        "paragraph: <script>",
        "code: a\n  b",
        "item1: iv. Tea",
        "item2: Green",
        "item1: v. Milk",
        "note: Call 555.",
    ]
    assert read("about html.txt", page).text == page


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<s>900</s> <del>800</del><i style='text-decoration: line-through'>7</i>650", "650"),
        ("10<sup>-6</sup> H<sub>2</sub>O 2<sup>nd</sup> e<sup>x</sup>", "10⁻⁶ H₂O 2nd e^x"),
        ("1998<span style='vertical-align:super'>3</span>", "1998³"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><annotation>TeX</annotation></math>", "10⁶"),
        ("<button>Refunds?</button><button>Fees?</button>", "Refunds? Fees?"),
        ("<main>One</main><aside>Two</aside></body></html><p>Three", "One\n\nTwo\n\nThree"),
        (
            "Sum: <input value=42><input type=hidden value=x><select><option selected>kg",
            "Sum: 42 kg",
        ),
        ("<b aria-controls=a>Fees?</b> <i id=a hidden>None.</i><i hidden>x</i>", "Fees? None."),
        ("<div class=navbox><a href=a>Ely</a> has 20,000 people.</div>", "Ely has 20,000 people."),
        ("<font>" * 5000 + "Deep", "Deep"),
        ("a<br>b<br><br>c", "a b\n\nc"),
        ("<table><tr><td>•<td>A bullet in a table.</table>", "• A bullet in a table."),
    ],
    ids=range(12),
)
def test_it_reads_as_a_browser_shows_it(markup, text):
    assert read("a.html", markup).text == text


@pytest.mark.parametrize(
    ("name", "head", "encoding", "word"),
    [
        ("a.html", "<meta charset=iso-8859-2>", "iso-8859-2", "Łódź"),
        ("a.html", "<meta charset=iso-8859-1>", "cp1252", "€9"),
        ("a.html", "<meta charset=iso-8859-1>", "utf-8", "€9"),
        ("a.html", "", "cp1252", "Zoë"),
        ("a.xml", "<?xml version='1.0' encoding='koi8-r'?>", "koi8-r", "Привет"),
    ],
)
def test_a_declared_encoding_is_followed(name, head, encoding, word):
    assert word in read(name, f"{head}<p>{word} won.".encode(encoding)).text


def table(*rows):
    return read("a.html", "<table>" + "".join(f"<tr>{row}" for row in rows))


def test_a_financial_statement_ties_each_figure_to_both_its_header_rows():
    statement = table(
        "<td><td colspan=6>Year ended",
        "<td><td colspan=3>2031<td colspan=3>2030",
        "<td>Income:",
        "<td>Net<td>$<td>611<td><td>$<td>(208<td>)",
        "<td>Margin<td colspan=2>4<td>%<td style='display:none'>x<td>3<td>%",
    )
    assert cells(statement) == {
        ("Net", "Year ended 2031"): "$611",
        ("Net", "Year ended 2030"): "$(208)",
        ("Margin", "Year ended 2031"): "4%",
        ("Margin", "Year ended 2030"): "3%",
    }


def test_a_merged_cell_is_in_each_of_its_rows():
    teams = table(
        "<th rowspan=2>Team<th colspan=2>Member",
        "<th>Name<th>Age",
        "<td rowspan=2>Red<td>Ida<td>30",
        "<td>Bo<td>41",
    )
    assert teams.text.splitlines()[-1] == "Red | Bo | 41"
    assert cells(teams) == {("Red", "Member Name"): "Bo", ("Red", "Member Age"): "41"}


def test_a_list_of_properties_has_no_column_headers():
    assert not cells(table("<th>Capital<td>Oslo", "<th>Currency<td>Krone"))


TAGS = "<p> </p> <td> <tr> <table> <th rowspan=2> <nav> <pre> <li> <ol> </ol> <sup> <b> <br> <"


@given(st.lists(st.sampled_from(TAGS.replace("h r", "h\tr").split(" ")) | st.text(), max_size=40))
def test_any_markup_gives_blocks_in_order_that_hold_all_the_text(parts):
    read_html("".join(parts), builder := Builder())
    found, end = builder.finish(), 0
    for block in found.blocks:
        assert not found.text[end : block.start].strip()
        assert end <= block.start < block.end
        end = block.end
    assert end == len(found.text)
