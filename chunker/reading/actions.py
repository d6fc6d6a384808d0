"""The action sets: where an episode starts, and where each action leads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from chunker.keywords.regions import GRID
from chunker.keywords.search import Search
from chunker.text.index import Piece, Window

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
        return [(search.regions.shifted(latest[-1], stride),) for stride in STRIDES]


@dataclass(frozen=True)
class Skim:
    """From the best keyword region: the same strides, `jump` and `stop`. It never rereads."""

    budget: int = MAX_READS
    stride_origins: int | None = None
    """If set, strides are masked except from this many of the best keyword regions."""
    names = (*_STRIDE_NAMES, JUMP, STOP)

    def opening(self, search: Search) -> Sequence[Window]:
        return [window for window in [next_region(search, ())] if window]

    def targets(
        self, search: Search, latest: Window, read: Collection[Window]
    ) -> list[Window | None]:
        origins = self.stride_origins
        may_stride = origins is None or latest[-1] in map(search.region, range(origins))
        strides = Strides().targets(search, latest, read) if may_stride else [None] * len(STRIDES)
        return [*(None if w in read else w for w in strides), next_region(search, read), None]


STRIDE_ORIGINS = 2
"""Training can afford to practise strides from only so many regions. Where a policy has not
practised them it overrates them, so a trained one is kept to the same regions."""

LEARNABLE: dict[str, Skim | Strides] = {
    "skim": Skim(stride_origins=STRIDE_ORIGINS),
    "strides": Strides(),
}


def next_region(search: Search, read: Collection[Window]) -> Window | None:
    """The best keyword region that is not, within one grid step, a window already read."""

    def is_new(region: Piece) -> bool:
        return all(
            piece.document != region.document or abs(piece.start - region.start) > GRID
            for window in read
            for piece in window
        )

    regions = map(search.region, count())
    best = next(region for region in regions if region is None or is_new(region))
    return None if best is None else (best,)
