"""Keep users' text plain text, in a terminal and in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """On one line, with control and direction-changing characters made harmless."""
    return _CONTROL.sub("\ufffd", re.sub(r"\s+", " ", text))


def to_csv(rows: Iterable[Mapping[str, Any]], columns: Iterable[str] = ()) -> str:
    """With a byte order mark, for Excel. Text that a spreadsheet would run gets a leading quote."""
    cells = [{name: _harmless(cell) for name, cell in row.items()} for row in rows]
    names = dict.fromkeys([*columns, *(name for row in cells for name in row)])
    writer = csv.DictWriter(text := io.StringIO(), names)
    writer.writeheader()
    writer.writerows(cells)
    return "\ufeff" + text.getvalue()


def _harmless(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = printable(cell).strip()
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
