"""A comparison as a table for people, and as flat rows for spreadsheets."""

from collections.abc import Sequence
from typing import Any

from chunker.data.benchmark import Figures


def readable_rows(summaries: Sequence[Figures]) -> list[dict[str, str]]:
    """By heading. Brackets hold 95% intervals, and the gap is to the first row."""

    def bounded(summary: Figures, name: str, sign: str = "") -> str:
        low, high = summary[f"{name}_interval"]
        return f"{summary[name]:{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"

    def plain(figure: float | None, digits: int) -> str:
        return "" if figure is None else f"{figure:.{digits}f}"

    return [
        {
            "Policy": summary["policy"],
            "F1": bounded(summary, "f1"),
            "F1 gap": bounded(summary, "f1_gap", "+") if number else "",
            "EM": bounded(summary, "em"),
            "Hit %": plain(summary["hit_rate"], 1),
            "Off centre": plain(summary["off_centre"], 1),
            "Reads": plain(summary["reads"], 1),
            "Tokens": plain(summary["tokens"], 0),
            "Seconds": plain(summary["seconds"], 3),
        }
        for number, summary in enumerate(summaries)
    ]


def flat_row(summary: Figures) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, figure in summary.items():
        if name == "setting":
            row |= figure
        elif isinstance(figure, list):
            stem = name.removesuffix("interval")
            row[f"{stem}low"], row[f"{stem}high"] = figure
        elif not isinstance(figure, dict):
            row[name] = figure
    return row
