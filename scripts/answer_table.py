"""Answers as a CSV table, one row a question and file."""

from collections.abc import Iterable
from pathlib import Path

from chunker import Result
from chunker.escaping import to_csv
from chunker.storage import write_atomically

_COLUMNS = ("file", "question", "answer", "kind", "probability", "page", "line", "context")


def write_table(file: Path, answered: Iterable[tuple[Path | None, Result]]) -> None:
    """If no file could be asked, an earlier table stays."""
    if rows := [_row(asked, result) for asked, result in answered]:
        write_atomically(file, to_csv(rows, _COLUMNS).encode())


def is_answer_table(file: Path) -> bool:
    header = to_csv([], _COLUMNS).encode()
    with file.open("rb") as stream:
        return stream.read(len(header)) == header


def _row(asked: Path | None, result: Result) -> dict[str, object]:
    answer = result.answer
    cells: list[object] = [str((answer and answer.file) or asked or ""), result.question]
    if answer:
        cells += [answer.text, answer.kind, f"{answer.score:.3f}"]
        cells += [answer.page, answer.line, answer.context]
    return dict(zip(_COLUMNS, cells, strict=False))
