"""The Gymnasium environments."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from chunker.arrays import Bools, Floats
from chunker.errors import InputError
from chunker.reading.actions import MAX_READS, ActionSet, Skim, Strides
from chunker.reading.episode import Episode
from chunker.reading.observation import BOUND, OBSERVATION_SIZE, observe
from chunker_envs.rewards import REWARDS, Reward
from chunker_envs.tasks import Task, TaskSet

Data = str | os.PathLike[str] | TaskSet
Info = dict[str, Any]

PRICE_RANGE = (0.001, 0.08)


def draw_price(rng: np.random.Generator) -> float:
    low, high = PRICE_RANGE
    return float(low * (high / low) ** rng.random())


@dataclass
class Trial:
    """An episode on a labelled question, with its reward."""

    task: Task
    episode: Episode
    reward_name: str
    abstain_below: float | None

    def act(self, action: int) -> None:
        _ = self._reward  # A reward starts from the state before the first action.
        self.episode.act(action)

    def outcome(self) -> tuple[float, Info]:
        """The reward and `info` of the step just taken. Call it once."""
        payment = self._reward.pay()
        info = {"gain": payment.gain, "carry": payment.carry}
        if self.episode.done:
            info["f1"] = self.task.final_f1(self.episode, self.abstain_below)
            info["reads"] = len(self.episode.trail)
        return payment.reward, info

    @cached_property
    def _reward(self) -> Reward:
        return REWARDS[self.reward_name](self.task, self.episode, self.abstain_below)


class ChunkingEnv(gymnasium.Env[Floats, np.int64]):
    """One episode reads for one question, drawn at random from `data`.

    ## Arguments
    - `data`: a data file of any layout, or a `TaskSet`.
    - `model`: as for `Reader.load`. Its networks stay frozen, and its reads are cached.
    - `reward`: `"f1"`, `"f1-gain"` or `"paper"` (see `rewards.py`).
    - `price`: what a read costs, in F1 from 0 to 1. None draws one for each episode, log-uniformly
      from 0.001 to 0.08.

    ## Observation
    36 numbers from -5 to 5: the price, the budget used, the value network's state and its verdict
    so far, and the unread keyword probability that each move would reach.

    ## Starting and ending
    `reset` does the first read; `options={"example": n}` picks the question. An episode is
    `terminated` by `stop` or by spending its budget of reads. It is never truncated.

    ## Info
    `action_mask`; after a step, `gain` and `carry` (see `Payment`); at the end, `f1` and `reads`.
    """

    def __init__(
        self, data: Data, model: str | None, actions: ActionSet, reward: str, price: float | None
    ) -> None:
        if reward not in REWARDS:
            raise InputError(f"reward is one of {', '.join(REWARDS)}, not {reward!r}")
        if actions.budget < 2:
            raise InputError("an episode needs a budget of 2 reads or more to have a decision")
        self.tasks = data if isinstance(data, TaskSet) else TaskSet.load(Path(data), model)
        self.observation_space = spaces.Box(-BOUND, BOUND, (OBSERVATION_SIZE,), np.float32)
        self.action_space = spaces.Discrete(len(actions.names))
        self._actions, self._reward, self._price = actions, reward, price

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.trial = self.draw(self.np_random, (options or {}).get("example"))
        self.tasks.loop.advance([self.trial.episode])
        return observe(self.trial.episode), {"action_mask": self.action_masks()}

    def step(self, action: int | np.int64) -> tuple[Floats, float, bool, bool, Info]:
        episode = self.trial.episode
        self.trial.act(int(action))
        self.tasks.loop.advance([episode])
        reward, info = self.trial.outcome()
        return observe(episode), reward, episode.done, False, {**info, "action_mask": episode.mask}

    def action_masks(self) -> Bools:
        """The legal actions, under the name that `MaskablePPO` looks for."""
        return self.trial.episode.mask

    def draw(self, rng: np.random.Generator, example: int | None = None) -> Trial:
        """A new trial, waiting for its first read."""
        task = self.tasks[int(rng.integers(len(self.tasks))) if example is None else example]
        drawn_price = draw_price(rng)
        episode = task.episode(self._actions, drawn_price if self._price is None else self._price)
        episode.situations = self.tasks.situations
        return Trial(task, episode, self._reward, self.tasks.loop.navigator.settings.abstain_below)


class StrideChunkingEnv(ChunkingEnv):
    """The paper's task: from token 0, a fixed number of `reads`, and the paper's reward.

    ## Actions
    0 to 4 move the window's start by -16, 16, 32, 48 or 64 tokens. Moves clamp to the document and
    may reread, so none is ever masked. The rest is as in `ChunkingEnv`.
    """

    def __init__(
        self, data: Data, model: str | None = None, reward: str = "paper", reads: int = 6
    ) -> None:
        super().__init__(data, model, Strides(reads), reward, price=0.0)


class SkimChunkingEnv(ChunkingEnv):
    """From the keywords' best window, at most `reads` reads, for the final F1 less their price.

    ## Actions
    0 to 4 are the strides of `StrideChunkingEnv`, 5 jumps to the keywords' next window, and 6
    stops. Rereads are masked, and stopping never is. A masked action reads nothing, and costs the
    price and one read of the budget. The rest is as in `ChunkingEnv`.
    """

    def __init__(
        self,
        data: Data,
        model: str | None = None,
        reward: str = "f1",
        reads: int = MAX_READS,
        price: float | None = None,
    ) -> None:
        super().__init__(data, model, Skim(reads), reward, price)
