"""The one example type that every data set becomes."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from chunker.encoder.labels import Kind
from chunker.keywords.history import History
from chunker.text.document import Document
from chunker.text.words import WORD

T = TypeVar("T")

_BETWEEN_WORDS = r"(?:[\W_]+(?:an?|the)(?=[\W_]))?[\W_]*"
"""TriviaQA's aliases have lost their punctuation and their articles."""

Span = tuple[int, int, int]
"""A document's number, and a range of its characters."""

Fact = tuple[str, int]
"""A sentence as HotpotQA names it: its paragraph's title, and its number there."""


class LazyDocument(NamedTuple):
    """A file that is read when it is needed, and is not kept."""

    file: Path
    load: Callable[[Path], Document] = Document.load


@dataclass(frozen=True, slots=True)
class Example:
    """A question about a collection of documents. It is unanswerable if it has no `answers`."""

    id: str
    question: str
    sources: tuple[Document | LazyDocument, ...]
    answers: tuple[str, ...] = ()
    offsets: tuple[Span, ...] | None = None
    """Where the answers stand, if the data says. For yes or no, the passage that decides it."""
    is_labelled: bool = True
    """False in a test file, which keeps its answers to itself."""
    kind: Kind = "span"
    history: History = ()
    dialogue: str | None = None
    sentences: Mapping[Fact, Span] = field(default_factory=dict, hash=False)
    facts: frozenset[Fact] = frozenset()
    """The `sentences` that support the answer."""
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The benchmark's other labels, such as QuAC's `followup` and CoQA's `source`."""

    @property
    def documents(self) -> tuple[Document, ...]:
        return tuple(s if isinstance(s, Document) else _load(s) for s in self.sources)

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(document.text for document in self.documents)

    @property
    def spans(self) -> tuple[Span, ...]:
        """The `offsets`, or else every occurrence of an answer."""
        return occurrences(self.answers, self.texts) if self.offsets is None else self.offsets

    @property
    def has_words(self) -> bool:
        """In the question, and in a document as far as can be told without opening a file."""
        may_have = (isinstance(s, LazyDocument) or WORD.search(s.text) for s in self.sources)
        return bool(WORD.search(self.question)) and any(may_have)

    def loaded(self) -> "Example":
        """The same with its files read, so that it can go to another machine."""
        return replace(self, sources=self.documents)


@lru_cache(maxsize=64)
def _load(source: LazyDocument) -> Document:
    return source.load(source.file)


def occurrences(answers: Sequence[str], texts: Sequence[str]) -> tuple[Span, ...]:
    """Where any answer stands as whole words, whatever its case and the punctuation inside it."""
    phrases = {_BETWEEN_WORDS.join(map(re.escape, WORD.findall(answer))) for answer in answers} - {
        ""
    }
    if not phrases:
        return ()
    pattern = re.compile("|".join(sorted(phrases, key=lambda p: (-len(p), p))), re.IGNORECASE)

    def splits_a_word(text: str, offset: int) -> bool:
        pair = text[max(offset - 1, 0) : offset + 1]
        return len(pair) == 2 and WORD.findall(pair) == [pair]

    found = []
    for number, text in enumerate(texts):
        offset = 0
        while match := pattern.search(text, offset):
            offset = match.start() + 1
            if not any(splits_a_word(text, edge) for edge in match.span()):
                found.append((number, *match.span()))
                offset = match.end()
    return tuple(found)


def sample(items: Sequence[T], count: int | None, seed: int = 0) -> list[T]:
    """A seeded sample. With the same seed, a smaller sample is a prefix of a larger one."""
    shuffled = list(items)
    random.Random(seed).shuffle(shuffled)
    return shuffled[:count]
