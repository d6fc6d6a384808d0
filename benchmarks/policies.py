"""The learned policy beside baselines that have the same keyword scores and value network."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.common import Row, Setup, paired_gap, percent
from chunker.arrays import Floats
from chunker.effort import PRICES, Effort
from chunker.reading.actions import MAX_READS, START, STOP, STRIDES, Skim
from chunker.reading.policies import Learned, Policy, Threshold, top_k
from chunker_envs.tasks import Task

_EFFORTS: tuple[Effort, ...] = ("fast", "balanced", "thorough")
_THRESHOLD_CAPS = (3, 5, 8, MAX_READS)


@dataclass(frozen=True)
class Run:
    f1: Floats
    reads: float
    actions: Counter[str]


class Arena:
    def __init__(self, setup: Setup) -> None:
        self.reader = setup.cached_reader()
        self.tasks = [Task.of(example, self.reader.loop) for example in setup.examples]

    def run(self, policy: Policy, price: float = 0.0) -> Run:
        episodes = [task.episode(policy.actions, price) for task in self.tasks]
        for first in range(0, len(episodes), 50):
            self.reader.loop.run(episodes[first : first + 50], policy)
        actions = Counter(visit.action for episode in episodes for visit in episode.trail)
        reads = actions.total() / len(episodes)
        del actions[START]
        actions[STOP] = sum(len(episode.trail) < policy.actions.budget for episode in episodes)
        return Run(np.array(list(map(Task.final_f1, self.tasks, episodes))), reads, actions)

    def curve(self, policies: Iterable[Policy], up_to: float) -> list[Run]:
        """Runs of ever more diligent policies, until one reads `up_to` windows on average."""
        runs = []
        for policy in policies:
            runs.append(self.run(policy))
            if runs[-1].reads >= up_to:
                break
        return runs


def at_reads(curve: Sequence[Run], reads: float) -> Floats:
    """Each question's F1 under the mix of two neighbouring runs that has this mean of reads."""
    costs = [run.reads for run in curve]
    shares = [np.interp(reads, costs, one_run) for one_run in np.eye(len(curve))]
    return np.array(shares) @ np.stack([run.f1 for run in curve])


def policies(setup: Setup) -> Iterator[Row]:
    """F1 at equal mean reads. The threshold's cap on reads is tuned on these very questions."""
    arena = Arena(setup)
    learned = {effort: arena.run(arena.reader.policy, PRICES[effort]) for effort in _EFFORTS}
    most = max(run.reads for run in learned.values())
    top = arena.curve(map(top_k, range(1, MAX_READS + 1)), most)
    confidences = [0.0, *np.arange(0.2, 1.01, 0.05).tolist()]
    thresholds = [
        arena.curve((Threshold(c, k) for c in confidences), most) for k in _THRESHOLD_CAPS
    ]
    for effort, run in learned.items():
        fixed = at_reads(top, run.reads)
        tuned = max((at_reads(curve, run.reads) for curve in thresholds), key=np.sum)
        yield {
            "effort": effort,
            "reads": round(run.reads, 2),
            "learned": percent(run.f1),
            "top-k": percent(fixed),
            "threshold": percent(tuned),
            "gap to top-k": paired_gap(run.f1, fixed),
            "gap to threshold": paired_gap(run.f1, tuned),
        }


def actions(setup: Setup) -> Iterator[Row]:
    """Each action's share of the decisions, and the same policy with its strides masked."""
    arena = Arena(setup)
    navigator = arena.reader.loop.navigator

    def never_stride(observations: Floats) -> list[Floats]:
        """It must still observe what strides would reach, as it did in training."""
        (logits,) = navigator.policy(observations=observations)
        logits[:, : len(STRIDES)] = -1e9
        return [logits]

    no_strides = Learned(never_stride, navigator.settings.action_set)
    for effort in _EFFORTS:
        run, without = (arena.run(p, PRICES[effort]) for p in (arena.reader.policy, no_strides))
        shares = {name: percent(run.actions[name] / run.actions.total()) for name in Skim.names}
        yield {
            "effort": effort,
            **shares,
            "F1 from strides": paired_gap(run.f1, without.f1),
            "reads from strides": round(run.reads - without.reads, 2),
        }
