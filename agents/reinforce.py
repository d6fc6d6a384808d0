"""REINFORCE, as the paper trains its strides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.distributions import Categorical

from chunker.arrays import Bools, Floats
from chunker.navigator.policy_network import PolicyNetwork
from chunker.progress import track
from envs.vector import ChunkingVectorEnv


@dataclass(frozen=True)
class ReinforceSettings:
    learning_rate: float = 3e-3
    """At the start. It falls linearly to 0."""
    episodes_per_update: int = 64
    entropy_bonus: float = 0.002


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


def train_reinforce(
    policy: PolicyNetwork,
    env: ChunkingVectorEnv,
    steps: int,
    seed: int,
    settings: ReinforceSettings = ReinforceSettings(),
) -> None:
    torch.manual_seed(seed)
    optimiser = torch.optim.Adam(policy.parameters())
    observations, info = env.reset(seed=seed)
    running: list[list[Move]] = [[] for _ in range(env.num_envs)]
    finished: list[list[Move]] = []

    for step in track(range(0, steps, env.num_envs), "Training the policy"):
        masks = info["action_mask"]
        with torch.no_grad():
            actions = _choices(policy, observations, masks).sample().numpy()
        following, _, ended, _, info = env.step(actions)
        for number, moves in enumerate(running):
            source = info["final_info"] if ended[number] else info
            gain, carry = source["gain"][number], source["carry"][number]
            moves.append(Move(observations[number], masks[number], actions[number], gain, carry))
            if ended[number]:
                finished.append(moves)
                running[number] = []
        observations = following

        if len(finished) >= settings.episodes_per_update or step + env.num_envs >= steps:
            optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - step / steps)
            _update(policy, optimiser, finished, settings.entropy_bonus)
            finished = []


def _update(
    policy: PolicyNetwork,
    optimiser: torch.optim.Optimizer,
    episodes: list[list[Move]],
    entropy_bonus: float,
) -> None:
    if not (moves := [move for episode in episodes for move in episode]):
        return
    earned = torch.tensor([value for episode in episodes for value in returns(episode)])
    choices = _choices(
        policy, np.stack([m.observation for m in moves]), np.stack([m.mask for m in moves])
    )
    log_probabilities = choices.log_prob(torch.tensor([move.action for move in moves]))
    # The paper has no baseline. The batch's mean return is one, and only lessens the noise.
    objective = log_probabilities * (earned - earned.mean()) + entropy_bonus * choices.entropy()
    optimiser.zero_grad()
    (-objective.mean()).backward()
    optimiser.step()


def _choices(policy: PolicyNetwork, observations: Floats, masks: Bools) -> Categorical:
    (logits,) = policy(torch.from_numpy(observations))
    return Categorical(logits=logits.masked_fill(~torch.from_numpy(masks), -torch.inf))
