"""An object that lives in a Ray actor, behind its own methods."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import ray

T = TypeVar("T")


def in_actor(build: Callable[[], T], **options: Any) -> T:
    """What `build` makes, for any process of the cluster to call. `options` are the actor's."""
    return cast(T, _Proxy(ray.remote(_Host).options(num_cpus=0, **options).remote(build)))


class _Host:
    def __init__(self, build: Callable[[], object]) -> None:
        self._guest = build()

    def call(self, method: str, *arguments: Any) -> Any:
        return getattr(self._guest, method)(*arguments)


class _Proxy:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):  # Pickle looks for its own before there is an actor.
            raise AttributeError(method)
        return lambda *arguments: ray.get(self._actor.call.remote(method, *arguments))
