"""Where the `policy` recipe's reads and episodes happen."""

from collections.abc import Sequence

from chunker.encoder.head import AnswerHead
from chunker.navigator.modules import NavigatorModules
from chunker.reading.loop import ReadingLoop
from chunker_envs.tasks import Task
from chunker_envs.vector import Vector, training_vector


class Rollouts:
    """In this process."""

    def __init__(self, head: AnswerHead) -> None:
        self.head = head

    def env(
        self,
        tasks: Sequence[Task],
        modules: NavigatorModules,
        loop: ReadingLoop,
        reward: str,
        episodes: int,
    ) -> Vector:
        """`loop` runs `modules`, of which only the policy may change from now on."""
        return training_vector(tasks, loop, reward, episodes)
