"""Paired bootstrap intervals."""

from collections.abc import Hashable, Sequence

import numpy as np

from chunker.arrays import Floats

RESAMPLES = 2000


def resampled_means(scores: Floats, clusters: Sequence[Hashable], seed: int) -> Floats:
    """(RESAMPLES, rows): the means of (rows, questions) `scores`, every row on the same draws.

    Whole clusters are drawn, because the turns of one dialogue are not independent.
    """
    numbers: dict[Hashable, int] = {}
    cluster_of = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    sizes = np.bincount(cluster_of)
    sums = np.stack([np.bincount(cluster_of, weights=row) for row in scores])
    rng = np.random.default_rng(seed)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    counts = (np.bincount(draw, minlength=len(sizes)) for draw in draws)
    return np.stack([sums @ count / (sizes @ count) for count in counts])


def interval(means: Floats) -> list[float]:
    """The middle 95%."""
    bounds: list[float] = np.percentile(means, [2.5, 97.5]).tolist()
    return bounds
