"""Many episodes at once, with one batch of reads a step."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from chunker.arrays import Array, Bools, Floats, Ints
from chunker.reading.loop import ReadingLoop
from chunker.reading.observation import observe
from chunker_envs.environments import ChunkingEnv, Info, SkimChunkingEnv, StrideChunkingEnv
from chunker_envs.tasks import Task, TaskSet


class Transition(NamedTuple):
    """One step of every episode, before its infos are merged into Gymnasium's form."""

    observations: Floats
    masks: Bools
    rewards: Floats
    terminated: Bools
    truncated: Bools
    infos: list[Info]

    @classmethod
    def at_start(cls, observations: Floats, info: Info) -> "Transition":
        count = len(observations)
        never = np.zeros(count, bool)
        return cls(observations, info["action_mask"], np.zeros(count), never, never, [{}] * count)

    @classmethod
    def joined(cls, parts: Sequence["Transition"]) -> "Transition":
        arrays: Any = map(np.concatenate, zip(*(part[:-1] for part in parts), strict=True))
        return cls._make([*arrays, [info for part in parts for info in part.infos]])


class Vector(VectorEnv[Floats, Ints, Array]):
    """An episode that ends is replaced in the same step.

    Its last observation and info are then under `final_obs` and `final_info`, as in Gymnasium's own
    vector environments.
    """

    def __init__(self, num_envs: int, observations: Space[Any], actions: Space[Any]) -> None:
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space, self.single_action_space = observations, actions
        self.observation_space = batch_space(observations, num_envs)
        self.action_space = batch_space(actions, num_envs)

    def transition(self, actions: Ints) -> Transition:
        raise NotImplementedError

    def action_masks(self) -> Bools:
        raise NotImplementedError

    def step(self, actions: Ints) -> tuple[Floats, Floats, Bools, Bools, Info]:
        observations, masks, rewards, terminated, truncated, each = self.transition(actions)
        infos: Info = {"action_mask": masks}
        for number, info in enumerate(each):
            infos = self._add_info(infos, info, number)
        return observations, rewards, terminated, truncated, infos


class ChunkingVectorEnv(Vector):
    """`num_envs` episodes of `env`."""

    def __init__(self, env: ChunkingEnv, num_envs: int) -> None:
        super().__init__(num_envs, env.observation_space, env.action_space)
        self.env = env

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.trials = [self.env.draw(self.np_random) for _ in range(self.num_envs)]
        self.env.tasks.loop.advance([trial.episode for trial in self.trials])
        return self._observations(), {"action_mask": self.action_masks()}

    def transition(self, actions: Ints) -> Transition:
        stepped = self.trials
        for trial, action in zip(stepped, actions.tolist(), strict=True):
            trial.act(action)
        ending = np.array([trial.episode.is_ending for trial in stepped])
        # Successors start now, so that their first reads join this step's batch.
        self.trials = [
            self.env.draw(self.np_random) if ends else trial
            for trial, ends in zip(stepped, ending, strict=True)
        ]
        self.env.tasks.loop.advance(list(dict.fromkeys(t.episode for t in stepped + self.trials)))

        rewards, infos = np.zeros(self.num_envs), []
        for number, trial in enumerate(stepped):
            rewards[number], info = trial.outcome()
            final = (
                {"final_obs": observe(trial.episode), "final_info": info}
                if ending[number]
                else None
            )
            infos.append(final or info)
        never = np.zeros_like(ending)
        return Transition(self._observations(), self.action_masks(), rewards, ending, never, infos)

    def action_masks(self) -> Bools:
        return np.stack([trial.episode.mask for trial in self.trials])

    def _observations(self) -> Floats:
        return np.stack([observe(trial.episode) for trial in self.trials])


def training_vector(
    tasks: Sequence[Task], loop: ReadingLoop, reward: str, episodes: int
) -> ChunkingVectorEnv:
    """For the action set of the loop's navigator."""
    settings = loop.navigator.settings
    price = None if settings.actions == "skim" else 0.0
    env = ChunkingEnv(TaskSet.fixed(tasks, loop), None, settings.action_set, reward, price)
    return ChunkingVectorEnv(env, episodes)


def stride_vector(num_envs: int, **arguments: Any) -> ChunkingVectorEnv:
    return ChunkingVectorEnv(StrideChunkingEnv(**arguments), num_envs)


def skim_vector(num_envs: int, **arguments: Any) -> ChunkingVectorEnv:
    return ChunkingVectorEnv(SkimChunkingEnv(**arguments), num_envs)
