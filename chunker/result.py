"""What a question gets back."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from chunker.reading.episode import Episode
from chunker.text.document import Document
from chunker.text.index import Index, Piece


@dataclass(frozen=True)
class Answer:
    """A span of a document: `document.text[start:end] == text`."""

    text: str
    start: int
    end: int
    score: float
    """The probability that it is right: that its F1 against a person's answer is 0.5 or more."""
    line: int
    context: str
    """The sentences around it, exactly as they stand in the document from `context_start`."""
    context_start: int
    document: int
    """Which of the documents asked it is in, from 0."""
    file: Path | None
    page: int | None = None
    kind: Literal["span", "yes", "no", "passage"] = "span"
    evidence: tuple["Answer", ...] = ()


@dataclass(frozen=True)
class Step:
    """One window read: its range of characters, and the action that led there."""

    document: int
    start: int
    end: int
    action: str
    value: float
    """The probability, as judged at that point, that the window holds the answer."""


@dataclass(frozen=True)
class Result:
    question: str
    answer: Answer | None = None
    """The best answer, or None when the documents do not say."""
    answers: tuple[Answer, ...] = ()
    """The best candidates, best first, also when `answer` is None. They never overlap."""
    trail: tuple[Step, ...] = ()
    share_read: float = 0.0

    def to_dict(self) -> dict[str, Any]:
        """The same, in types that JSON has."""
        return asdict(
            self,
            dict_factory=lambda items: {k: str(v) if isinstance(v, Path) else v for k, v in items},
        )


def summarise(
    question: str,
    episode: Episode,
    documents: Sequence[Document],
    top_k: int,
    abstain_below: float | None,
) -> Result:
    index = episode.search.index
    answers = tuple(
        _answer(index, span, score, documents[span.document])
        for span, score in _best_apart(episode, top_k)
    )
    trail, was_read = [], np.zeros(len(index.tokens), bool)
    for visit in episode.trail:
        for piece in visit.window:
            trail.append(Step(piece.document, *index.characters(piece), visit.action, visit.value))
            was_read[piece.start : piece.end] = True
    answer = answers[0] if episode.answer(abstain_below) else None
    return Result(question, answer, answers, tuple(trail), float(was_read.mean()))


def _best_apart(episode: Episode, count: int) -> list[tuple[Piece, float]]:
    candidates = [
        (span, float(score))
        for read, scores in zip(episode.memory, episode.assessment.scores, strict=True)
        for span, score in zip(read.spans, scores, strict=False)
    ]
    kept: list[tuple[Piece, float]] = []
    for span, score in sorted(candidates, key=lambda candidate: -candidate[1]):
        if len(kept) < count and all(span.end <= k.start or k.end <= span.start for k, _ in kept):
            kept.append((span, score))
    return kept


def _answer(index: Index, span: Piece, score: float, document: Document) -> Answer:
    start, end = index.characters(span)
    first, last = index.sentences.of_token[[span.start, span.end - 1]]
    around = Piece(span.document, *index.sentences.edges[[first, last + 1]].tolist())
    return Answer(
        text=index.text(span),
        start=start,
        end=end,
        score=score,
        line=document.line_at(start),
        context=index.text(around),
        context_start=index.characters(around)[0],
        document=span.document,
        file=document.file,
    )
