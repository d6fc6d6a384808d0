"""Episodes in Ray workers, around the shared answer head."""

import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from chunker.cluster.parcel import Parcel
from chunker.cluster.resources import Plan
from chunker.cluster.shared_head import load_cached_head, share_head
from chunker.encoder.checkpoint import Checkpoint
from chunker.navigator.modules import NavigatorModules
from chunker.reading.loop import ReadingLoop
from chunker_agents.rollouts import Rollouts
from chunker_envs.ray_vector import RayVectorEnv, Shard
from chunker_envs.tasks import Task
from chunker_envs.vector import Vector


class RayRollouts(Rollouts):
    def __init__(self, checkpoint: Checkpoint, plan: Plan) -> None:
        load = partial(load_cached_head, checkpoint.name, Parcel(checkpoint.files), plan.device)
        super().__init__(share_head(load, plan.gpu_heads))
        self._workers = plan.processes
        self._folder = tempfile.TemporaryDirectory(prefix="chunker-")

    def env(
        self,
        tasks: Sequence[Task],
        modules: NavigatorModules,
        loop: ReadingLoop,
        reward: str,
        episodes: int,
    ) -> Vector:
        """Each worker gets its own share of the questions, with their text."""
        folder, settings = Path(self._folder.name), loop.navigator.settings
        modules.save(folder, settings, loop.navigator.lexicon)
        modules.export(folder)  # So that no worker needs PyTorch.
        navigator, each = Parcel(folder.iterdir()), -(-episodes // self._workers)
        shares = (tasks[number :: self._workers] or tasks for number in range(self._workers))
        return RayVectorEnv(
            [
                Shard(
                    [(t.example.loaded(), t.menu) for t in share],
                    self.head,
                    navigator,
                    reward,
                    each,
                )
                for share in shares
            ]
        )
