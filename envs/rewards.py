"""The rewards. Each object follows one episode, from just after its first read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from chunker.reading.episode import Episode
from chunker.text.index import window_rows
from chunker_envs.tasks import Task


@dataclass(frozen=True)
class Payment:
    """One step's reward. Its action's return is `gain + carry * (the next action's return)`."""

    reward: float
    gain: float
    carry: float = 1.0


class Reward(Protocol):
    def pay(self) -> Payment:
        """Called once after each step."""


class FinalF1:
    """Each read costs the price, the first one too, and the last step earns the answer's F1."""

    def __init__(self, task: Task, episode: Episode, abstain_below: float | None) -> None:
        self._task, self._episode, self._abstain_below = task, episode, abstain_below
        self._paid = 0.0

    def pay(self) -> Payment:
        due = self._due()
        reward, self._paid = due - self._paid, due
        return Payment(reward, gain=reward)

    def _due(self) -> float:
        return self._f1() * self._episode.done - self._episode.price * self._episode.paid_reads

    def _f1(self) -> float:
        return self._task.final_f1(self._episode, self._abstain_below)


class F1Gain(FinalF1):
    """Each step earns what it added to the F1, less the price.

    The total differs from `FinalF1`'s by what the first read earned, which no action can change.
    So the best policy is the same, and is learned from far less noise.
    """

    def __init__(self, task: Task, episode: Episode, abstain_below: float | None) -> None:
        super().__init__(task, episode, abstain_below)
        self._paid = self._due()

    def _due(self) -> float:
        return self._f1() - self._episode.price * self._episode.paid_reads


class PaperReward:
    """Hu and Yan's return, `R_c = q_c * r_c + (1 - q_c) * R_(c+1)`, for the move to chunk `c`.

    `r_c` is the encoder's probability of the labelled span, or 0 if the chunk does not hold it.
    A step's reward is `q_c * r_c` times the chance that no earlier move found the answer, so the
    plain sum of rewards is the first move's return.
    """

    def __init__(self, task: Task, episode: Episode, abstain_below: float | None) -> None:
        self._task, self._episode = task, episode
        self._reads = len(episode.trail)
        self._still_looking = 1.0

    def pay(self) -> Payment:
        if self._reads == len(self._episode.trail):
            return Payment(0.0, gain=0.0)
        self._reads = len(self._episode.trail)
        holds_answer = self._episode.assessment.holds_answer
        gain = holds_answer * self._label_probability()
        payment = Payment(self._still_looking * gain, gain, carry=1 - holds_answer)
        self._still_looking *= payment.carry
        return payment

    def _label_probability(self) -> float:
        read = self._episode.memory[-1]
        rows, logits = window_rows(read.window).tolist(), read.logits
        total = np.logaddexp.reduce(logits.starts, initial=logits.null_start)
        total += np.logaddexp.reduce(logits.ends, initial=logits.null_end)
        labelled = [
            logits.starts[rows.index(answer.start)] + logits.ends[rows.index(answer.end - 1)]
            for answer in self._task.answers_in(read.window)
        ]
        return float(np.exp(max(labelled, default=-np.inf) - total))


REWARDS: dict[str, Callable[[Task, Episode, float | None], Reward]] = {
    "f1": FinalF1,
    "f1-gain": F1Gain,
    "paper": PaperReward,
}
