"""Exact match and F1 as SQuAD defines them, and the calibration of probabilities."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

RIGHT_F1 = 0.5
"""An answer counts as right, for calibration, from this F1 up."""

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(a|an|the)\b")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split())


def _references(answers: Sequence[str]) -> list[tuple[str, ...]]:
    return [words for words in map(_words, answers) if words] or [()]


def exact_match(prediction: str, answers: Sequence[str]) -> float:
    """An empty prediction means "no answer", which is right when there are no `answers`."""
    return float(_words(prediction) in _references(answers))


@lru_cache(maxsize=1 << 16)  # Episodes meet the same candidates again and again.
def f1(prediction: str, answers: tuple[str, ...]) -> float:
    """Word overlap with the closest of `answers`, from 0 to 1."""
    predicted = _words(prediction)

    def overlap(reference: tuple[str, ...]) -> float:
        if not predicted or not reference:
            return float(predicted == reference)
        shared = (Counter(predicted) & Counter(reference)).total()
        return 2 * shared / (len(predicted) + len(reference))

    return max(map(overlap, _references(answers)))


def calibration_error(scores: Sequence[float], right: Sequence[bool], bins: int = 10) -> float:
    """The expected gap between a score and how often such scores are right, over equal bins."""
    bin_of = np.minimum((np.array(scores) * bins).astype(int), bins - 1)
    gaps = np.bincount(bin_of, weights=np.subtract(scores, right))
    return float(np.abs(gaps).sum() / len(scores))
