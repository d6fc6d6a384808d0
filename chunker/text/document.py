"""A document: its text as loaded, and the file that it came from."""

import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from charset_normalizer import from_bytes

from chunker.errors import InputError

MAX_CHARACTERS = 50_000_000
"""About eight million words."""

_MAX_BYTES = 2 * MAX_CHARACTERS
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Document:
    """Text to ask questions of. Answers' offsets count code points of `text`."""

    text: str = field(repr=False)
    file: Path | None = None

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(
                f"{self.file or 'the text'} is over the limit of {MAX_CHARACTERS:,} characters"
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Document":
        """Read a text or Markdown file."""
        file = Path(path)
        try:
            with file.open("rb") as stream:
                content = stream.read(_MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from error
        if len(content) > _MAX_BYTES:
            raise InputError(f"{file} is over the limit of {_MAX_BYTES // 10**6} MB")
        text = _decode(content)
        if text is None or "\0" in text:
            raise InputError(
                f"{file} is binary, or is text that is not in UTF-8, UTF-16 or Windows-1252"
            )
        if not text.strip():
            raise InputError(f"{file} is empty")
        return cls(text, file)

    def line_at(self, offset: int) -> int:
        """The line, counted from 1, that holds the character at `offset`."""
        feeds, returns, both = (self.text.count(end, 0, offset) for end in ("\n", "\r", "\r\n"))
        return 1 + feeds + returns - both


@lru_cache(maxsize=1)  # Question after question on one path decodes it once.
def _decode(content: bytes) -> str | None:
    match = from_bytes(content, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return None if match is None else str(match).removeprefix("\ufeff")
