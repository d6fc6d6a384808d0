"""CSV, with whichever delimiter it was saved with."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from chunker.formats.builder import Builder
from chunker.formats.tables import GridCell, check_cells

_STATED = re.compile(r'"?sep=(.)"?\r?\n')
_SAMPLE_ROWS = 50


def read_rows(text: str) -> list[list[str]]:
    stated = _STATED.match(text)
    text = text[stated.end() :] if stated else text
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = stated[1] if stated else max(",;\t|", key=lambda one: _fit(text[:200_000], one))
    rows, cells = [], 0
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    for row in reader:
        check_cells(cells := cells + len(row))
        rows.append(row)
    return rows


def read_csv(text: str, builder: Builder) -> None:
    add_tables([[GridCell(cell) for cell in row] for row in read_rows(text)], builder)


def add_tables(grid: list[list[GridCell]], builder: Builder) -> None:
    """A sheet may hold several. After an empty row, a wider one or one of words starts anew."""
    tables: list[list[list[GridCell]]] = [[]]
    after_a_gap = False
    for row in grid:
        if not (filled := [cell.text for cell in row if cell.text.strip()]):
            after_a_gap = True
            continue
        if after_a_gap and tables[-1] and _starts_a_table(filled, tables[-1][-1]):
            tables.append([])
        tables[-1].append(row)
        after_a_gap = False
    for table in tables:
        builder.add_table(table)


def _starts_a_table(texts: list[str], last: list[GridCell]) -> bool:
    before = [cell.text for cell in last if cell.text.strip()]
    had_digits, has_digits = (any(re.search(r"\d", t) for t in row[1:]) for row in (before, texts))
    return len(texts) > 1 and (len(texts) > len(before) + 1 or (had_digits and not has_digits))


def _fit(sample: str, delimiter: str) -> tuple[int, bool]:
    """How many rows it cuts into the commonest number of cells. `csv.Sniffer` fails on a title."""
    rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), _SAMPLE_ROWS)
    fitting = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
    return fitting, bool(fitting) and delimiter != ","  # In a tie, the commas are decimal ones.
