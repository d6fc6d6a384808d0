"""Names for NumPy arrays, and a softmax over one."""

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
