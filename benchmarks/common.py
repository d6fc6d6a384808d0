"""What every part of the benchmark shares."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks import questions
from chunker import Reader
from chunker.arrays import Floats, Ints
from chunker.data.examples import Example

Row = dict[str, str | float]

CHUNKER = Path(sys.executable).with_name("chunker")


@dataclass(frozen=True)
class Setup:
    data: Path
    peer_python: Path
    threads: int
    questions: int
    full_read_questions: int
    checkpoint_questions: int

    @cached_property
    def sets(self) -> dict[str, list[Example]]:
        return questions.dev_questions(self.data, self.questions)

    @cached_property
    def examples(self) -> list[Example]:
        """All sets' questions. The sets take turns, so any prefix is balanced."""
        return [example for turn in zip(*self.sets.values(), strict=True) for example in turn]

    @cached_property
    def long_file(self) -> list[Example]:
        return questions.long_file_questions(self.data, 100)

    def reader(self, model: str | None = None, precision: str | None = None) -> Reader:
        return Reader.load(model, device="cpu", precision=precision, threads=self.threads)

    def cached_reader(self, model: str | None = None, precision: str | None = None) -> Reader:
        """Gives the same answers, and resumes a run that was cut short. Never used for timing."""
        loop = self.reader(model, precision).loop
        return Reader(loop.head.with_read_cache(), loop.navigator)


def percent(values: ArrayLike) -> float:
    return round(100 * float(np.mean(np.asarray(values))), 1)


def paired_gap(ours: ArrayLike, theirs: ArrayLike) -> str:
    """The mean difference in points, and the half-width of its 95% interval."""
    gaps = 100 * np.subtract(ours, theirs)
    return f"{gaps.mean():+.1f} ± {1.96 * gaps.std(ddof=1) / np.sqrt(len(gaps)):.1f}"


def print_markdown(rows: Iterable[Row]) -> None:
    """Row by row, so that a run which is cut short keeps what it measured."""
    columns: list[str] = []
    for row in rows:
        lines = []
        if not columns:
            columns = list(row)
            lines = [columns, ["---"] * len(columns)]
        for line in [*lines, [str(row.get(column, "")) for column in columns]]:
            print(f"| {' | '.join(line)} |", flush=True)


def bm25(counts: Ints, holding: int, total: int, relative_lengths: Floats | float = 1.0) -> Floats:
    """One term's score in each passage, when `holding` of `total` passages have it."""
    idf = np.log(1 + (total - holding + 0.5) / (holding + 0.5))
    return np.asarray(idf * counts / (counts + 1.2 * (0.25 + 0.75 * relative_lengths)))
