"""REINFORCE, as the paper trains its strides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.distributions import Categorical

from chunker.arrays import Bools, Floats
from chunker.navigator.policy_network import PolicyNetwork
from chunker_agents.recipes import ReinforceSettings
from chunker_agents.snapshot import State
from chunker_envs.vector import Vector


@dataclass(frozen=True)
class Move:
    observation: Floats
    mask: Bools
    action: int
    gain: float
    carry: float


def returns(moves: Sequence[Move]) -> list[float]:
    """Each move's return, `gain + carry * (the next move's return)`, in the moves' own order."""
    backwards = [0.0]
    for move in reversed(moves):
        backwards.append(move.gain + move.carry * backwards[-1])
    return backwards[:0:-1]


def choices(policy: PolicyNetwork, observations: Tensor | Floats, masks: Bools) -> Categorical:
    device = policy.head.weight.device
    (logits,) = policy(torch.as_tensor(observations, device=device))
    return Categorical(
        logits=logits.masked_fill(~torch.as_tensor(masks, device=device), -torch.inf)
    )


def objectives(
    policy: PolicyNetwork,
    observations: Tensor | Floats,
    moves: Sequence[Move],
    advantages: Sequence[float] | Floats,
    entropy_bonus: float,
) -> Tensor:
    """For each move, what gradient ascent should raise."""
    odds = choices(policy, observations, np.stack([move.mask for move in moves]))
    taken = odds.log_prob(torch.tensor([move.action for move in moves], device=odds.logits.device))
    objective: Tensor = taken * taken.new_tensor(advantages) + entropy_bonus * odds.entropy()
    return objective


class Reinforce:
    def __init__(
        self,
        policy: PolicyNetwork,
        env: Vector,
        steps: int,
        seed: int,
        settings: ReinforceSettings,
    ) -> None:
        self._policy, self._env, self._settings = policy, env, settings
        self._total, self._seed = steps, seed
        self._optimiser = torch.optim.Adam(policy.parameters())
        self.steps = 0

    def learn_until(self, steps: int, advance: Callable[[int], None]) -> float:
        env, rewards = self._env, []
        torch.manual_seed(self._seed + self.steps)
        observations, info = env.reset(seed=self._seed + self.steps)
        masks = info["action_mask"]
        running: list[list[Move]] = [[] for _ in range(env.num_envs)]
        finished: list[list[Move]] = []

        while self.steps < steps:
            with torch.no_grad():
                actions = choices(self._policy, observations, masks).sample().numpy()
            step = env.transition(actions)
            for number, (moves, info) in enumerate(zip(running, step.infos, strict=True)):
                if not step.truncated[number]:  # Or else its worker died, and it teaches nothing.
                    paid = info.get("final_info", info)
                    move = observations[number], masks[number], int(actions[number])
                    moves.append(Move(*move, paid["gain"], paid["carry"]))
                if step.terminated[number]:
                    finished.append(moves)
                if step.terminated[number] or step.truncated[number]:
                    running[number] = []
            observations, masks = step.observations, step.masks
            rewards.append(step.rewards.mean())

            is_last = self.steps + env.num_envs >= steps
            if finished and (is_last or len(finished) >= self._settings.episodes_per_update):
                self._update(finished)
                finished = []
            self.steps += env.num_envs
            advance(env.num_envs)
        return float(np.mean(rewards))

    def state_dict(self) -> State:
        return {"steps": self.steps, "optimiser": self._optimiser.state_dict()}

    def load_state_dict(self, state: State) -> None:
        self.steps = state["steps"]
        self._optimiser.load_state_dict(state["optimiser"])

    def _update(self, episodes: list[list[Move]]) -> None:
        moves = [move for episode in episodes for move in episode]
        earned = np.array([value for episode in episodes for value in returns(episode)])
        seen, bonus = np.stack([move.observation for move in moves]), self._settings.entropy_bonus
        # The paper has no baseline. The batch's mean return is one, and only lessens the noise.
        objective = objectives(self._policy, seen, moves, earned - earned.mean(), bonus)
        rate = self._settings.learning_rate * (1 - self.steps / self._total)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        torch.autograd.backward(-objective.mean())
        self._optimiser.step()
