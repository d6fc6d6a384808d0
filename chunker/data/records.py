"""The records of a data file. JSON, JSON Lines and Parquet are streamed, gzipped or not."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ijson

from chunker.data.question_table import question_records
from chunker.errors import InputError, first_line
from chunker.formats.extraction import DELIMITED

_GZIP, _PARQUET = b"\x1f\x8b", b"PAR1"
_WRAPPERS = ("data", "Data")


def read_records(path: Path) -> Iterator[Any]:
    """The items of a top-level list or of an object's `data` list, or else each line or row."""
    if _first_bytes(path) == _PARQUET:
        return _parquet_rows(path)
    if path.suffix.lower() in DELIMITED:
        if (records := question_records(path)) is None:
            raise InputError(f"{path} has no column with the heading `question`")
        return iter(records)
    return read_json(path, _prefix_of_records(path))


def read_json(path: Path, prefix: str = "") -> Iterator[Any]:
    """The values at one of ijson's prefixes. The empty one gives each top-level value."""
    count = 0
    with _utf8(path) as stream:
        try:
            for value in ijson.items(stream, prefix, multiple_values=True, use_float=True):
                yield value
                count += 1
        except ijson.JSONError as error:
            raise _invalid(path, count + 1, error) from error


def _prefix_of_records(path: Path) -> str:
    with _utf8(path) as stream:
        try:
            for prefix, event, _ in ijson.parse(stream, multiple_values=True):
                if event == "start_array" and prefix in ("", *_WRAPPERS):
                    return f"{prefix}.item".lstrip(".")
                if not prefix and event not in ("start_map", "map_key"):
                    break
        except ijson.JSONError as error:
            raise _invalid(path, 1, error) from error
    return ""


def _parquet_rows(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=64):
                yield from batch.to_pylist()
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} is a damaged Parquet file: {first_line(error)}") from error


class _Utf8Stream:
    """ijson takes UTF-8 with no byte order mark, where JSON may come in any Unicode encoding."""

    def __init__(self, text: io.TextIOBase) -> None:
        self._text = text

    def read(self, size: int) -> bytes:
        return self._text.read(size // 4).encode()


@contextmanager
def _utf8(path: Path) -> Iterator[_Utf8Stream]:
    opener = gzip.open if _first_bytes(path).startswith(_GZIP) else open
    try:
        with opener(path, "rb") as stream:
            encoding = json.detect_encoding(stream.read(4))
            stream.seek(0)
            yield _Utf8Stream(io.TextIOWrapper(stream, encoding))
    except UnicodeError as error:
        raise InputError(f"{path} is not JSON in UTF-8 or UTF-16") from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from error


def _first_bytes(path: Path) -> bytes:
    if path.exists() and not path.is_file():  # A pipe could not be read a second time.
        raise InputError(f"{path} is a folder or a pipe: name the file itself")
    try:
        with path.open("rb") as stream:
            start = stream.read(4)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not start:
        raise InputError(f"{path} is empty")
    return start


def _invalid(path: Path, number: int, error: Exception) -> InputError:
    return InputError(f"{path}: record {number} is not valid JSON: {first_line(error)}")
