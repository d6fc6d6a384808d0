"""Masked PPO, from Stable-Baselines3."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from chunker.arrays import Floats, Ints
from chunker.navigator.policy_network import HIDDEN, PolicyNetwork
from chunker_agents.recipes import PpoSettings
from chunker_agents.snapshot import State
from chunker_envs.vector import Vector


class Ppo:
    def __init__(
        self,
        policy: PolicyNetwork,
        env: Vector,
        steps: int,
        seed: int,
        settings: PpoSettings,
        continues: bool = False,
    ) -> None:
        """Unless it `continues` from `policy`'s weights, it starts from its own."""
        self._policy, self._env, self._seed = policy, _StableBaselinesView(env), seed
        rollout = min(settings.rollout_steps, steps // settings.min_updates)
        steps_each = max(rollout // env.num_envs, settings.minibatches)
        steps_each -= steps_each % settings.minibatches
        self.steps = self._updated_at = 0

        def learning_rate(_: float) -> float:
            return settings.learning_rate * max(1 - self._updated_at / steps, 0)

        self._agent = MaskablePPO(
            "MlpPolicy",
            self._env,
            learning_rate=learning_rate,
            n_steps=steps_each,
            batch_size=steps_each * env.num_envs // settings.minibatches,
            n_epochs=settings.epochs,
            gamma=1.0,  # Episodes are short, and the price already says what waiting costs.
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy_bonus,
            policy_kwargs={
                "net_arch": list(HIDDEN),
                "optimizer_class": torch.optim.AdamW,
                # With a smaller epsilon, rounding noise would train actions that are never legal.
                "optimizer_kwargs": {"weight_decay": settings.weight_decay, "eps": 1e-5},
            },
            seed=seed,
            device="cpu",
        )
        self._agent.set_logger(Logger(None, []))  # The default one leaves a folder behind.
        if continues:
            for ours, theirs in self._layers():
                theirs.load_state_dict(ours.state_dict())

    def learn_until(self, steps: int, advance: Callable[[int], None]) -> float:
        agent, count, rewards = self._agent, self._env.num_envs, []

        def on_step(variables: dict[str, Any], _: object) -> bool:
            if variables["n_steps"] == 0:
                self._updated_at = self.steps
            self.steps += count
            rewards.append(variables["rewards"].mean())
            advance(count)
            return True

        agent.set_env(self._env, force_reset=True)
        agent.set_random_seed(self._seed + self.steps)
        agent.learn(steps - self.steps, callback=on_step)
        # Only the weights are kept: Stable-Baselines3's own files run code when they are loaded.
        for ours, theirs in self._layers():
            ours.load_state_dict(theirs.state_dict())
        return float(np.mean(rewards))

    def _layers(self) -> list[tuple[torch.nn.Module, torch.nn.Module]]:
        ours, theirs = self._policy, self._agent.policy
        return [(ours.body, theirs.mlp_extractor.policy_net), (ours.head, theirs.action_net)]

    def state_dict(self) -> State:
        networks = self._agent.policy
        optimiser = networks.optimizer.state_dict()
        return {"steps": self.steps, "networks": networks.state_dict(), "optimiser": optimiser}

    def load_state_dict(self, state: State) -> None:
        self.steps = state["steps"]
        self._agent.policy.load_state_dict(state["networks"])
        self._agent.policy.optimizer.load_state_dict(state["optimiser"])


class _StableBaselinesView(VecEnv):
    """Our vector environment behind Stable-Baselines3's own interface."""

    def __init__(self, env: Vector) -> None:
        self._env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Floats:
        observations, _ = self._env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        step = self._env.transition(self._actions)
        # An episode is cut short only when its worker dies, which leaves nothing to bootstrap from.
        ended = step.terminated | step.truncated
        return step.observations, step.rewards.astype(np.float32), ended, [{} for _ in ended]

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
