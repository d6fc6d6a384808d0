"""The action sets: where an episode starts, and where each action leads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import numpy as np

from chunker.keywords.regions import GRID
from chunker.keywords.search import Search
from chunker.text.index import Window

STRIDES = (-16, 16, 32, 48, 64)
MAX_READS = 12
START, JUMP, STOP = "start", "jump", "stop"
HOP, JOIN = "hop", "join"
"""Reads that no policy chooses: a jump that follows up evidence, and the evidence together."""

_STRIDE_NAMES = tuple(f"{stride:+d}" for stride in STRIDES)


class ActionSet(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def budget(self) -> int:
        """The episode ends after this many reads."""

    def opening(self, search: Search) -> Sequence[Window]:
        """What is read before the first decision."""

    def targets(
        self, search: Search, latest: Window, read: Collection[Window]
    ) -> list[Window | None]:
        """The window that each action would read, or None where it reads nothing."""


@dataclass(frozen=True)
class Strides:
    """The paper's: from token 0, a fixed number of reads. It clamps, and it may reread."""

    budget: int = 6
    names = _STRIDE_NAMES

    def opening(self, search: Search) -> Sequence[Window]:
        return [(search.regions.piece(search.index.document_at(0), 0),)]

    def targets(
        self, search: Search, latest: Window, read: Collection[Window]
    ) -> list[Window | None]:
        return [*strides_from(search, latest)]


@dataclass(frozen=True)
class Skim:
    """From the keywords' best window: the same strides, `jump` and `stop`. It never rereads."""

    budget: int = MAX_READS
    stride_origins: int | None = None
    """If set, strides are masked except from this many of the keywords' best windows."""
    names = (*_STRIDE_NAMES, JUMP, STOP)

    def opening(self, search: Search) -> Sequence[Window]:
        return [window for window in [search.jump(0)] if window]

    def targets(
        self, search: Search, latest: Window, read: Collection[Window]
    ) -> list[Window | None]:
        origins = self.stride_origins
        may_stride = origins is None or latest in map(search.jump, range(origins))
        strides = Strides().targets(search, latest, read) if may_stride else [None] * len(STRIDES)
        return [*(None if w in read else w for w in strides), next_jump(search, read), None]


STRIDE_ORIGINS = 2
"""Training can afford to practise strides from only so many windows. Where a policy has not
practised them it overrates them, so a trained one is kept to the same ones."""

LEARNABLE: dict[str, Skim | Strides] = {
    "skim": Skim(stride_origins=STRIDE_ORIGINS),
    "strides": Strides(),
}


def strides_from(search: Search, window: Window) -> list[Window]:
    """Where each stride leads. A digest is left from its likeliest piece."""
    origin = window[0]
    if len(window) > 1:
        _, starts, ends = np.array(window).T
        origin = window[int(search.regions.mass(starts, ends, search.probabilities).argmax())]
    return [(search.regions.shifted(origin, stride),) for stride in STRIDES]


def next_jump(search: Search, read: Collection[Window]) -> Window | None:
    """The keywords' best window that is not, within one grid step, one already read."""

    def is_new(window: Window) -> bool:
        if search.longest_digest:
            return window not in read
        return all(
            piece.document != window[0].document or abs(piece.start - window[0].start) > GRID
            for earlier in read
            for piece in earlier
        )

    return next(window for window in map(search.jump, count()) if not window or is_new(window))
