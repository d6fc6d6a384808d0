"""Names for NumPy arrays, and a few operations on them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Array = NDArray[np.generic]


def softmax(logits: Floats) -> Floats:
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits)))


def highest(scores: Floats, count: int) -> Ints:
    """The places of the `count` highest, in order, and the earlier of equals first."""
    floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`range(start, start + count)` for each pair, end to end."""
    shifts = starts - (np.cumsum(counts, dtype=starts.dtype) - counts)
    numbers: Ints = np.repeat(shifts, counts)
    numbers += np.arange(len(numbers), dtype=numbers.dtype)
    return numbers


def equal_pairs(wanted: Ints, ordered: Ints) -> tuple[Ints, Ints]:
    """Every pair of places at which the two hold the same number."""
    wanted = wanted.astype(ordered.dtype)  # Or else the search would convert all of `ordered`.
    firsts = np.searchsorted(ordered, wanted)
    counts = np.searchsorted(ordered, wanted, side="right") - firsts
    return np.repeat(np.arange(len(wanted)), counts), ranges(firsts, counts)
