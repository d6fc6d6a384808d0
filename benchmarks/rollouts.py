"""Episodes on Ray around the shared head, beside the bare encoder and one in each process."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.common import Row, Setup
from chunker import Reader
from chunker.cluster.session import ray_session
from chunker.data.examples import Example
from chunker.encoder.head import AnswerHead
from chunker.encoder.protocol import Encoder, Output
from chunker.navigator.navigator import DEFAULT, FILES, Navigator, exported_networks
from chunker.reading.actions import JUMP, Skim
from chunker.reading.loop import ReadingLoop
from chunker.text.tokenizer import EncoderInput
from chunker_agents.scouting import read_ahead
from chunker_envs.environments import SkimChunkingEnv
from chunker_envs.tasks import TaskSet, make_tasks
from chunker_envs.vector import Vector, training_vector

_SECONDS = 15
_WORKERS = (2, 8)
_EPISODES = 64
_GPU_SECONDS_A_BATCH, _GPU_SECONDS_A_WINDOW = 0.005, 0.0002


@dataclass(frozen=True)
class Metered:
    """Notes each batch's size and time in a file, from whichever process it is in."""

    encoder: Encoder
    file: Path

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        began, outputs = time.perf_counter(), self.encoder.read(inputs)
        with self.file.open("a") as notes:
            print(len(inputs), time.perf_counter() - began, file=notes)
        return outputs


class StandIn:
    """Waits as long as a GPU might, and uses no core."""

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        time.sleep(_GPU_SECONDS_A_BATCH + _GPU_SECONDS_A_WINDOW * len(inputs))
        rng = np.random.default_rng(0)
        return [Output(rng.standard_normal((len(i.ids), 2), np.float32)) for i in inputs]


def uncached(setup: Setup) -> Iterator[Row]:
    """Reads a second with every episode jumping, and the memory of all the processes started."""
    from stable_baselines3.common.vec_env import SubprocVecEnv  # Ray workers must not import it.

    examples = setup.sets["squad"] + setup.sets["newwiki"]
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder) / "notes"
        loop = ReadingLoop(_head(notes, setup.threads), setup.reader().loop.navigator)
        searches = [task.search for task in make_tasks(examples[:16], loop)]
        inputs = [
            loop.head.inputs.of_window(s.question, s.index, *Skim().opening(s)) for s in searches
        ]
        bare = _measure(partial(loop.head.read, inputs), notes)["reads a second"]

        def row(name: str, workers: int, step: Callable[[], object]) -> Row:
            speed = _measure(step, notes)["reads a second"]
            family = psutil.Process().children(recursive=True)
            return {
                "rollouts": name,
                "workers": workers,
                "reads a second": round(speed, 2),
                "% of the bare encoder": round(100 * speed / bare),
                "MB": round(sum(process.memory_full_info().pss for process in family) / 1e6),
            }

        for workers in _WORKERS:
            threads = max(setup.threads // workers, 1)
            makers: list[Any] = [partial(_own_encoder_env, examples, notes, threads)] * workers
            with closing(SubprocVecEnv(makers, "spawn")) as theirs:
                theirs.seed(0)
                theirs.reset()
                yield row("SubprocVecEnv", workers, partial(theirs.step, _jumps(workers)))
            with _on_ray(workers, partial(_head, notes, setup.threads)) as make_env:
                ours = make_env(examples, workers, episodes=1)
                yield row("Ray", workers, partial(ours.step, _jumps(workers)))
                if workers == _WORKERS[0]:
                    ours.close()
                    ours = make_env(examples, workers, episodes=_EPISODES // workers)
                    name = f"Ray, {_EPISODES} episodes as in training"
                    yield row(name, workers, partial(ours.step, _jumps(_EPISODES)))


def simulated_gpu(setup: Setup) -> Iterator[Row]:
    """A simulation: the head is a stand-in, so this shows what limits the workers alone."""
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder) / "notes"
        with _on_ray(4, partial(_head, notes, 1, StandIn())) as make_env:
            for workers in (1, 2, 4):
                # Enough questions that few are drawn twice, and so read from memory.
                with closing(make_env(setup.examples * 2, workers, _EPISODES)) as env:
                    psutil.cpu_percent()
                    figures = _measure(partial(env.step, _jumps(env.num_envs)), notes, seconds=5)
                    rounded = {name: round(figure) for name, figure in figures.items()}
                    yield {
                        "workers": workers,
                        **rounded,
                        "cores busy, %": round(psutil.cpu_percent()),
                    }


def cached(setup: Setup) -> Iterator[Row]:
    """Steps a second in one process, on questions whose windows have been read, as in training."""
    loop = setup.cached_reader().loop
    tasks = make_tasks(setup.sets["squad"][:40], loop)
    read_ahead(tasks, loop, as_menus=True)
    env, rng = training_vector(tasks, loop, "f1-gain", _EPISODES), np.random.default_rng(0)
    env.reset(seed=0)
    for name in ("first 20,000", "next 20,000"):
        began = time.perf_counter()
        for _ in range(20_000 // _EPISODES):
            masks = env.action_masks()
            env.transition((rng.random(masks.shape) * masks).argmax(axis=1))
        yield {"steps": name, "a second": round(20_000 / (time.perf_counter() - began))}


def _head(notes: Path, threads: int, stand_in: Encoder | None = None) -> AnswerHead:
    head = Reader.load(device="cpu", threads=threads).loop.head
    return replace(head, encoder=Metered(stand_in or head.encoder, notes))


def _own_encoder_env(examples: list[Example], notes: Path, threads: int) -> SkimChunkingEnv:
    return SkimChunkingEnv(TaskSet(examples, ReadingLoop(_head(notes, threads), Navigator.load())))


@contextmanager
def _on_ray(cpus: int, load: Callable[[], AnswerHead]) -> Iterator[Callable[..., Vector]]:
    with ray_session(cpus=cpus + 1), tempfile.TemporaryDirectory() as folder:
        from chunker.cluster.parcel import Parcel
        from chunker.cluster.shared_head import share_head
        from chunker_envs.ray_vector import RayVectorEnv, Shard

        for file in [*(DEFAULT / name for name in FILES), *exported_networks(DEFAULT).iterdir()]:
            (Path(folder) / file.name).symlink_to(file)
        head, navigator = share_head(load), Parcel(Path(folder).iterdir())

        def make_env(examples: list[Example], workers: int, episodes: int) -> Vector:
            shares = ([(e, None) for e in examples[n::workers]] for n in range(workers))
            env = RayVectorEnv([Shard(s, head, navigator, "f1-gain", episodes) for s in shares])
            env.reset(seed=0)
            return env

        yield make_env


def _jumps(count: int) -> np.ndarray[Any, Any]:
    return np.full(count, Skim.names.index(JUMP))


def _measure(
    step: Callable[[], object], notes: Path, seconds: float = _SECONDS
) -> dict[str, float]:
    step()
    notes.write_text("")
    began = time.perf_counter()
    while (elapsed := time.perf_counter() - began) < seconds:
        step()
    sizes, times = np.loadtxt(notes, ndmin=2).T
    return {
        "reads a second": sizes.sum() / elapsed,
        "mean batch": sizes.mean(),
        "head busy, %": 100 * times.sum() / elapsed,
    }
