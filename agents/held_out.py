"""Judge a navigator on held-out questions, and choose when it gives no answer."""

from collections.abc import Sequence
from statistics import fmean

from chunker.effort import PRICES
from chunker.reading.episode import Episode
from chunker.reading.loop import BATCH, ReadingLoop
from chunker.reading.policies import Learned
from chunker_agents.value_training import Memory
from chunker_envs.tasks import Task

ABSTENTION_COST = 0.02

_THRESHOLDS = [percent / 100 for percent in range(36)]
_LUCKY_QUESTIONS = 2
"""The best of many thresholds gains about this many questions' worth of F1 by chance."""


class Outcomes:
    """The loop's own policy on each task, at the default effort."""

    def __init__(self, tasks: Sequence[Task], loop: ReadingLoop) -> None:
        policy = Learned(loop.navigator.policy, loop.navigator.settings.action_set)
        episodes = [task.episode(policy.actions, PRICES["balanced"]) for task in tasks]
        for first in range(0, len(episodes), BATCH):
            loop.run(episodes[first : first + BATCH], policy)
        self._ended: list[tuple[Task, Episode]] = list(zip(tasks, episodes, strict=True))

    @property
    def memories(self) -> list[Memory]:
        return [(task, episode.memory) for task, episode in self._ended]

    def f1(self, abstain_below: float | None) -> float:
        return fmean(task.final_f1(episode, abstain_below) for task, episode in self._ended)

    def figures(self, abstain_below: float | None) -> dict[str, float]:
        reads = fmean(len(episode.trail) for _, episode in self._ended)
        f1 = 100 * self.f1(abstain_below)
        return {"questions": len(self._ended), "f1": round(f1, 1), "reads": round(reads, 2)}

    def profit(self, abstain_below: float | None) -> float:
        """What the policy is trained for: F1, less the price of the reads."""
        return self.f1(abstain_below) - fmean(e.price * len(e.trail) for _, e in self._ended)

    def affordable_threshold(self) -> float:
        """The highest that, by itself, costs `ABSTENTION_COST` on the answerable tasks."""
        scored = [
            (t.final_f1(e), e.best[1]) for t, e in self._ended if t.example.answers and e.best
        ]

        def cost(threshold: float) -> float:
            return fmean(f1 * (score < threshold) for f1, score in scored)

        affordable = (t for t in _THRESHOLDS if scored and cost(t) <= ABSTENTION_COST)
        return max(affordable, default=0.0)

    def best_threshold(self) -> float:
        """The lowest with about the best F1, if the tasks show what declining can gain."""
        if all(task.example.answers for task, _ in self._ended):
            return self.affordable_threshold()
        good_enough = max(map(self.f1, _THRESHOLDS)) - _LUCKY_QUESTIONS / len(self._ended)
        return next(threshold for threshold in _THRESHOLDS if self.f1(threshold) >= good_enough)
