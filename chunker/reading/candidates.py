"""What an ended episode has to offer: answers, passages and evidence."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from chunker.encoder.labels import KIND, YES_OR_NO
from chunker.reading.episode import Episode
from chunker.text.index import Piece

_SUPPORTING, _FEWEST_SUPPORTING = 0.53, 2
_PASSAGE_SLOPE, _DECIDES = 0.6, 0.5
"""Fitted on yes/no questions of CoQA's and HotpotQA's train splits, so that a passage's score is
about how often it holds the labelled reason. Under `_DECIDES`, there is no answer."""


class Candidate(NamedTuple):
    piece: Piece
    score: float
    kind: Literal["span", "yes", "no", "passage"]


def candidates(
    episode: Episode, count: int, abstain_below: float | None
) -> tuple[list[Candidate], bool]:
    """The best first, and whether the very best is good enough to stand by."""
    spans = [
        Candidate(span, float(score), read.kind)
        for read, scores in zip(episode.memory, episode.assessment.scores, strict=True)
        for span, score in zip(read.spans, scores, strict=False)
    ]
    can_say_yes = {KIND, "yesno"} & episode.best_read.logits.labels.keys()
    if can_say_yes or not episode.search.question.wants_yes_or_no:
        return _best_apart(spans, count), episode.answer(abstain_below) is not None
    best = _best_apart(_passages(episode, spans), count)
    return best, bool(best) and (abstain_below is None or best[0].score >= _DECIDES)


def supporting(episode: Episode) -> list[Candidate]:
    """The evidence in reading order. A chain has two links, so a threshold may not leave fewer."""
    index = episode.search.index
    support = episode.best_read.evidence(index)
    ranked = sorted(support, key=support.__getitem__, reverse=True)
    count = max(sum(p >= _SUPPORTING for p in support.values()), _FEWEST_SUPPORTING)
    return [Candidate(index.sentence(n), support[n], "passage") for n in sorted(ranked[:count])]


def _passages(episode: Episode, spans: list[Candidate]) -> Iterator[Candidate]:
    """The spans' sentences. An encoder that never saw such questions is a poor judge by itself."""
    search, index = episode.search, episode.search.index
    for span in spans:
        number = index.sentences.of_token[span.piece.start]
        signs = span.score + search.probabilities[number] + search.coverage[number]
        yield Candidate(index.sentence(number), math.tanh(_PASSAGE_SLOPE * signs), "passage")


def _best_apart(found: Iterable[Candidate], count: int) -> list[Candidate]:
    """No two overlap, and neither yes nor no is said twice."""
    kept: list[Candidate] = []
    for new in sorted(found, key=lambda candidate: -candidate.score):
        if len(kept) < count and not any(
            new.piece.overlaps(old.piece) or (new.kind == old.kind and new.kind in YES_OR_NO)
            for old in kept
        ):
            kept.append(new)
    return kept
