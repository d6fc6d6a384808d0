"""What the formats share: recognition, refusals, limits and the cache."""

import json

import pytest

from chunker import Document, InputError
from chunker.formats import archives, builder, pdf_pages, tables
from chunker.text import document
from tests.files import docx, pdf, zipped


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


def test_a_run_of_comments_does_not_stall_the_search_for_html(tmp_path):
    comments = "<!-- -->" * 100
    assert load(tmp_path, "notes", f"{comments}Ida".encode()).text == f"{comments}Ida"
    assert load(tmp_path, "page", f"{comments}<html>Ida".encode()).text == "Ida"


def test_markdown_may_open_with_a_picture(tmp_path):
    assert load(tmp_path, "a.md", b"<svg></svg> Ida").text == "<svg></svg> Ida"


def test_an_epub_follows_its_spine(tmp_path):
    assert load(tmp_path, "a.epub", epub()).text == "One\n\nZoë left."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf([]), "has no text layer"),
        ("locked.pdf", pdf([(9, 9, "Secret")], password="p"), "is an encrypted PDF"),
        ("cut.pdf", pdf([(9, 9, "Text")])[:200], "is a damaged PDF"),
        ("cut.docx", docx("")[:99], "is damaged or cut short"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "is encrypted"),
        ("error.docx", b"Not found", "is named .docx"),
        ("photos.zip", zipped({"a.jpg": ""}), "is a ZIP archive"),
        ("letter.odt", zipped({"content.xml": ""}), "is an OpenDocument"),
        ("scan.txt", b"\xff\xd8\xff\xe0", "is a picture"),
        ("logo", b'<?xml version="1.0"?>\n<svg><text>Ida</text></svg>', "is a picture"),
        ("letter.doc", b"{\\rtf1 Ida}", "is an RTF file"),
        ("talk.mp3", b"ID3\4\0\0", "is of a type that is not read: audio"),
        ("tables.html", b"<table><td>" * 101, "nests its elements over the limit"),
        ("deep.html", b"<div>" * 10_001, "nests its elements over the limit"),
        (
            "deep.docx",
            docx("<w:sdt>" * 999 + "</w:sdt>" * 999),
            "is damaged or cut short: Excessive",
        ),
        ("drm.epub", epub(encryption='<e><CipherReference URI="z.xhtml"/></e>'), "is an EPUB that"),
        ("script.html", b"<script>x()</script>", "is empty"),
    ],
    ids=range(17),
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name} {cause}"):
        load(tmp_path, name, content)


@pytest.mark.parametrize(
    ("module", "limit", "name", "content"),
    [
        (archives, "MAX_UNPACKED_BYTES", "a.docx", docx("")),
        (archives, "MAX_MARKUP_BYTES", "a.docx", docx("")),
        (pdf_pages, "MAX_PAGES", "a.pdf", pdf(*[[(9, 9, "Text")]] * 3)),
        (tables, "MAX_CELLS", "a.csv", b"a,b,c"),
        (tables, "MAX_CELLS", "a.html", b"<table><tr><td rowspan=0>a<td>b<tr><td>c<td>d"),
        (builder, "MAX_CHARACTERS", "a.html", b"<p>Text"),
    ],
    ids=range(6),
)
def test_past_a_limit_nothing_is_cut_in_silence(
    tmp_path, monkeypatch, module, limit, name, content
):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="over the limit"):
        load(tmp_path, name, content)


def test_the_disk_cache_is_private_and_only_used_when_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("CHUNKER_CACHE", str(cache := tmp_path / "cache"))
    first = load(tmp_path, "a.pdf", content := pdf([(99, 99, "One")], []))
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


def test_the_files_that_other_readers_misread(reader, data):
    for line in (data / "misread" / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        loaded = Document.load(data / "misread" / case["file"])
        assert case["right"] in loaded.text
        if not any(block.cells for block in loaded.blocks):
            answer = reader.ask(case["question"], loaded).answer
            assert (case["right"] in answer.text, answer.page) == (
                True,
                case.get("page", answer.page),
            )
            assert not any(wrong in answer.text for wrong in case["wrong"])
