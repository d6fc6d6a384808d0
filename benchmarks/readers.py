"""Readers side by side on the same questions, with paired intervals: for ablations."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.common import Row, paired_gap, percent, print_markdown
from chunker import Reader
from chunker.data.dataset import Dataset
from chunker.evaluation import answer_all, to_prediction

_MARKS = {"f1": "F1", "sp_f1": "evidence F1", "joint_f1": "joint F1"}


def side_by_side(models: Sequence[str], datasets: Sequence[Dataset]) -> Iterator[Row]:
    """Gaps are to the first model."""
    first: dict[str, list[float]] = {}
    for model in models:
        reader, marks, reads = Reader.load(model).for_data_sets(), [], []
        for dataset in datasets:
            for example, result in answer_all(reader, dataset):
                prediction = to_prediction(example, result, dataset)
                marks.append(dataset.benchmark.marks(example, prediction))
                reads.append(result.reads)
        row: Row = {"model": Path(model).name}
        for key in (key for key in _MARKS if key in marks[0]):
            scores = [mark[key] for mark in marks]
            gap = f" ({paired_gap(scores, first[key])})" if key in first else ""
            row[_MARKS[key]] = f"{percent(scores)}{gap}"
            first.setdefault(key, scores)
        yield row | {"reads": round(float(np.mean(reads)), 1)}


def main(
    models: list[str],
    data: Annotated[list[Path], typer.Option(help="Repeat it for several files.")],
    limit: Annotated[int | None, typer.Option(help="A seeded sample of each.")] = None,
) -> None:
    print_markdown(side_by_side(models, [Dataset(file, limit) for file in data]))


if __name__ == "__main__":
    typer.run(main)
