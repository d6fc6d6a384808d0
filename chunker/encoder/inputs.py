"""From a question and a window to what the encoder and its heads take."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from chunker.arrays import Ints
from chunker.encoder.labels import Extras
from chunker.errors import UnaskableError
from chunker.keywords.question import Question
from chunker.notes.sentences import SentenceNumbers
from chunker.notes.syntax import Syntax
from chunker.text.index import Index, Window, window_rows
from chunker.text.tokenizer import EncoderInput, Tokenizer


class Annotator(Protocol):
    """Gives tokens a few columns of notes."""

    def of_text(self, text: str, token_starts: Ints) -> Ints: ...

    def of_window(self, index: Index, window: Window) -> Ints: ...

    def save(self, folder: Path) -> None: ...


def annotators(
    extras: Extras, checkpoint: Path, concepts: Annotator | None = None
) -> tuple[Annotator, ...]:
    """Those that fill `extras.notes`. Unless `concepts` are given, they are the checkpoint's."""
    found: list[Annotator] = []
    if extras.concepts:
        from chunker.notes.concepts import Concepts

        found.append(concepts or Concepts.load(checkpoint, len(extras.concepts)))
    if extras.heads.evidence:
        found.append(SentenceNumbers())
    if extras.heads.needs_parses:
        found.append(Syntax(str(extras.heads.parser)))
    return tuple(found)


@dataclass(frozen=True)
class Inputs:
    tokenizer: Tokenizer
    longest: int
    """The most tokens that a question and a window may have together."""
    annotators: tuple[Annotator, ...] = ()

    def of_window(self, question: Question, index: Index, window: Window) -> EncoderInput:
        notes = [annotator.of_window(index, window) for annotator in self.annotators]
        return self._pair(question.text, question.ids, index.tokens.ids[window_rows(window)], notes)

    def of_texts(self, question: str, passage: str) -> EncoderInput:
        """The passage is cut to fit."""
        asked, _ = self.tokenizer.encode(question)
        ids, starts = (part[: self.longest - len(asked)] for part in self.tokenizer.encode(passage))
        return self._pair(
            question, asked, ids, [a.of_text(passage, starts) for a in self.annotators]
        )

    def _pair(self, question: str, asked: Ints, ids: Ints, notes: list[Ints]) -> EncoderInput:
        if len(asked) + len(ids) > self.longest:
            raise UnaskableError(
                f"a question of {len(asked)} tokens and a window of {len(ids)} "
                f"are over this model's limit of {self.longest}"
            )
        if not notes:
            return self.tokenizer.pair(asked, ids)
        _, starts = self.tokenizer.encode(question)
        own = [annotator.of_text(question, starts) for annotator in self.annotators]
        return self.tokenizer.pair(asked, ids, (np.hstack(own), np.hstack(notes)))
