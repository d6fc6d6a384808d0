"""Put reads to the value network, and take its verdict on every candidate so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chunker.arrays import Floats
from chunker.keywords.search import KEYWORD_FEATURES, Search
from chunker.reading.details import DETAILS
from chunker.reading.read import CHUNK_FEATURES, POSITIONS, PROFILE_CHANNELS, SPAN_FEATURES, Read
from chunker.reading.spans import CANDIDATES
from chunker.runtime import Network

MEMORY = 12
"""The value network weighs this many reads at a time."""

STATE_SIZE = 16
INPUT_SHAPES = {
    "keywords": (KEYWORD_FEATURES,),
    "chunks": (MEMORY, CHUNK_FEATURES),
    "profiles": (MEMORY, POSITIONS, PROFILE_CHANNELS),
    "spans": (MEMORY, CANDIDATES, SPAN_FEATURES),
    "details": (MEMORY, CANDIDATES, DETAILS),
    "real": (MEMORY, CANDIDATES),
    "agreement": (MEMORY * CANDIDATES, MEMORY * CANDIDATES),
}


@dataclass(frozen=True)
class Assessment:
    scores: Floats
    """(reads, CANDIDATES): the probability that each candidate is right, or 0 for an empty slot."""
    rival: float
    """The highest score among candidates that say something other than the best one."""
    holds_answer: float
    """The probability that the latest read's window holds the answer: the paper's q."""
    unfound: float
    """The probability that no candidate so far is the answer."""
    state: Floats

    @cached_property
    def best(self) -> tuple[int, int]:
        """The best candidate's read and slot."""
        return divmod(int(self.scores.argmax()), CANDIDATES)


Case = tuple[Search, Sequence[Read]]


def value_inputs(cases: Sequence[Case]) -> dict[str, Floats]:
    """The value network's inputs, one row a case, padded to `MEMORY` reads."""
    inputs: dict[str, Floats] = {
        name: np.zeros((len(cases), *shape), np.float32) for name, shape in INPUT_SHAPES.items()
    }
    inputs["vectors"] = np.zeros(
        (len(cases), MEMORY, len(cases[0][1][0].logits.vector)), np.float32
    )
    for row, (search, reads) in enumerate(cases):
        used = len(reads) * CANDIDATES
        inputs["keywords"][row] = search.keyword_vector
        inputs["agreement"][row, :used, :used] = _agreement(reads)
        for number, read in enumerate(reads):
            inputs["chunks"][row, number] = read.chunk_features
            inputs["vectors"][row, number] = read.logits.vector
            inputs["profiles"][row, number] = read.profile
            inputs["spans"][row, number, : len(read.spans)] = read.span_features
            inputs["details"][row, number, : len(read.spans)] = read.span_details
            inputs["real"][row, number, : len(read.spans)] = 1
    return inputs


def assess(value: Network, cases: Sequence[Case]) -> list[Assessment]:
    inputs = value_inputs(cases)
    outputs = value(**inputs)
    assessments = []
    for row, (_, reads) in enumerate(cases):
        scores, holds, unfound, state = (output[row, len(reads) - 1] for output in outputs)
        rival = (scores * (1 - inputs["agreement"][row, scores.argmax()])).max()
        by_read = scores.reshape(MEMORY, CANDIDATES)[: len(reads)].copy()
        assessments.append(
            Assessment(by_read, float(rival), float(holds), float(unfound), state.copy())
        )
    return assessments


def _agreement(reads: Sequence[Read]) -> Floats:
    """For each pair of candidates, the F1 of their sets of terms."""
    owners = np.concatenate([r.span_terms[0] + n * CANDIDATES for n, r in enumerate(reads)])
    terms, columns = np.unique(
        np.concatenate([r.span_terms[1] for r in reads]), return_inverse=True
    )
    bags = np.zeros((len(reads) * CANDIDATES, len(terms)), np.float32)
    bags[owners, columns] = 1
    sizes = bags.sum(axis=1).clip(min=1)
    agreement: Floats = 2 * (bags @ bags.T) / (sizes[:, None] + sizes)
    return agreement
