"""Open a source file, gzipped or not."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from chunker_knowledge.encoding import encoding_of
from chunker_knowledge.errors import KnowledgeError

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
        encoding = encoding_of(stream.read(_SAMPLE_BYTES))
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        for number, line in enumerate(text, 1):
            if "\0" in line:
                raise KnowledgeError(f"{file} is not text: line {number} has a zero byte")
            if not line.isascii() and _UNDECODED.search(line):
                raise KnowledgeError(
                    f"{file}, line {number}: the encoding changes: save it as UTF-8"
                )
            yield line.removeprefix("\ufeff")
