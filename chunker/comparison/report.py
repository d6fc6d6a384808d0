"""Write a comparison's files: JSON, CSV, the cost curve, and a page that needs no other file."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from chunker.comparison import plots
from chunker.comparison.compare import Comparison
from chunker.comparison.tables import flat_row, readable_rows
from chunker.comparison.trials import Trial
from chunker.data.examples import Example
from chunker.escaping import to_csv
from chunker.reading.actions import START, Skim
from chunker.storage import check_output, write_atomically

PAGE = "comparison.html"

_FIGURES = "comparison.json"
_FILES = (_FIGURES, "comparison.csv", "comparison-questions.csv", "comparison.svg", PAGE)
_MOST_ANSWER_MARKS = 50


def check_report_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """The report's files may replace only those of an earlier report."""

    def is_of_a_report(_: Path) -> bool:
        try:
            return {"benchmark", "policies"} <= set(json.loads((folder / _FIGURES).read_bytes()))
        except (OSError, ValueError, TypeError):
            return False

    for name in _FILES:
        check_output(folder / name, inputs, is_of_a_report)


def write_report(comparison: Comparison, about: Mapping[str, Any], folder: Path) -> None:
    """`about` says what was compared on: the data, the model and the machine."""
    summaries = comparison.summaries
    curve = plots.cost_curve(summaries)
    texts = (
        json.dumps({**about, "policies": summaries}, indent=2) + "\n",
        to_csv(map(flat_row, summaries)),
        to_csv(comparison.questions),
        curve,
        _page(comparison, about, curve),
    )
    for name, text in zip(_FILES, texts, strict=True):
        write_atomically(folder / name, text.encode(errors="replace"))


def _page(comparison: Comparison, about: Mapping[str, Any], curve: str) -> str:
    summaries = comparison.summaries
    taken = [action for summary in summaries for action in summary["actions"]]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("chunker.comparison", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return templates.get_template("report.html").render(
        about=about,
        summaries=summaries,
        rows=readable_rows(summaries),
        colours=plots.colours(summaries),
        cost_curve=_inline(curve),
        position_curve=_inline(plots.position_curve(summaries)),
        actions=[
            action for action in dict.fromkeys([START, *Skim.names, *taken]) if action in taken
        ],
        samples=[_strips(*sample) for sample in comparison.samples],
    )


def _inline(svg: str) -> str:
    return svg[svg.index("<svg") :]


def _strips(example: Example, trials: list[Trial]) -> dict[str, Any]:
    """Where the answers and each trial's windows lie, as percentages of the documents' length."""
    lengths = [len(text) for text in example.texts]
    total = max(sum(lengths), 1)

    def bar(document: int, start: int, end: int) -> dict[str, float]:
        left = sum(lengths[:document]) + start
        return {
            "left": round(100 * left / total, 2),
            "width": round(100 * (end - start) / total, 2),
        }

    return {
        "example": example,
        "characters": sum(lengths),
        "answers": [bar(*span) for span in example.spans[:_MOST_ANSWER_MARKS]],
        "strips": [
            {
                "said": trial.prediction.text,
                "windows": [(bar(s.document, s.start, s.end), s) for s in trial.trail],
            }
            for trial in trials
        ],
    }
