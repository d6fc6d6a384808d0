"""Spreadsheets, with each sheet as a page."""

import io
import warnings
from collections import defaultdict
from typing import Any

import openpyxl
from openpyxl.cell.rich_text import CellRichText

from chunker.formats.builder import Builder, superscript
from chunker.formats.delimited import add_tables
from chunker.formats.number_formats import shown
from chunker.formats.tables import GridCell


def read_xlsx(content: bytes, builder: Builder) -> None:
    with warnings.catch_warnings(action="ignore"):  # About features that it would not write back.
        book = openpyxl.load_workbook(
            io.BytesIO(content), data_only=True, keep_links=False, rich_text=True
        )
    for sheet in book.worksheets:
        builder.begin_page()
        if sheet.sheet_state == "visible" and (grid := _grid(sheet)):
            builder.add("heading", sheet.title, 1)
            add_tables(grid, builder)


def _grid(sheet: Any) -> list[list[GridCell]]:
    """From the stored cells alone: `iter_rows` would make every one up to the furthest."""
    rows: defaultdict[int, dict[int, GridCell]] = defaultdict(dict)
    for (row, column), cell in sheet._cells.items():
        if cell.value is not None:
            rows[row][column] = GridCell(_text(cell))
    for merged in sheet.merged_cells.ranges:
        if cell := rows.get(merged.min_row, {}).get(merged.min_col):
            for row in rows.keys() & range(merged.min_row, merged.max_row + 1):
                rows[row][merged.min_col] = cell._replace(columns=merged.size["columns"])
    grid: list[list[GridCell]] = []
    for row in sorted(rows):
        grid += [[], []] if row - 1 not in rows else [[]]
        free = 1
        for column, cell in sorted(rows[row].items()):
            grid[-1] += [GridCell("", column - free), cell] if column > free else [cell]
            free = column + cell.columns
    return grid


def _text(cell: Any) -> str:
    if not isinstance(cell.value, CellRichText):
        return "" if cell.font.strike else shown(cell.value, cell.number_format)
    runs = ((getattr(run, "font", cell.font), str(run)) for run in cell.value)
    return "".join(
        superscript(text) if font.vertAlign == "superscript" else text
        for font, text in runs
        if not font.strike
    )
