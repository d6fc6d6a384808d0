"""Small files of each format, and what to see in them."""

import io
import zipfile
from pathlib import Path

from fpdf import FPDF

from chunker import Document

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:mc="urn:mc"'
)


def read(name, content):
    content = content.encode() if isinstance(content, str) else content
    return Document.read(io.BytesIO(content), Path(name))


def blocks(document):
    """As "kind level: text"."""
    return [f"{b.kind}{b.level or ''}: {document.text[b.start : b.end]}" for b in document.blocks]


def cells(document):
    """Those that have a header, by their row's name and that header."""
    text = document.text
    return {
        (text[slice(*block.cells[0][:2])], cell.header): text[cell.start : cell.end]
        for block in document.blocks
        for cell in block.cells[1:]
        if cell.header
    }


def new_pdf():
    made = FPDF(unit="pt")
    made.set_font("helvetica", size=10)
    return made


def pdf(*pages, password=None):
    """A page is a list of (x, y, text). An empty one gets a drawing, as a scan has a picture."""
    made = new_pdf()
    if password:
        made.set_encryption(password, password)
    for page in pages:
        made.add_page()
        for x, y, text, *size in page:
            made.set_font_size(*size or [10])
            made.text(x, y, text)
        if not page:
            made.rect(10, 10, 99, 99)
    return bytes(made.output())


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def docx(body, **parts):
    members = {"document": f"<w:body>{body}</w:body>", **parts}
    return zipped({f"word/{n}.xml": f"<w:x {NAMESPACES}>{xml}</w:x>" for n, xml in members.items()})


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()
