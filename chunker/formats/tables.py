"""Tie each cell of a table to its column's header, as a person reading it does."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from chunker.errors import UnreadableError

MAX_CELLS = 2_000_000

_MOST_HEADER_ROWS, _LONGEST_HEADER = 5, 80
_OPENERS = frozenset(["$", "€", "£", "¥", "(", "$(", "($", "US$"])
_CLOSERS = frozenset([")", "%", ")%", "%)"])
_FIGURE = re.compile(r"[-+(\u2212$€£¥ ]*\d[\d.,]* ?[%)]*")
_YEAR = re.compile(r"(?:19|20)\d\d")


class GridCell(NamedTuple):
    """As a format states it."""

    text: str
    columns: int = 1
    rows: int = 1
    is_header: bool = False


class Placed(NamedTuple):
    text: str
    first: int
    last: int
    """With `first`, the columns that it covers."""
    is_header: bool = False


Row = list[Placed]


def place(grid: Sequence[Sequence[GridCell]]) -> list[Row]:
    """The rows that hold anything. A cell that spans rows is in each of them."""
    rows, count = [], 0
    hanging: dict[int, tuple[Placed, int]] = {}
    for number, stated in enumerate(grid):
        hanging = {first: pair for first, pair in hanging.items() if pair[1] > number}
        row, column = [cell for cell, _ in hanging.values()], 0
        for cell in stated:
            while column in hanging:
                column = hanging[column][0].last + 1
            row.append(Placed(cell.text, column, column + cell.columns - 1, cell.is_header))
            if cell.rows > 1:
                hanging[column] = row[-1], number + cell.rows
            column += cell.columns
        check_cells(count := count + len(row))
        filled = sorted((cell for cell in row if cell.text), key=lambda cell: cell.first)
        rows += [list(_with_their_signs(filled))] if filled else []
    return rows


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableError(f"is over the limit of {MAX_CELLS:,} cells")


def column_headers(rows: Sequence[Row]) -> list[list[str]]:
    """For each cell. Titles above the table, and header rows themselves, have none."""
    top = len(list(takewhile(lambda row: _is_title(row, rows), rows)))
    heads = list(rows[top : top + _count_header_rows(rows[top:])])
    heads[:-1] = map(_widened, heads[:-1])
    known: dict[tuple[int, int], str] = {}

    def header(cell: Placed) -> str:
        if (columns := (cell.first, cell.last)) not in known:
            texts = dict.fromkeys(filter(None, (_only_one_over(cell, row) for row in heads)))
            known[columns] = _shortened(" ".join(texts))
        return known[columns]

    body = top + len(heads)
    return [
        [header(cell) if number >= body and len(row) > 1 else "" for cell in row]
        for number, row in enumerate(rows)
    ]


def _widened(row: Row) -> Row:
    """In CSV, a header that was merged over several columns is only in the first of them."""
    ends = [*(cell.first - 1 for cell in row[1:]), MAX_CELLS]
    is_merged = any(cell.last > cell.first for cell in row)
    return row if is_merged else [c._replace(last=end) for c, end in zip(row, ends, strict=True)]


def _only_one_over(cell: Placed, row: Row) -> str:
    """The text in `row` above `cell`, unless several share that place."""
    first = bisect_left(row, cell.first, key=lambda other: other.last)
    over = [other.text for other in row[first : first + 2] if other.first <= cell.last]
    return over[0].strip("-") if len(over) == 1 else ""


def _with_their_signs(row: Row) -> Iterator[Placed]:
    """Financial statements give "$", ")" and "%" cells of their own."""
    held = row[0]
    for cell in row[1:]:
        opens = held.text in _OPENERS and (cell.text[0].isdigit() or cell.text[0] in "(.-\u2014")
        if (
            opens or (cell.text in _CLOSERS and _FIGURE.fullmatch(held.text))
        ) and not cell.is_header:
            held = Placed(held.text + cell.text, held.first, cell.last if opens else held.last)
        else:
            yield held
            held = cell
    yield held


def _is_title(row: Row, rows: Sequence[Row]) -> bool:
    """A lone cell further right is a header, such as "Year ended" over the figures alone."""
    return len(row) == 1 and row[0].first <= rows[-1][0].first


def _count_header_rows(rows: Sequence[Row]) -> int:
    if len(rows) < 2:
        return 0
    marked = len(list(takewhile(lambda row: all(cell.is_header for cell in row), rows[:-1])))
    if marked:
        count = marked
    elif _lists_properties(rows) or _has_figures(rows[0]):
        return 0
    else:
        count = 1
    left = min(row[0].first for row in rows)
    while count < min(len(rows) - 1, _MOST_HEADER_ROWS) and _refines(
        rows[count], rows[count - 1], left
    ):
        count += 1
    return min(count, _MOST_HEADER_ROWS)


def _lists_properties(rows: Sequence[Row]) -> bool:
    """Names beside their values, as in a form. A column of figures under a word is not that."""
    if any(len(row) > 2 for row in rows):
        return rows[0][0].is_header and not any(cell.is_header for cell in rows[0][1:])
    values = [row[-1].text for row in rows[1:] if len(row) == 2]
    return rows[0][0].text.endswith(":") or not all(map(_FIGURE.fullmatch, values))


def _refines(row: Row, above: Row, left: int) -> bool:
    """Whether it is a further header row: it has no figures, and no name of its own on the left."""
    if _has_figures(row) or (len(row) == 1 and row[0].first == left):
        return False
    wide = (a for a in above if a.last > a.first)
    divides = any(sum(a.first <= cell.first <= a.last for cell in row) > 1 for a in wide)
    return divides or row[0].first > left or row[0] in above or len(row) > len(above) + 1


def _has_figures(row: Row) -> bool:
    return any(_FIGURE.fullmatch(cell.text) and not _YEAR.fullmatch(cell.text) for cell in row[1:])


def _shortened(header: str) -> str:
    """It is read again with every cell. Its end is what tells it from its neighbours."""
    return header if len(header) <= _LONGEST_HEADER else header[-_LONGEST_HEADER:].split(" ", 1)[-1]
