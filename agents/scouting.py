"""Choose, ahead of training, the windows that a question's episodes may visit.

Exploring every stride from every window would take many times more encoder reads than the jumps do.
So each question gets its likely jumps and one random stride, and training masks the rest.
"""

import random
from collections.abc import Sequence

from chunker.keywords.search import Search
from chunker.progress import track
from chunker.reading.actions import MAX_READS, STRIDE_ORIGINS, strides_from
from chunker.reading.loop import ReadingLoop
from chunker.text.index import Window
from chunker_envs.tasks import Task, read_for_tasks

_QUESTIONS_AT_ONCE = 8
_MIN_REGIONS, _MIN_DIGESTS = 3, 2
_NEGLIGIBLE_MASS = 0.06
_SHARE_AT_FULL_DEPTH = 0.06


def read_ahead(tasks: Sequence[Task], loop: ReadingLoop, as_menus: bool) -> None:
    rng = random.Random(0)
    for first in track(range(0, len(tasks), _QUESTIONS_AT_ONCE), "Reading"):
        batch = tasks[first : first + _QUESTIONS_AT_ONCE]
        wanted = [(task, window) for task in batch for window in scout(task.search, rng)]
        read_for_tasks(wanted, loop)
    if as_menus:
        for task in tasks:
            task.menu = frozenset(task.reads)


def scout(search: Search, rng: random.Random) -> list[Window]:
    """Windows in a plausible reading order. No label is used, so the choice gives nothing away."""
    regions, unread = search.regions, search.probabilities.copy()
    enough = 0.0 if rng.random() < _SHARE_AT_FULL_DEPTH else _NEGLIGIBLE_MASS
    least = _MIN_DIGESTS if search.longest_digest else _MIN_REGIONS
    jumps = []
    for rank in range(MAX_READS):
        if (window := search.jump(rank)) is None or (rank >= least and unread.sum() < enough):
            break
        jumps.append(window)
        for piece in window:
            regions.mark_read(piece, unread)

    path, origin = list(jumps), rng.choice(jumps[:STRIDE_ORIGINS])
    path.insert(path.index(origin) + 1, rng.choice(strides_from(search, origin)))
    plain = [(piece,) for piece in map(search.region, range(_MIN_DIGESTS)) if piece]
    return list(dict.fromkeys([*path, *plain]))
