"""Recognise a file by its content, and take its text."""

import re
from dataclasses import dataclass
from typing import Any

from charset_normalizer import from_bytes

from chunker.errors import InputError

MAX_TEXT_BYTES = 100_000_000
_PLAIN = frozenset(".txt .text .md .markdown .rst".split())
SUFFIXES = _PLAIN.union(".pdf .docx .html .htm .xhtml .epub".split())
"""The files that are read in a folder."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_PDF, _ZIP, _OLD_OFFICE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype html|html)\b", re.I | re.S)


class UnreadableError(InputError):
    """The message goes on from the file's name: "is encrypted"."""


@dataclass(frozen=True)
class Extract:
    text: str
    page_starts: tuple[int, ...] = ()
    pages_without_text: tuple[int, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Extract":
        return cls(
            stored["text"], tuple(stored["page_starts"]), tuple(stored["pages_without_text"])
        )


def is_plain_text(content: bytes, suffix: str) -> bool:
    """Whether it is sure to need no parser."""
    return suffix in _PLAIN and not content.startswith((_PDF, _ZIP))


def extract(content: bytes, suffix: str) -> Extract:
    if content.startswith(_PDF) or (suffix == ".pdf" and _PDF in content[:1024]):
        from chunker.formats.pdf import read_pdf

        return read_pdf(content)
    if content.startswith(_ZIP):
        from chunker.formats.archives import read_archive

        return Extract(read_archive(content))
    if content.startswith(_OLD_OFFICE):
        raise UnreadableError("is encrypted, or in an old Office format: save it as a plain DOCX")
    text = decode(content)
    if suffix in (".html", ".htm", ".xhtml") or (
        suffix not in SUFFIXES and _HTML.match(text[:999])
    ):
        from chunker.formats.html import read_html

        return Extract(read_html(text))
    if text.strip() and suffix in (".pdf", ".docx", ".epub"):
        raise UnreadableError(f"is named {suffix} but holds something else, such as an error page")
    return Extract(text)


def decode(content: bytes) -> str:
    if len(content) > MAX_TEXT_BYTES:
        raise UnreadableError(f"is over the limit of {MAX_TEXT_BYTES // 10**6} MB of text")
    match = from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise UnreadableError("is binary, or is text that is not in UTF-8, UTF-16 or Windows-1252")
    return str(match).removeprefix("\ufeff")
