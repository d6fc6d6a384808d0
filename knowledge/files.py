"""Open a source file, gzipped or not."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from chunker_knowledge.errors import KnowledgeError

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_SAMPLE_BYTES = 1 << 20
_UNDECODED = re.compile("[\udc80-\udcff]")


def suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(file: Path) -> Iterator[IO[bytes]]:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    try:
        with opener(file, "rb") as stream:
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise KnowledgeError(f"{file} is a damaged gzip file: {error}") from error
    except UnicodeError as error:
        raise KnowledgeError(f"{file} is damaged text: {error}") from error
    except OSError as error:
        raise KnowledgeError(f"cannot read {file}: {error.strerror}") from error


def lines(file: Path) -> Iterator[str]:
    """Streamed, so the encoding is judged from the file's start."""
    with open_bytes(file) as stream:
        sample = stream.read(_SAMPLE_BYTES)
        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            raise KnowledgeError(f"{file} is not text in UTF-8, UTF-16 or Windows-1252")
        stream.seek(0)
        encoding = "utf-8" if encoding == "ascii" else encoding  # Other letters may come later.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        for number, line in enumerate(text, 1):
            if "\0" in line:
                raise KnowledgeError(f"{file} is not text: line {number} has a zero byte")
            if not line.isascii() and _UNDECODED.search(line):
                raise KnowledgeError(
                    f"{file}, line {number}: the encoding changes: save it as UTF-8"
                )
            yield line.removeprefix("\ufeff")
