"""The one example type that every data set becomes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from chunker.errors import InputError
from chunker.keywords.question import check_question
from chunker.text.document import Document
from chunker.text.tokenizer import Tokenizer
from chunker.text.words import WORD


@dataclass(frozen=True)
class Example:
    """A question about a collection of documents. It is unanswerable if it has no `answers`."""

    id: str
    question: str
    documents: tuple[Document, ...]
    answers: tuple[str, ...] = ()
    spans: tuple[tuple[int, int, int], ...] = ()
    """Where the answers stand: (document number, first character, end character)."""

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(document.text for document in self.documents)

    @property
    def is_askable(self) -> bool:
        return bool(WORD.search(self.question)) and any(map(WORD.search, self.texts))


def sample(examples: Sequence[Example], count: int | None, seed: int = 0) -> list[Example]:
    """A seeded sample. With the same seed, a smaller sample is a prefix of a larger one."""
    shuffled = list(examples)
    random.Random(seed).shuffle(shuffled)
    return shuffled[:count]


def check_questions(examples: Sequence[Example], tokenizer: Tokenizer) -> None:
    """Name a question that cannot be asked now, and not an hour into a run."""
    for example in examples:
        try:
            check_question(example.question, tokenizer)
        except InputError as error:
            raise InputError(f"question {example.id}: {error}") from error
