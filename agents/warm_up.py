"""The windows that a question is read on before there are episodes."""

import numpy as np

from chunker.reading.hops import JOINED_CANDIDATES, join
from chunker.text.index import Window
from chunker_agents.recipes import JointRecipe
from chunker_envs.tasks import Task

_FLOOR = 0.02
"""Added to keyword probabilities when they are drawn from, so that anything may be."""


def fixed_windows(task: Task, recipe: JointRecipe, rng: np.random.Generator) -> list[Window]:
    """Of the windows a fixed stride apart, one with the answer or evidence, and a few without."""
    tiles: list[Window] = [(piece,) for piece in task.search.regions.tiles(recipe.warm_up_stride)]
    hits = [window for window in tiles if task.answers_in(window)]
    if recipe.heads.evidence and task.evidence:
        wanted = task.search.index.sentence(rng.choice(sorted(task.evidence)))
        hits = [window for window in tiles if window[0].holds(wanted)]
    misses = [window for window in tiles if not task.touches_answer(window)]
    count = int(recipe.warm_up_misses + rng.random()) + (not hits)
    # An alias occurs in many places, and the keywords say which are likely to be meant.
    windows = [*_draw(task, hits, 1, rng), *_draw(task, misses, count, rng)]
    if recipe.heads.evidence and (joined := _joined(task, rng)):
        windows.append(joined)
    return list(dict.fromkeys(windows))


def _joined(task: Task, rng: np.random.Generator) -> Window:
    """As an episode's last read should be: the evidence, among sentences that only look like it."""
    odds = np.sqrt(task.search.probabilities) + _FLOOR / len(task.search.probabilities)
    others = rng.choice(len(odds), min(JOINED_CANDIDATES, len(odds)), False, odds / odds.sum())
    sentences = [*sorted(task.evidence), *others.tolist()]
    return join(task.search.index, sentences, task.search.regions.length)


def _draw(task: Task, windows: list[Window], count: int, rng: np.random.Generator) -> list[Window]:
    if not windows:
        return []
    starts, ends = np.array([(piece.start, piece.end) for (piece,) in windows]).T
    odds = task.search.regions.mass(starts, ends, task.search.probabilities)
    odds = odds.clip(0) + _FLOOR / len(windows)
    count = min(count, len(windows))
    return [windows[n] for n in rng.choice(len(windows), count, False, odds / odds.sum())]
