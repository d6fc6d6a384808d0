"""Many episodes at once, with one batch of reads a step."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from chunker.arrays import Array, Bools, Floats, Ints
from chunker.reading.observation import observe
from envs.chunking import ChunkingEnv, Info, SkimChunkingEnv, StrideChunkingEnv


class ChunkingVectorEnv(VectorEnv[Floats, Ints, Array]):
    """`num_envs` episodes of `env`. One that ends is replaced in the same step.

    Its last observation and info are then under `final_obs` and `final_info`, as in Gymnasium's own
    vector environments.
    """

    def __init__(self, env: ChunkingEnv, num_envs: int) -> None:
        self.env, self.num_envs = env, num_envs
        self.metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.single_observation_space = env.observation_space
        self.single_action_space = env.action_space
        self.observation_space = batch_space(env.observation_space, num_envs)
        self.action_space = batch_space(env.action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self.trials = [self.env.draw(self.np_random) for _ in range(self.num_envs)]
        self.env.tasks.loop.advance([trial.episode for trial in self.trials])
        return self._observations(), {"action_mask": self.action_masks()}

    def step(self, actions: Ints) -> tuple[Floats, Floats, Bools, Bools, Info]:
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

        rewards = np.zeros(self.num_envs)
        infos: Info = {"action_mask": self.action_masks()}
        for number, trial in enumerate(stepped):
            rewards[number], info = trial.outcome()
            if ending[number]:
                info = {"final_obs": observe(trial.episode), "final_info": info}
            infos = self._add_info(infos, info, number)
        return self._observations(), rewards, ending, np.zeros_like(ending), infos

    def action_masks(self) -> Bools:
        return np.stack([trial.episode.mask for trial in self.trials])

    def _observations(self) -> Floats:
        return np.stack([observe(trial.episode) for trial in self.trials])


def stride_vector(num_envs: int, **arguments: Any) -> ChunkingVectorEnv:
    return ChunkingVectorEnv(StrideChunkingEnv(**arguments), num_envs)


def skim_vector(num_envs: int, **arguments: Any) -> ChunkingVectorEnv:
    return ChunkingVectorEnv(SkimChunkingEnv(**arguments), num_envs)
