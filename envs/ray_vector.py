"""A vector environment whose episodes run in Ray workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import ray

from chunker.arrays import Bools, Floats, Ints
from chunker.cluster.parcel import Parcel
from chunker.cluster.pinned import Pinned
from chunker.data.examples import Example
from chunker.encoder.head import AnswerHead
from chunker.navigator.navigator import Navigator
from chunker.reading.loop import ReadingLoop
from chunker.text.index import Window
from chunker_envs.environments import Info
from chunker_envs.tasks import Task
from chunker_envs.vector import ChunkingVectorEnv, Transition, Vector, training_vector

_RESTARTS = 5


@dataclass(frozen=True)
class Shard:
    """One worker's part of training, from which it builds its environment."""

    questions: Sequence[tuple[Example, frozenset[Window] | None]]
    """Each with its menu."""
    head: AnswerHead
    navigator: Parcel
    """Its files, and its exported networks."""
    reward: str
    episodes: int

    def __call__(self) -> ChunkingVectorEnv:
        folder = self.navigator.open()
        loop = ReadingLoop(self.head, Navigator.exported(folder, folder))
        tasks = [replace(Task.of(example, loop), menu=menu) for example, menu in self.questions]
        return training_vector(tasks, loop, self.reward, self.episodes)


class RolloutWorker:
    def __init__(self, make_env: Callable[[], ChunkingVectorEnv]) -> None:
        self._env, self._has_episodes = make_env(), False

    def spaces(self) -> tuple[int, Any, Any]:
        env = self._env
        return env.num_envs, env.single_observation_space, env.single_action_space

    def reset(self, seed: int | None) -> Transition:
        self._has_episodes = True
        return Transition.at_start(*self._env.reset(seed=seed))

    def step(self, actions: Ints) -> Transition:
        if self._has_episodes:
            return self._env.transition(actions)
        # Ray has restarted this worker and asked again, so the actions' episodes are lost.
        return self.reset(None)._replace(truncated=np.ones(len(actions), bool))


class RayVectorEnv(Vector):
    """The episodes of several `ChunkingVectorEnv`s, each in a worker of its own.

    A worker that dies is replaced. Its episodes are then `truncated`, and have no `final_info`.
    """

    def __init__(self, makers: Sequence[Callable[[], ChunkingVectorEnv]]) -> None:
        worker = ray.remote(
            num_cpus=1,
            max_restarts=_RESTARTS,
            max_task_retries=_RESTARTS,
            scheduling_strategy="SPREAD",
        )(RolloutWorker)
        self.workers: list[Any] = [worker.remote(Pinned(make_env)) for make_env in makers]
        sizes, observations, actions = zip(
            *ray.get([w.spaces.remote() for w in self.workers]), strict=True
        )
        super().__init__(sum(sizes), observations[0], actions[0])
        self._cuts = np.cumsum(sizes)[:-1]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        seeds = self.np_random.integers(2**31, size=len(self.workers)).tolist()
        start = self._gather([w.reset.remote(s) for w, s in zip(self.workers, seeds, strict=True)])
        return start.observations, {"action_mask": start.masks}

    def transition(self, actions: Ints) -> Transition:
        shares = zip(self.workers, np.split(actions, self._cuts), strict=True)
        return self._gather([worker.step.remote(share) for worker, share in shares])

    def action_masks(self) -> Bools:
        return self._masks

    def close_extras(self, **_: Any) -> None:
        for worker in self.workers:
            ray.kill(worker)

    def _gather(self, replies: list[Any]) -> Transition:
        whole = Transition.joined(ray.get(replies))
        self._masks = whole.masks
        return whole
