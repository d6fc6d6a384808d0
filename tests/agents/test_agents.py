from statistics import fmean

import pytest
import torch

from chunker.navigator.policy_network import PolicyNetwork
from chunker.reading.observation import OBSERVATION_SIZE
from chunker.reading.policies import Learned
from chunker.torch_runtime import torch_network
from chunker_agents.ppo import Ppo
from chunker_agents.recipes import PpoSettings, ReinforceSettings
from chunker_agents.reinforce import Move, Reinforce, returns
from chunker_envs.environments import SkimChunkingEnv, StrideChunkingEnv
from chunker_envs.tasks import TaskSet
from chunker_envs.vector import ChunkingVectorEnv
from tests.toys import haystack, needle_loop


def test_each_return_is_paired_with_its_own_action():
    # (q, r) for three chunks. From the last: 0.9 * 0.5, then 0.2 * 1 + 0.8 * 0.45, then 0.5 * 0.56.
    moves = [Move(None, None, 0, q * r, 1 - q) for q, r in [(0.5, 0.0), (0.2, 1.0), (0.9, 0.5)]]
    assert returns(moves) == pytest.approx([0.28, 0.56, 0.45])


def greedy_return(policy, env):
    totals = []
    for example in range(len(env.tasks)):
        env.reset(options={"example": example})
        episode, total = env.trial.episode, 0
        chooser = Learned(torch_network(policy), episode.actions)
        while not episode.done:
            total += env.step(chooser.choose([episode])[0])[1]
        totals.append(total)
    return fmean(totals)


def far_needles(loop):
    """Only long strides reach them. Always moving 64 earns 0.8."""
    return StrideChunkingEnv(TaskSet([haystack(n) for n in (205, 215, 225)], loop), reads=4), 0.79


def scattered_needles(loop):
    """Reading on until the needle is found earns 0.75, and no fixed number of reads earns 0.61."""
    tasks = TaskSet([haystack(n) for n in (60, 120, 180, 250)], loop)
    return SkimChunkingEnv(tasks, price=0.1), 0.74


@pytest.mark.parametrize("toy", [far_needles, scattered_needles])
@pytest.mark.parametrize(
    ("agent", "settings"), [(Reinforce, ReinforceSettings), (Ppo, PpoSettings)]
)
def test_each_agent_learns_each_environment(tiny_head, agent, settings, toy):
    env, goal = toy(needle_loop(tiny_head))
    torch.manual_seed(0)
    policy = PolicyNetwork(OBSERVATION_SIZE, env.action_space.n)
    for weight in policy.head.parameters():
        torch.nn.init.zeros_(weight)  # A random one may happen to favour the right stride.
    assert greedy_return(policy, env) < goal - 0.2
    agent(policy, ChunkingVectorEnv(env, 16), 12_000, 0, settings()).learn_until(
        12_000, lambda _: None
    )
    assert greedy_return(policy, env) > goal
