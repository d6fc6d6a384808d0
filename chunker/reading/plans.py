"""Action sets with no decision in them: every window is chosen before the first read."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from chunker.errors import InputError
from chunker.keywords.regions import GRID, Regions
from chunker.keywords.search import Search
from chunker.reading.actions import STOP, Skim, Strides
from chunker.text.index import Piece, Window


class Plan:
    names = (STOP,)
    budget = 1

    def opening(self, search: Search) -> Sequence[Window]:
        raise NotImplementedError

    def targets(
        self, search: Search, latest: Window, read: Collection[Window]
    ) -> list[Window | None]:
        return [None]


@dataclass(frozen=True)
class Sweep(Plan):
    """Every window, `step` tokens apart. By default, they overlap by a third of a region.

    They are then as long as the longest digest, so that less is read twice. Any two digests and the
    best region come first, so the likeliest answer is never cut in two.
    """

    step: int | None = None

    def opening(self, search: Search) -> Sequence[Window]:
        regions, step = search.regions, self.step
        if step is None:
            extra = max(search.longest_digest - regions.length, 0) // GRID * GRID
            step = max(2 * regions.length // 3 // GRID, 1) * GRID + extra
            regions = Regions(search.index, search.probabilities, regions.length + extra)
        check_step(step, regions.length)
        tiles = [(piece,) for piece in regions.tiles(step)]
        best = [search.jump(rank) for rank in range(2 if search.longest_digest else 0)]
        best += [(region,) for region in [search.region(0)] if region]
        return list(dict.fromkeys(filter(None, [*best, *tiles])))


@dataclass(frozen=True)
class FixedStride(Plan):
    """The paper's baseline: from token 0, up to `reads` windows, `step` tokens apart."""

    step: int
    reads: int

    def opening(self, search: Search) -> Sequence[Window]:
        check_step(self.step, search.regions.length)
        ((first,),) = Strides().opening(search)
        pieces = (search.regions.shifted(first, n * self.step) for n in range(self.reads))
        return [(piece,) for piece in dict.fromkeys(pieces)]


@dataclass(frozen=True)
class RandomWindows(Plan):
    """`reads` of the windows that lie side by side, drawn by the seed and the question."""

    reads: int
    seed: int = 0

    def opening(self, search: Search) -> Sequence[Window]:
        tiles = sorted(search.regions.tiles(search.regions.length))
        random.Random(f"{self.seed} {search.question.text}").shuffle(tiles)
        return [(piece,) for piece in tiles[: self.reads]]


@dataclass(frozen=True)
class Centred(Plan):
    """The one window that has `answer` in its middle. Without one, the keywords' best."""

    answer: Piece | None

    def opening(self, search: Search) -> Sequence[Window]:
        if self.answer is None:
            return Skim().opening(search)
        document, start, end = self.answer
        offset = (start + end - search.regions.length) / 2 - search.index.bounds[document]
        return [(search.regions.piece(document, round(offset / GRID) * GRID),)]


def check_step(step: int, window: int) -> None:
    if not 0 < step <= window:
        raise InputError(f"a step of {step} tokens does not fit a window of {window}")
