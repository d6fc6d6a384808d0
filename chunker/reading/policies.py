"""Policies choose each episode's next action. The baselines are policies too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from chunker.reading.actions import JUMP, MAX_READS, STOP, ActionSet, Skim
from chunker.reading.episode import Episode
from chunker.reading.observation import observe
from chunker.reading.plans import Plan
from chunker.runtime import Network

_JUMP, _STOP = Skim.names.index(JUMP), Skim.names.index(STOP)


@runtime_checkable
class Policy(Protocol):
    @property
    def actions(self) -> ActionSet: ...

    def choose(self, episodes: Sequence[Episode]) -> Sequence[int | str]:
        """For each episode, one of `actions.names`, or its position there."""


@dataclass(frozen=True)
class Learned:
    """A trained policy network, taking the legal action that it likes best."""

    network: Network
    actions: ActionSet

    def choose(self, episodes: Sequence[Episode]) -> Sequence[int]:
        (logits,) = self.network(observations=np.stack([observe(e) for e in episodes]))
        masks = np.stack([episode.mask for episode in episodes])
        choices: list[int] = np.where(masks, logits, -np.inf).argmax(axis=1).tolist()
        return choices


@dataclass(frozen=True)
class Planned:
    """Reads what a plan chose, and decides nothing."""

    actions: Plan

    def choose(self, episodes: Sequence[Episode]) -> Sequence[int]:
        return [0] * len(episodes)


@dataclass(frozen=True)
class Threshold:
    """Read the keywords' best windows in turn, at most `k`, until a score reaches `confidence`."""

    confidence: float
    k: int = MAX_READS

    @property
    def actions(self) -> ActionSet:
        return Skim(budget=self.k)

    def choose(self, episodes: Sequence[Episode]) -> Sequence[int]:
        return [
            _JUMP if e.mask[_JUMP] and e.assessment.scores.max() < self.confidence else _STOP
            for e in episodes
        ]


def top_k(k: int) -> Policy:
    """Read the keywords' `k` best windows."""
    return Threshold(np.inf, k)
