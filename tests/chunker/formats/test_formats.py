import io
import zipfile

import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from chunker import Document, InputError
from chunker.formats import archives
from chunker.formats.html import read_html
from chunker.text import document

WORD_XML = (
    '<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
    "<w:body>{}</w:body></w:document>"
)


def pdf(*pages, password=None):
    """A page is a list of (x, y, text). An empty one gets a drawing, as a scan has a picture."""
    made = FPDF(unit="pt")
    made.set_font("helvetica", size=10)
    if password:
        made.set_encryption(password, password)
    for page in pages:
        made.add_page()
        for run in page:
            made.text(*run)
        if not page:
            made.rect(10, 10, 99, 99)
    return bytes(made.output())


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def epub(**more):
    items = '<item id="a" href="a%20b.xhtml"/><item id="z" href="../z.xhtml"/>'
    spine = '<itemref idref="z"/><itemref idref="a"/>'
    return zipped(
        {
            "META-INF/container.xml": '<c xmlns="urn:c"><rootfile full-path="o/p.opf"/></c>',
            "o/p.opf": f'<package xmlns="urn:p">{items}{spine}</package>',
            "o/a b.xhtml": "<html><body><p>Zoë left.</p></body></html>",
            "z.xhtml": '<?xml version="1.0"?><html><head><title/></head><body><h1>One</h1>',
            **{f"META-INF/{name}.xml": text for name, text in more.items()},
        }
    )


def load(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content)
    return Document.load(tmp_path / name, **options)


def test_answers_carry_their_page_and_a_page_without_text_is_named(reader, tmp_path, caplog):
    last = [(50, 50, "The firm was founded by the engi-"), (50, 62, "neer Uma Roy in 1990.")]
    loaded = load(tmp_path, "a.pdf", pdf([(50, 50, "Annual report.")], [], [], last))
    assert "the engineer Uma Roy" in loaded.text
    assert loaded.pages_without_text == (2, 3)
    assert "were not read: 2-3." in caplog.text
    answer = reader.ask("When was the firm founded?", tmp_path / "a.pdf").answer
    assert (answer.text, answer.page) == ("1990", 4)


@pytest.mark.parametrize("columns", [2, 3])
@pytest.mark.parametrize("by_rows", [True, False])
def test_columns_are_read_in_order_however_they_are_drawn(tmp_path, columns, by_rows):
    runs = [
        (40 + 180 * column, 100 + 12 * line, f"This is line {line} of the column number {column}.")
        for column in range(columns)
        for line in range(9)
    ]
    title = (40, 70, "A title that is so long that it runs across " + "all of " * 9 + "them")
    drawn = sorted(runs, key=lambda run: run[1]) if by_rows else runs
    lines = load(tmp_path, "a.pdf", pdf([title, *drawn])).text.splitlines()
    assert [line.strip() for line in lines] == [text for _, _, text in [title, *runs]]


def test_a_table_in_a_pdf_is_read_by_rows(tmp_path):
    cells = [(50 + 200 * x, 99 + 12 * y, f"{'ab'[x]}{y}") for y in range(9) for x in range(2)]
    assert load(tmp_path, "a.pdf", pdf(cells)).text.split() == [text for _, _, text in cells]


def test_a_docx_with_a_table_and_tracked_changes(tmp_path):
    def run(text):
        return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'

    changed = f"<w:del><w:r><w:delText>Bo</w:delText></w:r></w:del><w:ins>{run('Ida')}</w:ins>"
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("Rent", "&lt;b&gt;5"))
    body = f"<w:p>{changed}{run(' signed.')}</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    content = zipped({"word/document.xml": WORD_XML.format(body)})
    assert load(tmp_path, "no suffix", content).text == "Ida signed.\n\nRent | <b>5"


def test_a_run_of_comments_does_not_stall_the_search_for_html(tmp_path):
    comments = "<!-- -->" * 100
    assert load(tmp_path, "notes", f"{comments}Ida".encode()).text == f"{comments}Ida"
    assert load(tmp_path, "page", f"{comments}<html>Ida".encode()).text == "Ida"


def test_an_epub_follows_its_spine(tmp_path):
    assert load(tmp_path, "a.epub", epub()).text == "One\n\nZoë left."


def test_a_page_loses_its_navigation_and_scripts(tmp_path):
    page = (
        "<!DOCTYPE html><title>T</title><header>Shop</header><nav>Home</nav><script>x()</script>"
        "<article><header><h1>Caf&eacute;</h1></header><p>It <b>op</b>ens<!-- c --> at\n nine."
        '<sup class="reference">[1]</sup><p hidden>No<p>&lt;script&gt;<pre>a\n  b</pre></article>'
    )
    text = "Café\n\nIt opens at nine.\n\n<script>\n\na\n  b"
    assert load(tmp_path, "saved", page.encode("utf-16")).text == text
    assert load(tmp_path, "about html.txt", page.encode()).text == page


@given(
    st.lists(st.sampled_from(["<p>", "</p>", "<td>", "<nav>", "<pre>", "</pre>", "<"]) | st.text())
)
def test_any_markup_gives_text_without_stray_blank_lines(parts):
    text = read_html("".join(parts))
    assert text == text.strip()
    assert "\n\n\n" not in text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([]), "has no text layer"),
        ("locked.pdf", pdf([(9, 9, "Secret")], password="p"), "is an encrypted PDF"),
        ("cut.pdf", pdf([(9, 9, "Text")])[:200], "is a damaged PDF"),
        ("cut.docx", zipped({"word/document.xml": WORD_XML})[:99], "is damaged or cut short"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "is encrypted"),
        ("error.docx", b"Not found", "is named .docx"),
        ("sheet.xlsx", zipped({"xl/a.xml": ""}), "is a ZIP archive"),
        ("drm.epub", epub(encryption='<e><CipherReference URI="z.xhtml"/></e>'), "is an EPUB that"),
        ("script.html", b"<script>x()</script>", "is empty"),
    ],
    ids=range(9),
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name} {cause}"):
        load(tmp_path, name, content)


def test_an_archive_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 999)
    with pytest.raises(InputError, match="unpacks to over"):
        load(tmp_path, "a.docx", zipped({"word/document.xml": " " * 1000}))


def test_the_disk_cache_is_private_and_only_used_when_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("CHUNKER_CACHE", str(cache := tmp_path / "cache"))
    first = load(tmp_path, "a.pdf", content := pdf([(9, 9, "One")], []))
    assert not cache.exists()
    load(tmp_path, "a.pdf", content, cache=True)
    monkeypatch.setattr(document, "extract", None)
    assert load(tmp_path, "a.pdf", content, cache=True) == first
    assert [file.parent.stat().st_mode & 0o77 for file in cache.rglob("*.json")] == [0]


@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [
        ("dmca-summary.pdf", "When was the DMCA signed into law?", "October 28, 1998"),
        ("wikipedia-mozilla.html", "In what year was the Mozilla community created?", "1998"),
        ("fedramp-requirements.docx", "Which publication defines SaaS?", "800-145"),
    ],
)
def test_real_files(reader, data, name, question, answer):
    assert answer in reader.ask(question, data / "documents" / name).answer.text
