"""Readers side by side on the same questions, with paired intervals: for ablations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.common import Row, bm25, paired_gap, percent, print_markdown
from chunker import Reader
from chunker.data.dataset import Dataset
from chunker.data.examples import Example, Fact
from chunker.evaluation import answer_all, to_prediction
from chunker.text.words import WORD, to_terms

_MARKS = {"f1": "F1", "sp_f1": "evidence F1", "joint_f1": "joint F1"}


def two_best_sentences(example: Example) -> tuple[Fact, ...]:
    """By stemmed BM25, each with its paragraph's title."""
    bags = [
        Counter(to_terms(WORD.findall(f"{title} {example.texts[document][start:end]}")))
        for (title, _), (document, start, end) in example.sentences.items()
    ]
    lengths, scores = np.array([bag.total() for bag in bags]), np.zeros(len(bags))
    for term in set(to_terms(WORD.findall(example.question))):
        counts = np.array([bag[term] for bag in bags])
        scores += bm25(counts, int(np.count_nonzero(counts)), len(bags), lengths / lengths.mean())
    return tuple(list(example.sentences)[number] for number in np.argsort(-scores)[:2])


def side_by_side(models: Sequence[str], datasets: Sequence[Dataset]) -> Iterator[Row]:
    """Gaps are to the first model. One without an evidence head gets BM25's evidence."""
    first: dict[str, list[float]] = {}
    for model in models:
        reader, marks, reads = Reader.load(model).for_data_sets(), [], []
        for dataset in datasets:
            for example, result in answer_all(reader, dataset):
                prediction = to_prediction(example, result, dataset)
                if example.sentences and not reader.loop.head.extras.heads.evidence:
                    prediction = replace(prediction, facts=two_best_sentences(example))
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
