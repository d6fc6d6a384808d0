import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from chunker_envs.environments import SkimChunkingEnv, StrideChunkingEnv
from chunker_envs.tasks import TaskSet
from chunker_envs.vector import ChunkingVectorEnv
from tests.toys import haystack, needle_loop

JUMP, STOP = 5, 6


@pytest.fixture
def tasks(tiny_head):
    return TaskSet([haystack(150)], needle_loop(tiny_head))


def play(env, actions):
    env.reset(seed=0)
    _, rewards, terminated, truncated, infos = zip(*map(env.step, actions), strict=True)
    assert terminated == (False,) * (len(actions) - 1) + (True,)
    assert not any(truncated)
    return rewards, infos


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "actions"), [("Stride", 5), ("Skim", 7)])
def test_gymnasium_accepts_the_environments(name, actions, four_questions, tiny_checkpoint):
    arguments = {"data": four_questions, "model": str(tiny_checkpoint)}
    env = gymnasium.make(f"envs.chunking:{name}Chunking-v0", **arguments)
    check_env(env.unwrapped)
    assert env.action_space.n == actions
    vector = gymnasium.make_vec(f"envs.chunking:{name}Chunking-v0", 3, **arguments)
    assert vector.reset(seed=0)[0] in vector.observation_space


def test_the_strides_are_the_papers(tasks):
    env = StrideChunkingEnv(tasks)
    play(env, [4, 3, 2, 1, 0])
    starts = [visit.window[0].start for visit in env.trial.episode.trail]
    assert np.diff(starts).tolist() == [64, 48, 32, 16, -16]


def test_the_papers_reward_on_a_worked_example(tasks):
    # Windows start at 64, 128, 144, 208 and 272. Two hold the needle, with r = 1 and q = 0.8.
    rewards, infos = play(StrideChunkingEnv(tasks), [4, 4, 1, 4, 4])
    assert [info["gain"] for info in infos] == pytest.approx([0, 0.8, 0.8, 0, 0], abs=1e-3)
    assert [info["carry"] for info in infos] == pytest.approx([1, 0.2, 0.2, 1, 1], abs=1e-3)
    assert sum(rewards) == pytest.approx(0.8 + 0.2 * 0.8, abs=1e-3)


@pytest.mark.parametrize(
    ("reward", "actions", "expected"),
    [
        ("f1", [STOP], [-0.1]),
        ("f1", [JUMP, JUMP, STOP], [-0.2, -0.1, 1]),
        ("f1", [0, STOP], [-0.2, 0]),
        ("f1-gain", [JUMP, JUMP, STOP], [-0.1, 0.9, 0]),
    ],
    ids=["gives up", "finds it", "masked action", "paid as it comes"],
)
def test_skim_pays_the_final_f1_less_the_price_of_reads(tasks, reward, actions, expected):
    rewards, _ = play(SkimChunkingEnv(tasks, reward=reward, price=0.1), actions)
    assert rewards == pytest.approx(expected)


def test_a_spent_budget_terminates(tasks):
    _, infos = play(SkimChunkingEnv(tasks, reads=3), [JUMP, JUMP])
    assert (infos[-1]["f1"], infos[-1]["reads"]) == (1, 3)


def test_the_policy_observes_the_price(tasks):
    cheap, dear = (SkimChunkingEnv(tasks, price=price).reset(seed=0)[0] for price in (0.001, 0.05))
    assert np.flatnonzero(cheap != dear).tolist() == [0]


def test_the_vector_environment_matches_gymnasiums_own(tasks):
    def single():
        return SkimChunkingEnv(tasks, price=0.1, reads=4)

    ours = ChunkingVectorEnv(single(), 3)
    theirs = gymnasium.vector.SyncVectorEnv([single] * 3, autoreset_mode="SameStep")
    np.testing.assert_array_equal(ours.reset(seed=0)[0], theirs.reset(seed=0)[0])
    for actions in np.random.default_rng(0).integers(7, size=(30, 3)):
        (*outputs, info), (*expected, their_info) = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(outputs, expected)
        np.testing.assert_equal(info["action_mask"], their_info["action_mask"])
        for key, values in info.get("final_info", {}).items():
            np.testing.assert_equal(values, their_info["final_info"][key])
        np.testing.assert_equal(
            list(info.get("final_obs", ())), list(their_info.get("final_obs", ()))
        )


def test_episodes_that_share_their_situations_see_what_lone_ones_do(tiny_head):
    loop, rng = needle_loop(tiny_head), np.random.default_rng(0)
    shared = TaskSet([haystack(150)], loop)
    for seed in range(40):
        make = (SkimChunkingEnv, StrideChunkingEnv)[seed % 2]
        envs, ended = [make(tasks) for tasks in (shared, TaskSet([haystack(150)], loop))], False
        np.testing.assert_equal(*(env.reset(seed=seed) for env in envs))
        while not ended:
            action = rng.integers(envs[0].action_space.n)
            (_, _, ended, _, _), _ = steps = [env.step(action) for env in envs]
            np.testing.assert_equal(*steps)


def test_the_vector_environment_reads_once_a_step(tiny_head):
    loop = needle_loop(tiny_head)
    tasks = TaskSet([haystack(place) for place in range(600)], loop)
    env = ChunkingVectorEnv(SkimChunkingEnv(tasks), 8)
    env.reset(seed=0)
    env.step(np.array([JUMP, STOP] * 4))
    assert loop.head.encoder.batches == [8, 8]
