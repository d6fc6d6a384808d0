"""Masked PPO, from Stable-Baselines3."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from chunker.arrays import Floats, Ints
from chunker.navigator.policy_network import HIDDEN, PolicyNetwork
from chunker.progress import progress_bar
from envs.vector import ChunkingVectorEnv


@dataclass(frozen=True)
class PPOSettings:
    learning_rate: float = 2e-3
    """At the start. It falls linearly to 0."""
    rollout_steps: int = 4096
    """Environment steps between updates. A short run takes fewer, to have `min_updates`."""
    min_updates: int = 16
    minibatches: int = 8
    epochs: int = 4
    gae_lambda: float = 0.8
    entropy_bonus: float = 0.01
    weight_decay: float = 0.1
    """Episodes repeat a few thousand questions, which the networks would otherwise memorise."""


def train_ppo(
    policy: PolicyNetwork,
    env: ChunkingVectorEnv,
    steps: int,
    seed: int,
    settings: PPOSettings = PPOSettings(),
) -> None:
    rollout = min(settings.rollout_steps, steps // settings.min_updates)
    steps_each = max(rollout // env.num_envs, settings.minibatches)
    steps_each -= steps_each % settings.minibatches
    agent = MaskablePPO(
        "MlpPolicy",
        _StableBaselinesView(env),
        learning_rate=LinearSchedule(settings.learning_rate, 0.0, end_fraction=1.0),
        n_steps=steps_each,
        batch_size=steps_each * env.num_envs // settings.minibatches,
        n_epochs=settings.epochs,
        gamma=1.0,  # Episodes are short, and the price already says what waiting costs.
        gae_lambda=settings.gae_lambda,
        ent_coef=settings.entropy_bonus,
        policy_kwargs={
            "net_arch": list(HIDDEN),
            "optimizer_class": torch.optim.AdamW,
            "optimizer_kwargs": {"weight_decay": settings.weight_decay},
        },
        seed=seed,
        device="cpu",
    )
    agent.set_logger(Logger(None, []))  # The default one leaves a folder behind.
    with progress_bar("Training the policy", steps) as advance:

        def on_step(*_: object) -> bool:
            advance(env.num_envs)
            return True

        agent.learn(steps, callback=on_step)
    # Only the weights are kept: Stable-Baselines3's own files run code when they are loaded.
    policy.body.load_state_dict(agent.policy.mlp_extractor.policy_net.state_dict())
    policy.head.load_state_dict(agent.policy.action_net.state_dict())


class _StableBaselinesView(VecEnv):
    """Our vector environment behind Stable-Baselines3's own interface."""

    def __init__(self, env: ChunkingVectorEnv) -> None:
        self._env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Floats:
        observations, _ = self._env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, _, _ = self._env.step(self._actions)
        # Nothing is ever truncated, so no last observation is needed to bootstrap from.
        return observations, rewards.astype(np.float32), ended, [{} for _ in ended]

    def close(self) -> None:
        self._env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self._env, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        rows = getattr(self._env, method_name)(*args, **kwargs)
        return [rows[number] for number in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
