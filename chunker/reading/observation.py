"""What a learned policy sees of an episode."""

import math

import numpy as np

from chunker.arrays import Floats
from chunker.reading.actions import STRIDES
from chunker.reading.assessment import STATE_SIZE
from chunker.reading.episode import Episode

_MOVES = len(STRIDES) + 1
OBSERVATION_SIZE = 14 + _MOVES + STATE_SIZE
BOUND = 5.0


def observe(episode: Episode) -> Floats:
    """The price, the budget used, and the findings, which end with the value network's state."""
    if episode.situation.findings is None:
        episode.situation.findings = _findings(episode)
    observation = np.empty(OBSERVATION_SIZE, np.float32)
    observation[0] = min(_log(episode.price), BOUND)
    observation[1] = 3 * episode.paid_reads / episode.actions.budget - 1
    observation[2:] = episode.situation.findings
    return observation


def _findings(episode: Episode) -> Floats:
    assessment, latest = episode.assessment, episode.memory[-1]
    best_score, latest_scores = float(assessment.scores.max()), assessment.scores[-1]
    near_cuts = latest.near_cuts[latest_scores.argmax()] if latest.spans else (0, 0)

    gains = _gains(episode)
    unread = float(episode.unread.sum())
    summary = [
        4 * best_score - 2,
        _log(1 - best_score),
        4 * assessment.rival,
        _log(assessment.unfound),
        2 * assessment.holds_answer - 1,
        2 * latest_scores.max() - 1,
        *near_cuts,
        2 * episode.best_read.margin - 1,
        2 * unread,
        _log(unread),
        _log(assessment.unfound * max(gains) / (unread + 0.01)),
    ]
    findings = np.array([*summary, *map(_log, gains), *assessment.state.tolist()], np.float32)
    return findings.clip(-BOUND, BOUND)


def _gains(episode: Episode) -> list[float]:
    """The unread keyword probability that each move would reach."""
    gains = [0.0] * _MOVES
    reached = [(move, p) for move, target in enumerate(episode.targets) for p in target or ()]
    if reached:
        starts, ends = np.array([(piece.start, piece.end) for _, piece in reached]).T
        masses = episode.search.regions.mass(starts, ends, episode.unread)
        for (move, _), mass in zip(reached, masses.tolist(), strict=True):
            gains[move] += mass
    return gains


def _log(share: float) -> float:
    """Shares and prices matter by their order of magnitude. 0.02 is mapped to about 0."""
    return (math.log(share + 5e-4) + 4) / 1.5
