"""A data file of any layout, checked once and then streamed."""

import logging
import os
from array import array
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from chunker.data.examples import Example, LazyDocument, sample
from chunker.data.layout import Origin
from chunker.data.recognition import recognise
from chunker.data.records import read_records
from chunker.errors import InputError

log = logging.getLogger(__name__)


class Dataset:
    """Iterating reads the file anew, so no example stays in memory.

    With a `limit` it gives a seeded sample, of whole dialogues where the data has them.
    """

    def __init__(
        self, path: str | os.PathLike[str], limit: int | None = None, seed: int = 0
    ) -> None:
        self.path = Path(path)
        first = next(read_records(self.path), None)
        if first is None:
            raise InputError(f"{self.path} holds no questions")
        if (recognised := recognise(first)) is None:
            raise InputError(
                f"{self.path}: record 1 is in no layout that Chunker knows: "
                "a file of your own needs `question`, `document` or `path`, and `answers`"
            )
        self._layout, self.benchmark = recognised
        self._unlabelled: str | None = None
        self._lacking: str | None = None
        self.has_unanswerable = bool(self.benchmark.has_unanswerable)
        """If not, declining to answer can only lose points."""
        openers = self._check()
        self._chosen = None if limit is None else _sample(openers, self._total, limit, seed)

    def __len__(self) -> int:
        return self._total if self._chosen is None else len(self._chosen)

    def __iter__(self) -> Iterator[Example]:
        for number, example in enumerate(self._read(Origin(self.path))):
            if self._chosen is None or number in self._chosen:
                yield example

    @property
    def has_documents(self) -> bool:
        return self._lacking is None

    def require_documents(self) -> None:
        if self._lacking:
            raise InputError(self._lacking)

    def require_answers(self) -> None:
        if self._unlabelled:
            raise InputError(self._unlabelled)

    def _read(self, origin: Origin) -> Iterator[Example]:
        return self._layout.read(read_records(self.path), origin)

    def _check(self) -> "array[int]":
        """Meet every fault now, and not hours into a run. Returns where each dialogue starts."""
        origin, openers, dialogue, self._total = Origin(self.path), array("I"), None, 0
        for example in self._read(origin):
            if example.dialogue is None or example.dialogue != dialogue:
                openers.append(self._total)
            dialogue, self._total = example.dialogue, self._total + 1
            if self.benchmark.has_unanswerable is None and example.is_labelled:
                self.has_unanswerable |= not example.answers
            if not example.is_labelled and not self._unlabelled:
                cause = f"question {example.id} has no answers, so it can only be used with predict"
                self._unlabelled = str(origin.error(cause))
            for file in (s.file for s in example.sources if isinstance(s, LazyDocument)):
                if not self._lacking and not file.is_file():
                    self._lacking = str(origin.error(f"there is no file {file}"))
        if not self._total:
            raise InputError(f"{self.path} holds no questions")
        if origin.realigned or origin.absent:
            log.info(
                "%s: wrong offsets: %d answers realigned, %d not in their text.",
                *(self.path, origin.realigned, origin.absent),
            )
        return openers


def load_examples(path: str | os.PathLike[str]) -> list[Example]:
    """Every question of a labelled file, ready to learn from. Evidence files stay on disk."""
    dataset = Dataset(path)
    dataset.require_answers()
    dataset.require_documents()
    return list(dataset)


def _sample(openers: "array[int]", total: int, limit: int, seed: int) -> frozenset[int]:
    edges = [*openers, total]
    dialogues = (range(edges[n], edges[n + 1]) for n in sample(range(len(openers)), limit, seed))
    return frozenset(islice(chain.from_iterable(dialogues), limit))
