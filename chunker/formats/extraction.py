"""Recognise a file by its content, and take its text and blocks."""

import io
import mimetypes
import re
import zipfile
from functools import partial

from chunker.errors import UnreadableError, first_line
from chunker.formats.blocks import Extract
from chunker.formats.builder import Builder
from chunker.formats.decoding import decode

_PLAIN = frozenset(".txt .text .md .markdown .rst".split())
_PAGES, DELIMITED = frozenset({".html", ".htm", ".xhtml"}), frozenset({".csv", ".tsv"})
_BINARY = frozenset(".pdf .docx .epub .xlsx .xlsm .pptx".split())
SUFFIXES = _PLAIN | _PAGES | DELIMITED | _BINARY | {".eml"}
"""The files that are read in a folder."""

_PDF, _ZIP, _OLD_OFFICE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PROLOGUE = rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*"
_HTML = re.compile(_PROLOGUE + rb"<(!doctype html|html)\b", re.I | re.S)
_SVG = re.compile(_PROLOGUE + rb"<(?:!DOCTYPE )?svg\b", re.S)
_MAIL = re.compile(rb"(?=[\w-]+: )(?:.+\n)*?MIME-Version: ", re.I)
_REFUSED = {
    "a picture, and there is no OCR": re.compile(
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a[^ ]|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0"
        rb"|....ftyp(?:hei|avif)",
        re.S,
    ),
    "an RTF file: save it as DOCX": re.compile(rb"\{\\rtf"),
    "a PostScript file: convert it to PDF": re.compile(rb"%!PS"),
    "compressed: unpack it first": re.compile(rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a"),
    "encrypted, or in an old Office format: save it as a plain DOCX, XLSX, PPTX or EML": re.compile(
        _OLD_OFFICE
    ),
}
_MOST_MAILS_INSIDE = 5


def is_plain_text(content: bytes, suffix: str) -> bool:
    """Whether it is sure to need no parser."""
    return suffix in _PLAIN and not content.startswith((_PDF, _ZIP))


def extract(content: bytes, suffix: str, depth: int = 0) -> Extract:
    """`depth` counts the mails that it is attached to."""
    start = content[:2000]
    for kind, signature in _REFUSED.items():
        if signature.match(start):
            raise UnreadableError(f"is {kind}")
    is_page = bool(_HTML.match(start.replace(b"\0", b"")))
    if suffix not in SUFFIXES:
        if _SVG.match(start):
            raise UnreadableError("is a picture, in SVG")
        suffix = ".html" if is_page else ".eml" if _MAIL.match(start) else suffix
    builder = Builder()
    try:
        if content.startswith(_PDF) or (suffix == ".pdf" and _PDF in start):
            from chunker.formats.pdf import read_pdf

            read_pdf(content, builder)
        elif content.startswith(_ZIP):
            _read_archive(content, builder)
        elif suffix == ".eml":
            from chunker.formats.mail import read_mail

            if depth > _MOST_MAILS_INSIDE:
                raise UnreadableError(f"is inside over the limit of {_MOST_MAILS_INSIDE} mails")
            read_mail(content, builder, partial(extract, depth=depth + 1))
        elif suffix in _PAGES:
            from chunker.formats.html import read_html

            read_html(decode(content, is_markup=True), builder)
        elif suffix in DELIMITED:
            from chunker.formats.delimited import read_csv

            read_csv(decode(content), builder)
        else:
            return Extract(_plain(content, suffix))
    except (UnreadableError, ImportError):
        raise
    except RecursionError as error:
        raise UnreadableError("nests its parts too deeply to be read") from error
    except Exception as error:  # Damage shows as any of the ZIP's, XML's or libraries' errors.
        raise UnreadableError(f"is damaged or cut short: {first_line(error)}") from error
    return builder.finish()


def _plain(content: bytes, suffix: str) -> str:
    kind = mimetypes.types_map.get(suffix, "")
    if b"\0" in content[:2000] and kind.startswith(("image/", "audio/", "video/")):
        raise UnreadableError(f"is of a type that is not read: {kind}")
    text = decode(content, is_markup=content.startswith(b"<?xml"))
    if text.strip() and suffix in _BINARY:
        raise UnreadableError(f"is named {suffix} but holds something else, such as an error page")
    return text


def _read_archive(content: bytes, builder: Builder) -> None:
    from chunker.formats import archives, docx, epub

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archives.check_size(archive)
        names = archive.namelist()
        if epub.CONTAINER in names:
            epub.read_epub(archive, builder)
        elif any(name.startswith("word/") for name in names):
            docx.read_docx(archive, builder)
        elif "xl/workbook.xml" in names:
            from chunker.formats.sheets import read_xlsx

            read_xlsx(content, builder)
        elif "ppt/presentation.xml" in names:
            from chunker.formats.slides import read_pptx

            read_pptx(content, builder)
        elif "content.xml" in names:
            raise UnreadableError("is an OpenDocument file: save it as DOCX, XLSX or PPTX")
        else:
            raise UnreadableError("is a ZIP archive, but not a DOCX, XLSX, PPTX or EPUB")
