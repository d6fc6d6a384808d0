"""Runs that are cut short, and folders that must not be written to."""

import json
import os
import shutil
import signal
import subprocess
import sys
from errno import ENOSPC
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from filelock import FileLock
from safetensors.torch import load_file

from chunker import InputError, Reader
from chunker.navigator.navigator import Settings
from chunker_agents import snapshot
from chunker_agents.recipes import load_recipe
from chunker_agents.run import LATEST, Run
from chunker_agents.shelf import Shelf
from chunker_agents.training import Where, train

JOINT = {"steps": 6, "checkpoint_steps": 2, "warm_up_share": 0.5, "batch": 2, "frozen_layers": 0}
POLICY = {"steps": 400, "evaluations": 4, "value_epochs": 2, "keyword_epochs": 2}

DIES_WHILE_WRITING = """
import json, os, signal, sys
from pathlib import Path
from chunker_agents.recipes import load_recipe
from chunker_agents.training import train

settings, data, out = json.loads(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])

def die_if_replacing_a_checkpoint(descriptor):
    if (out / "checkpoints" / "latest.safetensors").exists():
        os.ftruncate(descriptor, 1000)
        os.kill(os.getpid(), signal.SIGKILL)

os.fsync = die_if_replacing_a_checkpoint
train(*load_recipe("triviaqa", settings), [data], out)
"""


@pytest.fixture
def run(tiny_checkpoint, four_questions, tmp_path):
    def run(name, settings, out="out", storage=None):
        recipe = load_recipe(name, {"model": str(tiny_checkpoint), **settings})
        return train(*recipe, [four_questions], tmp_path / out, Where(storage=storage))

    return run


def assert_same_weights(first, second):
    files = [file.relative_to(first) for file in first.rglob("*.safetensors")]
    assert files
    for file in files:
        torch.testing.assert_close(load_file(first / file), load_file(second / file))


def watch_checkpoints(monkeypatch, full_at=None):
    """The steps of those written. At one of them, the disk can be made full."""
    written, put = [], Shelf.put

    def watched(shelf, name, content):
        if name == LATEST:
            state = snapshot.from_bytes(content)
            written.append(state.get("agent", state).get("steps", 0))
        with pytest.MonkeyPatch.context() as patch:
            if name == LATEST and len(written) == full_at:
                patch.setattr(os, "fsync", Mock(side_effect=OSError(ENOSPC, os.strerror(ENOSPC))))
            put(shelf, name, content)

    monkeypatch.setattr(Shelf, "put", watched)
    return written


@pytest.mark.parametrize(
    ("name", "settings"),
    [("triviaqa", JOINT), ("policy", POLICY), ("policy", POLICY | {"agent": "reinforce"})],
    ids=["joint", "ppo", "reinforce"],
)
def test_after_a_full_disk_a_run_goes_on_as_if_unbroken(run, tmp_path, monkeypatch, name, settings):
    storage = str(tmp_path / "elsewhere")
    written = watch_checkpoints(monkeypatch, full_at=4)
    with pytest.raises(OSError, match=r"cannot write .*elsewhere.*No space left"):
        run(name, settings, storage=storage)
    with pytest.raises(InputError, match="has not finished"):
        Reader.load(tmp_path / "out")
    with pytest.raises(InputError, match="holds a run with seed=0"):
        run(name, settings | {"seed": 1}, storage=storage)

    run(name, settings, storage=storage)
    assert written[4] == written[3] > written[2] > 0
    assert not list((tmp_path / "elsewhere").iterdir())
    run(name, settings, "unbroken")
    assert_same_weights(tmp_path / "out", tmp_path / "unbroken")


@pytest.mark.parametrize(("name", "settings"), [("triviaqa", JOINT), ("policy", POLICY)])
def test_a_checkpoint_of_release_0_2_resumes(run, tmp_path, monkeypatch, name, settings):
    written = watch_checkpoints(monkeypatch, full_at=4)
    with pytest.raises(OSError, match="No space left"):
        run(name, settings)
    file = tmp_path / "out" / "checkpoints" / LATEST
    state = snapshot.from_bytes(file.read_bytes())
    state.pop("continues", None)
    key = "modules" if state.pop("digests", None) else "weights"
    state[key] = {name: weight for name, weight in state[key].items() if ".review." not in name}
    if optimiser := state.get("optimiser"):
        for number in optimiser["param_groups"].pop()["params"]:
            del optimiser["state"][number]
    file.write_bytes(snapshot.to_bytes(state))

    run(name, settings)
    assert written[4] == written[3] > 0
    trained = tmp_path / "out" / ("trained" if name == "triviaqa" else "")
    assert not Settings.load(trained).digests


def test_a_run_killed_while_it_writes_a_checkpoint_resumes_from_the_one_before(
    run, tiny_checkpoint, four_questions, tmp_path, monkeypatch
):
    settings = json.dumps({"model": str(tiny_checkpoint), **JOINT})
    command = [sys.executable, "-c", DIES_WHILE_WRITING, settings, four_questions, tmp_path / "out"]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    written = watch_checkpoints(monkeypatch)
    run("triviaqa", JOINT)
    assert written == [3, 4, 5, 6]


def test_a_finished_model_and_a_strangers_files_are_never_overwritten(run, tmp_path):
    run("triviaqa", JOINT | {"steps": 1})
    with pytest.raises(InputError, match="already holds a finished model"):
        run("triviaqa", JOINT | {"steps": 1})
    with pytest.raises(InputError, match="already exists"):
        run("policy", POLICY, out=".")


@pytest.mark.parametrize(
    ("part", "cause"), [("encoder/config.json", "encoder"), ("lexicon.json", "navigator")]
)
def test_a_run_resumes_only_from_the_same_start(four_questions, tmp_path, part, cause):
    start = shutil.copytree(Path(__file__).parents[1] / "stored" / "model-3", tmp_path / "start")

    def new_run():
        return Run(*load_recipe("coqa", {"model": str(start)}), [four_questions], tmp_path / "out")

    with new_run().claimed():
        pass
    (start / part).touch()
    new_run()
    (start / part).write_text((start / part).read_text().replace("1", "2"))
    with pytest.raises(InputError, match=f"another starting {cause}"):
        new_run()


def test_the_lock_is_deleted_only_once_it_is_released(run, tmp_path, monkeypatch):
    def unlink_as_on_windows(file, **options):
        if file.name == ".lock":
            FileLock(file, blocking=False).acquire().lock.release()
        unlink(file, **options)

    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", unlink_as_on_windows)
    run("coqa", JOINT | {"steps": 1})
    assert not list((tmp_path / "out").glob(".*"))


def test_one_process_trains_into_a_folder_on_the_same_data(four_questions, tmp_path):
    (data := tmp_path / "data.json").write_bytes(four_questions.read_bytes())

    def new_run():
        return Run(*load_recipe("coqa", {}), [data], tmp_path / "out")

    with new_run().claimed(), pytest.raises(InputError, match="another process"):
        new_run().claimed().__enter__()
    data.write_text(data.read_text().replace("tower", "spire"))
    with pytest.raises(InputError, match="other data"):
        new_run()
