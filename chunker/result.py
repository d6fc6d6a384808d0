"""What a question gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from chunker.encoder.labels import KIND
from chunker.reading.episode import Episode
from chunker.reading.read import Read
from chunker.text.document import Document
from chunker.text.index import Index, Piece


@dataclass(frozen=True)
class Answer:
    """A span, for which `document.text[start:end] == text`, or a yes or no that rests on one."""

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
    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What else the model was trained to say, such as QuAC's `followup`."""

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
        _answer(index, read, span, score, documents[span.document])
        for read, span, score in _best_apart(episode, top_k)
    )
    trail, was_read = [], np.zeros(len(index.tokens), bool)
    for visit in episode.trail:
        for piece in visit.window:
            trail.append(Step(piece.document, *index.characters(piece), visit.action, visit.value))
            was_read[piece.start : piece.end] = True
    answer = answers[0] if episode.answer(abstain_below) else None
    labels = {k: value for k, value in episode.best_read.logits.labels.items() if k != KIND}
    return Result(question, answer, answers, tuple(trail), float(was_read.mean()), labels)


def _best_apart(episode: Episode, count: int) -> list[tuple[Read, Piece, float]]:
    """No two overlap, and neither yes nor no is said twice."""
    candidates = [
        (read, span, float(score))
        for read, scores in zip(episode.memory, episode.assessment.scores, strict=True)
        for span, score in zip(read.spans, scores, strict=False)
    ]
    kept: list[tuple[Read, Piece, float]] = []
    for read, span, score in sorted(candidates, key=lambda candidate: -candidate[2]):
        if len(kept) < count and not any(
            span.overlaps(other) or "span" != read.kind == source.kind for source, other, _ in kept
        ):
            kept.append((read, span, score))
    return kept


def _answer(index: Index, read: Read, span: Piece, score: float, document: Document) -> Answer:
    start, end = index.characters(span)
    first, last = index.sentences.of_token[[span.start, span.end - 1]]
    around = Piece(span.document, *index.sentences.edges[[first, last + 1]].tolist())
    return Answer(
        text=read.says(span, index),
        start=start,
        end=end,
        score=score,
        line=document.line_at(start),
        context=index.text(around),
        context_start=index.characters(around)[0],
        document=span.document,
        file=document.file,
        kind=read.kind,
    )
