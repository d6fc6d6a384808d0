"""A spreadsheet of questions, saved as CSV, as the records of a user's own file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chunker.errors import InputError, UnreadableError
from chunker.formats.decoding import decode
from chunker.formats.delimited import read_rows

_ANSWER = re.compile(r"answers?[ _]?\d*")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnreadableError as error:
        raise InputError(f"{path} {error}") from error


def question_records(path: Path) -> list[dict[str, Any]] | None:
    """None if no row has the heading `question`. Rows above that one are titles."""
    rows = ([cell.strip() for cell in row] for row in read_rows(read_text(path)))
    for row in rows:
        if "question" in (names := [re.sub("^questions$", "question", c.lower()) for c in row]):
            return list(_records(path, names, rows))
    return None


def _records(path: Path, names: list[str], rows: Iterator[list[str]]) -> Iterator[dict[str, Any]]:
    for number, row in enumerate(filter(any, rows), 1):
        if row[0].lower() == names[0] and [cell.lower() for cell in row] == names:
            continue  # Two files were joined.
        if len(names) == 1:
            row = [", ".join(filter(None, row))]
        elif any(row[len(names) :]):
            cause = "it has more cells than there are headings: put quotes around a comma"
            raise InputError(f"{path}: record {number}: {cause}")
        cells = [(name, cell) for name, cell in zip(names, row, strict=False) if cell]
        record: dict[str, Any] = {name: cell for name, cell in cells if not _ANSWER.fullmatch(name)}
        if any(map(_ANSWER.fullmatch, names)):
            record["answers"] = [cell for name, cell in cells if _ANSWER.fullmatch(name)]
        yield record
