"""The measures of overlap that the benchmarks' scorers are built from, and calibration."""

import re
import string
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from chunker.text.words import UNSPACED

RIGHT_F1 = 0.5
"""An answer counts as right, for calibration, from this F1 up."""

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_WIDE_PUNCTUATION = re.compile("[\u3001\u3002\u3008-\u3011\uff01-\uff0f\uff1a-\uff1f]")
_ARTICLE = re.compile(r"\b(a|an|the)\b")


class Overlap(NamedTuple):
    precision: float = 0.0
    recall: float = 0.0

    @classmethod
    def of(cls, shared: int, predicted: int, wanted: int) -> "Overlap":
        return cls(shared / predicted, shared / wanted) if shared else cls()

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def words(text: str) -> list[str]:
    """SQuAD's normal form: no capitals, ASCII punctuation or articles."""
    return _ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def mixed_words(text: str) -> list[str]:
    """The same for any language: each Chinese character is a word, and its punctuation none."""
    return words(UNSPACED.sub(r" \g<0> ", _WIDE_PUNCTUATION.sub("", text)))


def bag_overlap(predicted: Sequence[Hashable], wanted: Sequence[Hashable]) -> Overlap:
    return Overlap.of((Counter(predicted) & Counter(wanted)).total(), len(predicted), len(wanted))


def run_overlap(predicted: Sequence[str], wanted: Sequence[str]) -> Overlap:
    """By the longest unbroken run that both have."""
    run = SequenceMatcher(None, predicted, wanted, autojunk=False).find_longest_match()
    return Overlap.of(run.size, len(predicted), len(wanted))


def word_f1(predicted: list[str], wanted: list[str]) -> float:
    """As in SQuAD 2.0, where two answers without words agree."""
    return bag_overlap(predicted, wanted).f1 if predicted or wanted else 1.0


def leave_one_out(scores: Sequence[float]) -> float:
    """The best score against the references, averaged over leaving each of them out."""
    if len(scores) == 1:
        return scores[0]
    return fmean(max([*scores[:out], *scores[out + 1 :]]) for out in range(len(scores)))


@lru_cache(maxsize=1 << 16)  # Episodes meet the same candidates again and again.
def f1(prediction: str, answers: tuple[str, ...]) -> float:
    """What training maximises: SQuAD's F1, with each Chinese character as a word."""
    predicted, *references = map(mixed_words, (prediction, *answers))
    return max(word_f1(predicted, wanted) for wanted in [r for r in references if r] or [[]])


def calibration_error(scores: Sequence[float], right: Sequence[float], bins: int = 10) -> float:
    """The expected gap between a score and how often such scores are right, over equal bins."""
    bin_of = np.minimum((np.array(scores) * bins).astype(int), bins - 1)
    gaps = np.bincount(bin_of, weights=np.subtract(scores, right))
    return float(np.abs(gaps).sum() / len(scores))
