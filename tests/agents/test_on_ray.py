"""`chunker train` on real Ray, in processes of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file

from chunker_agents.recipes import load_recipe
from chunker_agents.training import train
from tests.clusters import TAKING_GPUS_FOR_CUDA, on_cluster
from tests.toys import unexported_reader
from tests.tracing import assert_on_loopback_alone, tracer

CHUNKER = Path(sys.executable).with_name("chunker")
JOINT = {"steps": 3, "warm_up_share": 0.4, "batch": 4, "micro_batch": 1, "frozen_layers": 0}
JOINT |= {"evaluations": 1, "mixed_precision": "false"}
STRIDES = {"actions": "strides", "policy_only": "true"}

needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


@pytest.fixture
def start(tiny_head, tiny_checkpoint, four_questions, tmp_path):
    """Starts a run into `tmp_path / "out"`, and ends whatever is left of it after the test."""
    runs = []

    def start(recipe, settings, *options, traced=False, environment=None, program=(CHUNKER,)):
        command = [
            *tracer(tmp_path / "trace") * traced,
            *program,
            "train",
            recipe,
            "--data",
            four_questions,
            *options,
        ]
        command += ["--out", tmp_path / "out", "--model", tiny_checkpoint, "--set"]
        command += [f"{key}={value}" for key, value in settings.items()]
        variables = os.environ | (environment or {})
        runs.append(
            psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=variables, process_group=0)
        )
        return runs[-1]

    yield start
    for run in runs:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)


def wait_for(find, run):
    deadline = time.monotonic() + 300
    while not (found := find()):
        assert run.poll() is None, run.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def actors(run, name):
    found = set()
    for process in run.children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith(f"ray::{name}"):
                found.add(process)
    return found


def assert_finishes(run):
    _, errors = run.communicate(timeout=600)
    assert run.returncode == 0, errors
    assert "constructor arguments" not in errors  # Ray's warning that a restart may fail.


@pytest.fixture(scope="module")
def trained_alone(tiny_checkpoint, four_questions, tmp_path_factory):
    out = tmp_path_factory.mktemp("alone")
    train(*load_recipe("coqa", {"model": str(tiny_checkpoint), **JOINT}), [four_questions], out)
    return out


def assert_same_update(folder, alone, tiny_checkpoint):
    def weights(model):
        return torch.cat(
            [w.ravel() for _, w in sorted(load_file(model / "model.safetensors").items())]
        )

    ours, expected, before = map(weights, (folder / "encoder", alone / "encoder", tiny_checkpoint))
    assert (ours - expected).norm() < 0.01 * (expected - before).norm()
    for file in ("weights.safetensors", "encoder/heads.safetensors"):
        torch.testing.assert_close(
            load_file(folder / file), load_file(alone / file), atol=1e-4, rtol=1e-3
        )


@needs_strace
def test_a_local_run_outlives_a_worker_and_the_head_and_stays_on_loopback(start, tmp_path):
    run = start(
        "policy", STRIDES | {"steps": 4000, "agent": "reinforce"}, "--workers", "2", traced=True
    )
    wait_for((tmp_path / "out" / "checkpoints" / "latest.safetensors").exists, run)
    (head,), workers = actors(run, "SharedHead"), actors(run, "RolloutWorker")
    assert len(workers) == 2
    assert not any("libtorch" in part.path for w in workers for part in w.memory_maps())
    head.kill()
    next(iter(workers)).kill()  # Its successor has read nothing, and so needs the head.
    wait_for(
        lambda: actors(run, "RolloutWorker") - workers and actors(run, "SharedHead") - {head}, run
    )
    assert_finishes(run)
    assert_on_loopback_alone(tmp_path / "trace")
    assert len(unexported_reader(tmp_path / "out").ask("Where?", "hay " * 999).trail) == 6


@needs_strace
def test_two_workers_make_the_update_that_one_does_and_stay_on_loopback(
    start, trained_alone, tiny_checkpoint, tmp_path
):
    assert_finishes(start("coqa", JOINT, "--workers", "2", traced=True))
    assert_same_update(tmp_path / "out", trained_alone, tiny_checkpoint)
    assert_on_loopback_alone(tmp_path / "trace")


@pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="needs spaCy's en_core_web_sm")
def test_the_other_readers_heads_train_on_two_workers(start, lighthouse, tmp_path):
    every_head = {"heads.sketchy": "true", "heads.syntax": "true", "length": 160}
    assert_finishes(start("multitask", JOINT | every_head, "--workers", "2"))
    assert unexported_reader(tmp_path / "out").ask("Who built it?", lighthouse).answers[0].evidence


def test_ctrl_c_leaves_no_ray_process(start, tmp_path):
    run = start("coqa", JOINT | {"steps": 100_000, "checkpoint_steps": 1}, "--workers", "1")
    wait_for((tmp_path / "out" / "checkpoints" / "latest.safetensors").exists, run)
    family = run.children(recursive=True)
    assert actors(run, "RayTrainWorker")
    os.killpg(run.pid, signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=120)[1]
    assert run.returncode == 130
    _, alive = psutil.wait_procs(family, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_cluster_of_two_nodes_trains_a_policy(start, cluster, tmp_path):
    address, cache, loopback = cluster
    options = [
        "--ray-address",
        address,
        "--workers",
        "2",
        "--storage",
        (tmp_path / "kept").as_uri(),
    ]
    assert_finishes(
        start("policy", {"steps": 300, "policy_only": "true"}, *options, environment=loopback)
    )
    assert list(cache.glob("parcels/*/policy.onnx"))  # The other node was sent the model.
    assert (tmp_path / "kept").is_dir()
    assert (tmp_path / "out" / "chunker.json").is_file()


def test_heads_take_only_free_gpus_and_leave_the_cpus_to_workers(start, cluster):
    address, _, loopback = cluster
    squatter = "ray.remote(num_gpus=1, num_cpus=0)(type('Squatter', (), {'ready': lambda _: 1}))"
    named = "options(name='other', namespace='others', lifetime='detached')"
    on_cluster(cluster, f"ray.get({squatter}.{named}.remote().ready.remote())")
    options = ["--ray-address", address, "--workers", "4"]
    settings = {"steps": 300, "policy_only": "true"}
    assert_finishes(
        start("policy", settings, *options, environment=loopback, program=TAKING_GPUS_FOR_CUDA)
    )
    on_cluster(cluster, "ray.kill(ray.get_actor('other', 'others'))")


def test_a_cluster_of_two_nodes_trains_jointly(
    start, cluster, trained_alone, tiny_checkpoint, tmp_path
):
    address, cache, loopback = cluster
    options = ["--ray-address", address, "--workers", "3"]
    assert_finishes(start("coqa", JOINT, *options, environment=loopback))
    assert list(cache.glob("parcels/*/model.safetensors"))
    assert_same_update(tmp_path / "out", trained_alone, tiny_checkpoint)
