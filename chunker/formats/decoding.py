"""Bytes to text."""

import re

from chunker.errors import UnreadableError
from chunker_knowledge.encoding import encoding_of

MAX_TEXT_BYTES = 100_000_000

_DECLARATION = re.compile(rb"<\?xml[^>]+encoding|<meta[^>]+charset", re.IGNORECASE)


def decode(content: bytes, is_markup: bool = False) -> str:
    if len(content) > MAX_TEXT_BYTES:
        raise UnreadableError(f"is over the limit of {MAX_TEXT_BYTES // 10**6} MB of text")
    is_declared = is_markup and bool(_DECLARATION.search(content, 0, 65_536))
    text = content.decode(encoding_of(content, is_declared), errors="replace")
    if "\0" in text:
        raise UnreadableError("is binary, or is text that is not in UTF-8, UTF-16 or Windows-1252")
    return text.removeprefix("\ufeff")
