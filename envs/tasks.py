"""Labelled questions, made ready for episodes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from chunker.data.dataset import load_examples
from chunker.data.examples import Example
from chunker.data.metrics import f1
from chunker.errors import InputError, UnaskableError
from chunker.keywords.search import Search
from chunker.reader import Reader
from chunker.reading.actions import ActionSet
from chunker.reading.episode import Episode, Situation
from chunker.reading.loop import ReadingLoop
from chunker.reading.read import Read
from chunker.text.index import Piece, Window

_TASKS_IN_MEMORY = 5000
_SITUATIONS_IN_MEMORY = 50_000


@dataclass(eq=False)
class Task:
    example: Example
    search: Search
    reads: dict[Window, Read] = field(default_factory=dict)
    """What its episodes have read so far. It holds features, which are small."""
    menu: frozenset[Window] | None = None
    """If set, the only windows that its episodes may move to."""

    @classmethod
    def of(cls, example: Example, loop: ReadingLoop) -> "Task":
        search = loop.search(example.question, example.documents, example.history)
        if search is None:
            raise UnaskableError("its document is empty")
        return cls(example, search)

    def episode(self, actions: ActionSet, price: float = 0.0) -> Episode:
        return Episode(self.search, actions, price, self.menu, self.reads)

    def f1(self, read: Read, span: Piece | None) -> float:
        """The F1 of answering with one of a read's spans, or of giving no answer."""
        return f1(read.says(span, self.search.index) if span else "", self.example.answers)

    def final_f1(self, episode: Episode, abstain_below: float | None = None) -> float:
        return self.f1(episode.best_read, episode.answer(abstain_below))

    def touches_answer(self, window: Window) -> bool:
        return any(piece.overlaps(answer) for piece in window for answer in self._answers)

    def answers_in(self, window: Window) -> list[Piece]:
        """The labelled answers that lie whole in `window`."""
        return [a for a in self._answers if any(piece.holds(a) for piece in window)]

    @cached_property
    def evidence(self) -> set[int]:
        """The sentences that are supporting facts, or else those with an answer."""
        index, example = self.search.index, self.example
        facts = [example.sentences[fact] for fact in example.facts if fact in example.sentences]
        marked = np.zeros(len(index.tokens))
        for piece in [index.piece_at(*span) for span in facts] or self._answers:
            marked[piece.start : piece.end] = 1
        edges = index.sentences.edges
        shares = np.add.reduceat(marked, edges[:-1]) / np.diff(edges)
        return set(np.flatnonzero(shares > (0.3 if facts else 0)).tolist())

    @cached_property
    def _answers(self) -> list[Piece]:
        return [self.search.index.piece_at(*span) for span in self.example.spans]


def make_tasks(
    examples: Sequence[Example], loop: ReadingLoop, may_be_none: bool = False
) -> list[Task]:
    """Those that can be asked. Scraped evidence has empty pages, and pages in other scripts."""
    tasks, cause = [], ""
    for example in examples:
        try:
            tasks.append(Task.of(example, loop))
        except UnaskableError as error:
            cause = cause or f"question {example.id}: {error}"
    if not tasks and not may_be_none:
        raise InputError(cause)
    return tasks


def read_for_tasks(wanted: Sequence[tuple[Task, Window]], loop: ReadingLoop) -> None:
    """Read windows as one batch, and leave each read with its task."""
    reads = loop.read([(task.search, window) for task, window in wanted])
    for (task, window), read in zip(wanted, reads, strict=True):
        task.reads[window] = read


class TaskSet:
    """Examples that become tasks when first drawn. Environments that share one share its reads."""

    def __init__(self, examples: Sequence[Example], loop: ReadingLoop) -> None:
        self.examples, self.loop = examples, loop
        self._tasks: LRUCache[int, Task] = LRUCache(_TASKS_IN_MEMORY)
        self.situations: LRUCache[Hashable, Situation] = LRUCache(_SITUATIONS_IN_MEMORY)

    @classmethod
    def load(cls, data: Path, model: str | Path | None = None) -> "TaskSet":
        """A data file, read by `model` through the read cache."""
        examples = [e for e in load_examples(data) if e.loaded().has_words]
        loop = Reader.load(model).loop
        return cls(examples, ReadingLoop(loop.head.with_read_cache(), loop.navigator))

    @classmethod
    def fixed(cls, tasks: Sequence[Task], loop: ReadingLoop) -> "TaskSet":
        """Exactly these tasks, with their menus and reads."""
        task_set = cls([task.example for task in tasks], loop)
        task_set._tasks = LRUCache(len(tasks))
        task_set._tasks.update(enumerate(tasks))
        return task_set

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, number: int) -> Task:
        if number not in self._tasks:
            self._tasks[number] = Task.of(self.examples[number], self.loop)
        return self._tasks[number]
