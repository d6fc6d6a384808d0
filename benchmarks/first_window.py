"""How often the first window holds the answer, beside stemmed BM25.

`python -m benchmarks.first_window MODEL...` adds a row for each model that training wrote.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import numpy as np
import typer

from benchmarks.common import Row, bm25, paired_gap, percent, print_markdown
from benchmarks.questions import SETS
from chunker import Reader
from chunker.data.dataset import load_examples
from chunker.keywords.regions import GRID
from chunker.keywords.search import Search
from chunker.navigator.navigator import Navigator
from chunker.reading.loop import ReadingLoop
from chunker.text.index import Window
from chunker_envs.tasks import make_tasks


def bm25_window(search: Search, middle_weight: float) -> Window:
    """The best region by BM25, plus `middle_weight` times that of its middle half.

    The windows are equally long, so length is not normalised. Those that lie side by side are the
    documents of the inverse document frequency.
    """
    index, length = search.index, search.regions.length
    pieces = sorted(search.regions.tiles(GRID))
    starts, ends = np.array([(piece.start, piece.end) for piece in pieces]).T
    scores, count = np.zeros(len(pieces)), len(index.tokens) // length + 1
    for term in dict.fromkeys(search.question.terms):
        rows = index.word_rows[index.occurrences(term)]
        holding = len(np.unique(rows // length))
        for weight, margin in ((1.0, 0), (middle_weight, length // 4)):
            found = np.searchsorted(rows, ends - margin) - np.searchsorted(rows, starts + margin)
            scores += weight * bm25(found.clip(0), holding, count)
    return (pieces[int(scores.argmax())],)


def first_window(data: Path, models: Sequence[Path]) -> Iterator[Row]:
    """On every dev question. Each gap is to the shipped navigator, on the mean of the sets."""
    own = Reader.load().loop
    examples = [load_examples(data / name / "dev.json.gz") for name in SETS]
    weights = np.concatenate([np.full(len(part), 1 / len(part)) for part in examples])

    def hits(navigator: Navigator, choose: Callable[[Search], Window | None]) -> list[list[bool]]:
        loop = ReadingLoop(own.head, navigator, own.indexes)
        return [
            [bool((w := choose(t.search)) and t.answers_in(w)) for t in make_tasks(part, loop)]
            for part in examples
        ]

    without_digests = replace(own.navigator.settings, digests=False)
    best = partial(Search.jump, rank=0)
    runs: dict[str, tuple[Navigator, Callable[[Search], Window | None]]] = {
        "shipped": (own.navigator, best),
        "one region": (replace(own.navigator, settings=without_digests), best),
        "BM25": (own.navigator, partial(bm25_window, middle_weight=0)),
        "BM25, middle weighted": (own.navigator, partial(bm25_window, middle_weight=1)),
        "no word scorer": (replace(own.navigator, words=None), best),
        **{model.name: (Navigator.load(model), best) for model in models},
    }
    shipped = None
    for name, run in runs.items():
        by_set = hits(*run)
        weighted = np.concatenate(by_set) * weights / weights.mean()
        shipped = weighted if shipped is None else shipped
        yield {
            "first window": name,
            **dict(zip(SETS, map(percent, by_set), strict=True)),
            "mean": percent(list(map(fmean, by_set))),
            "gap": paired_gap(weighted, shipped),
        }


def main(
    data: Annotated[Path, typer.Option(envvar="CHUNKER_DATA")],
    models: Annotated[list[Path] | None, typer.Argument()] = None,
) -> None:
    print_markdown(first_window(data, models or ()))


if __name__ == "__main__":
    typer.run(main)
