"""Answers as a CSV table, one row a question and file."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from chunker import Result
from chunker.storage import write_atomically

from .terminal import printable

_COLUMNS = ("file", "question", "answer", "kind", "probability", "page", "line", "context")
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_table(file: Path, answered: Iterable[tuple[Path | None, Result]]) -> None:
    """With a byte order mark, which is how Excel knows UTF-8."""
    table = csv.writer(text := io.StringIO())
    table.writerow(_COLUMNS)
    for asked, result in answered:
        answer = result.answer
        row: list[object] = [_text((answer and answer.file) or asked or ""), _text(result.question)]
        if answer:
            row += [_text(answer.text), answer.kind, f"{answer.score:.3f}"]
            row += [answer.page, answer.line, _text(answer.context)]
        table.writerow(row + [""] * (len(_COLUMNS) - len(row)))
    write_atomically(file, text.getvalue().encode("utf-8-sig"))


def _text(cell: object) -> str:
    text = printable(str(cell)).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
