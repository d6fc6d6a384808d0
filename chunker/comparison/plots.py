"""The report's two plots, as SVG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from chunker.data.benchmark import Figures
from chunker.data.breakdown import POSITIONS

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000", "#999999")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "chunker",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


def colours(summaries: Sequence[Figures]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(summary["name"] for summary in summaries), cycle(_COLOURS)))


def cost_curve(summaries: Sequence[Figures]) -> str:
    """F1 against tokens read: a line for each policy and sequence length."""
    with _plot(svg := io.StringIO()) as axes:
        for label, (style, points) in _series(summaries).items():
            costs = [max(point["tokens"], 1) for point in points]
            lows, highs = zip(*(point["f1_interval"] for point in points), strict=True)
            axes.vlines(costs, lows, highs, colors=style["color"], alpha=0.25)
            axes.plot(costs, [point["f1"] for point in points], label=label, **style)
        axes.set(xscale="log", xlabel="Tokens read for a question", ylabel="F1")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    return svg.getvalue()


def position_curve(summaries: Sequence[Figures]) -> str:
    """F1 by where the answer stands, for the middle setting of each line of the cost curve."""
    with _plot(svg := io.StringIO()) as axes:
        for style, points in _series(summaries).values():
            middle = points[len(points) // 2]
            groups = middle["breakdown"]["answer_position"]
            scores = [groups[name]["f1"] if name in groups else float("nan") for name in POSITIONS]
            axes.plot(scores, label=middle["policy"], **style)
        ticks = [f"{name}\n({groups.get(name, {}).get('total', 0)})" for name in POSITIONS]
        axes.set_xticks(range(len(ticks)), ticks)
        axes.set(xlabel="Place of the answer in the document (questions)", ylabel="F1")
    return svg.getvalue()


def _series(summaries: Sequence[Figures]) -> dict[str, tuple[Mapping[str, Any], list[Figures]]]:
    """Each line's style and points, the cheapest first."""
    colour_of = colours(summaries)
    marker_of = dict(
        zip(dict.fromkeys(s["setting"].get("length") for s in summaries), cycle("os^D"))
    )
    series: dict[str, tuple[Mapping[str, Any], list[Figures]]] = {}
    for summary in summaries:
        name, length = summary["name"], summary["setting"].get("length")
        style = {"color": colour_of[name], "marker": marker_of[length]}
        series.setdefault(f"{name}, {length}" if length else name, (style, []))[1].append(summary)
    for _, points in series.values():
        points.sort(key=lambda point: point["tokens"])
    return series


@contextmanager
def _plot(svg: io.StringIO) -> Iterator[Axes]:
    # The browser draws the text, so it does not matter which glyphs Matplotlib's font lacks.
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
        figure = Figure((8.5, 4.2), layout="constrained")
        axes = figure.subplots()
        yield axes
        labels = [str(line.get_label()) for line in axes.lines]
        figure.legend(axes.lines, labels, loc="outside right upper", frameon=False)
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
