"""The time of one read with each head, beside the first model, on the same windows."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import typer

from benchmarks.common import Row, print_markdown
from benchmarks.speed import seconds
from chunker import Reader
from chunker.data.dataset import load_examples
from chunker.data.examples import sample
from chunker.keywords.regions import Regions

_WINDOW, _QUESTIONS = 128, 60


def head_times(models: Sequence[str], data: Path) -> Iterator[Row]:
    """The models take turns. A window's first read also parses it, or matches its document."""
    loops = [Reader.load(model).loop for model in models]
    times: list[list[list[float]]] = [[] for _ in models]
    for example in sample(load_examples(data), _QUESTIONS):
        for loop, own in zip(loops, times, strict=True):
            if search := loop.search(example.question, example.texts):
                window = (next(Regions(search.index, search.probabilities, _WINDOW).best_first()),)
                own.append([seconds(partial(loop.read, [(search, window)])) for _ in range(2)])
    medians = [[1000 * median(column) for column in zip(*own, strict=True)] for own in times]
    for model, (first, again) in zip(models, medians, strict=True):
        yield {
            "model": Path(model).name,
            "first read, ms": round(first, 1),
            "graph cached, ms": round(again, 1),
            "ratio": round(again / medians[0][1], 2),
        }


def main(data: Path, models: list[str]) -> None:
    print_markdown(head_times(models, data))


if __name__ == "__main__":
    typer.run(main)
