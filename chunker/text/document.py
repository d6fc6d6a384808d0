"""A document: its text as loaded, and the file that it came from."""

import json
import logging
import os
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import BinaryIO

from cachetools import LRUCache

from chunker.cache import cached_folder
from chunker.errors import InputError, UnreadableError
from chunker.formats.blocks import MAX_CHARACTERS, Block, Extract
from chunker.formats.extraction import SUFFIXES, extract
from chunker.formats.plain import find_blocks

log = logging.getLogger(__name__)

MAX_BYTES = 500_000_000

_EXTRACTION_VERSION = 2
"""Raise this when a format's text changes, so that what is cached on disk goes unused."""

_extracts: LRUCache[str, Extract] = LRUCache(
    MAX_CHARACTERS, lambda found: min(len(found.text) + 1000, MAX_CHARACTERS)
)
_lock = Lock()


@dataclass(frozen=True)
class Document:
    """Text to ask questions of. Answers' offsets count code points of `text`."""

    text: str = field(repr=False)
    file: Path | None = None
    page_starts: tuple[int, ...] = field(default=(), repr=False)
    pages_without_text: tuple[int, ...] = ()
    """Pages that show something but have no text layer, and so were not read."""
    stated_blocks: tuple[Block, ...] | None = field(default=None, repr=False)
    """Those that its format states. Plain text has none, so they are found in the text."""
    left_out: tuple[str, ...] = ()
    """Parts that could not be read, such as a mail's attachments, each with the cause."""

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """Its headings, paragraphs, list items, table rows, code and notes, in order."""
        return find_blocks(self.text) if self.stated_blocks is None else self.stated_blocks

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise InputError(
                f"{self.file or 'the text'} is over the limit of {MAX_CHARACTERS:,} characters"
            )

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, cache: bool = False) -> "Document":
        """Read a file of any supported format. With `cache`, its text is kept on disk."""
        file = Path(path)
        try:
            stream = file.open("rb")
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from error
        with stream:
            return cls.read(stream, file, cache=cache)

    @classmethod
    def read(cls, stream: BinaryIO, file: Path | None = None, *, cache: bool = False) -> "Document":
        """As `load`, from an open file. `file` only names it."""
        name, content = file or "the input", stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB")
        try:
            found = _extract_once(content, file.suffix.lower() if file else "", cache)
            document = cls.of(found, file)
        except UnreadableError as error:
            raise InputError(f"{name} {error}") from error
        if pages := document.pages_without_text:
            log.warning(
                "%s has no text that can be read on these pages, so they were not read: %s.",
                name,
                _ranges(pages),
            )
        for part in found.left_out:
            log.warning("Left out of %s: %s.", name, part)
        return document

    @classmethod
    def of(cls, found: Extract, file: Path | None) -> "Document":
        if not found.text.strip():
            raise UnreadableError("is empty")
        pages = found.page_starts, found.pages_without_text
        return cls(found.text, file, *pages, found.blocks, found.left_out)

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None


def files_in(path: Path) -> list[Path]:
    """A folder's documents at any depth, or else `path` itself. Hidden files are left out."""
    if not path.is_dir():
        return [path]
    files = sorted(_files_under(path, set()))
    documents = [file for file in files if file.suffix.lower() in SUFFIXES]
    if not documents:
        raise InputError(f"{path} has no file that ends in {', '.join(sorted(SUFFIXES))}")
    if others := [file for file in files if file.suffix.lower() not in SUFFIXES]:
        log.warning(
            "Left out %d of other types in %s, such as %s.", len(others), path, others[0].name
        )
    return documents


def _files_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links to folders are followed, but no folder is entered twice, nor one above the first."""
    real = folder.resolve()
    seen |= {real} if seen else {real, *real.parents}
    try:
        entries = [e for e in folder.iterdir() if not e.name.startswith((".", "~$"))]
    except OSError as error:
        log.warning("Left out %s: %s.", folder, error.strerror)
        return
    for entry in sorted(entries, key=lambda entry: (entry.is_symlink(), entry)):
        if entry.is_file():
            yield entry
        elif not entry.exists():
            log.warning("Left out %s: its link leads nowhere.", entry)
        elif entry.is_dir() and entry.resolve() not in seen:
            yield from _files_under(entry, seen)
        elif entry.is_symlink():
            log.warning("Left out %s: it links to a folder already read, or to one above.", entry)


def _extract_once(content: bytes, suffix: str, on_disk: bool) -> Extract:
    """Question after question on one path parses it once."""
    key = sha256(content + f"{suffix} {_EXTRACTION_VERSION}".encode()).hexdigest()
    if on_disk:

        def build(folder: Path) -> None:
            folder.chmod(0o700)  # It holds the user's text.
            (folder / "text.json").write_text(json.dumps(vars(extract(content, suffix))))

        file = cached_folder(f"documents/{key}", build) / "text.json"
        return Extract.from_json(json.loads(file.read_bytes()))
    with _lock:
        found = _extracts.get(key)
    found = found or extract(content, suffix)
    with _lock:
        _extracts[key] = found
    return found


def _ranges(numbers: tuple[int, ...]) -> str:
    given = set(numbers)
    firsts, lasts = ([n for n in numbers if n + step not in given] for step in (-1, 1))
    return ", ".join(f"{a}-{b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))
