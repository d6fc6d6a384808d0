"""What an actor is built from, kept for as long as the actor may be restarted."""

from collections.abc import Callable
from typing import Generic, TypeVar

import ray
from ray import cloudpickle

T = TypeVar("T")


class Pinned(Generic[T]):
    """Stands for `build`, which stays in Ray's object store until the driver ends.

    Ray does not promise that for a constructor's own arguments. It does for a reference that was
    serialised by hand.
    """

    def __init__(self, build: Callable[[], T]) -> None:
        self._reference = cloudpickle.dumps(ray.put(build))

    def __call__(self) -> T:
        build: Callable[[], T] = ray.get(cloudpickle.loads(self._reference))
        return build()
