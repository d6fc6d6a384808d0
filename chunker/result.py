"""What a question gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from chunker.encoder.labels import KIND, YES_OR_NO
from chunker.reading.candidates import Candidate, candidates, supporting
from chunker.reading.episode import Episode
from chunker.text.document import Document
from chunker.text.index import Index


@dataclass(frozen=True)
class Answer:
    """A span, for which `document.text[start:end] == text`, a passage, or a yes or no on one."""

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
    """The supporting sentences in reading order, from a model that was trained to find them."""
    section: str | None = None
    """The heading that it stands under."""


@dataclass(frozen=True)
class Step:
    """A range of characters that was read, and the action that led there."""

    document: int
    start: int
    end: int
    action: str
    value: float
    """The probability, as judged at that point, that the window holds the answer."""
    read: int
    """Which read it belongs to, from 1. A window of several pieces has a step for each."""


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

    @property
    def reads(self) -> int:
        return self.trail[-1].read if self.trail else 0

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
    best, stands_by = candidates(episode, top_k, abstain_below)
    evidence = tuple(_answer(index, found, documents) for found in supporting(episode))
    answers = tuple(_answer(index, found, documents, evidence) for found in best)
    trail, was_read = [], np.zeros(len(index.tokens), bool)
    for read, visit in enumerate(episode.trail, 1):
        for piece in visit.window:
            place = index.characters(piece)
            trail.append(Step(piece.document, *place, visit.action, visit.value, read))
            was_read[piece.start : piece.end] = True
    answer = answers[0] if stands_by else None
    labels = {k: value for k, value in episode.best_read.logits.labels.items() if k != KIND}
    return Result(question, answer, answers, tuple(trail), float(was_read.mean()), labels)


def _answer(
    index: Index, found: Candidate, documents: Sequence[Document], evidence: tuple[Answer, ...] = ()
) -> Answer:
    span, document = found.piece, documents[found.piece.document]
    start, end = index.characters(span)
    around = index.sentences_around(span)
    return Answer(
        text=found.kind if found.kind in YES_OR_NO else index.text(span),
        start=start,
        end=end,
        score=found.score,
        line=index.line_at(span.document, start),
        context=index.text(around),
        context_start=index.characters(around)[0],
        document=span.document,
        file=document.file,
        page=document.page_at(start),
        kind=found.kind,
        evidence=evidence,
        section=index.section(span),
    )
