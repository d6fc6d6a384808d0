"""The plans themselves. `tests/agents/test_on_ray.py` and `test_serve.py` have Ray follow them."""

import ntpath
import posixpath
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker import InputError
from chunker.cluster.resources import Node, Plan, plan
from chunker.cluster.session import home_settings


@pytest.mark.parametrize(
    ("role", "count", "device", "nodes", "expected"),
    [
        ("replica", 3, None, [Node(8, 2, 2)], Plan(3, gpus=0.5)),
        ("replica", 3, None, [Node(1, 1, 1), Node(8, 1, 1)], Plan(3, gpus=0.5)),
        ("replica", 3, "cuda", [Node(8, 1, 4)], Plan(3, gpus=0.3333)),
        ("replica", 3, "cpu", [Node(8, 2, 2)], Plan(3)),
        ("rollout worker", 15, None, [Node(16, 4, 4)], Plan(15, gpu_heads=4)),
        ("rollout worker", 2, None, [Node(16, 1, 4)], Plan(2, gpu_heads=1)),
        ("rollout worker", 2, "cpu", [Node(3, 0, 4)], Plan(2)),
        ("training worker", 2, None, [Node(2), Node(16, 2, 2)], Plan(2, cpus=8, gpus=1)),
        ("training worker", 3, None, [Node(1), Node(2), Node(0)], Plan(3)),
    ],
)
def test_plans(role, count, device, nodes, expected):
    assert plan(role, count, device, nodes) == expected
    assert (expected.device == "cpu") == (device == "cpu" or not nodes[-1].gpus)


@pytest.mark.parametrize(
    ("role", "count", "device", "nodes", "cause"),
    [
        ("rollout worker", 1, None, [Node(16, 0, 4)], "0 of its 4 GPUs free.*--device cpu"),
        ("rollout worker", 2, None, [Node(2)], "3 CPUs"),
        ("training worker", 3, None, [Node(8, 2, 2)], "a GPU each"),
        ("replica", 1, None, [Node(8, 0, 2)], "beside free GPUs"),
        ("replica", 1, "cuda", [Node(8)], "no GPU"),
    ],
)
def test_a_job_that_could_only_wait_is_refused(role, count, device, nodes, cause):
    with pytest.raises(InputError, match=cause):
        plan(role, count, device, nodes)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 4)), min_size=1), st.data())
def test_every_replica_has_a_place_on_one_gpu(sizes, data):
    count = data.draw(st.integers(1, sum(cpus for cpus, _ in sizes)))
    share = plan("replica", count, None, [Node(cpus, gpus, gpus) for cpus, gpus in sizes]).gpus
    assert sum(min(cpus, gpus * int(1.00001 / share)) for cpus, gpus in sizes) >= count


@pytest.mark.parametrize("system", [ntpath, posixpath])
def test_ray_finds_its_private_home_on_any_system(system, monkeypatch):
    for name, value in home_settings(Path("private")).items():
        monkeypatch.setenv(name, value)
    assert system.expanduser("~") == "private"
