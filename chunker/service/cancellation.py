"""Stop the work for a request whose client has left."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Condition, Event

POLL_SECONDS = 0.1

cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
"""The current request's. It follows the request into its worker thread."""


class CancelledError(Exception):
    pass


def raise_if_cancelled() -> None:
    if (event := cancelled.get()) and event.is_set():
        raise CancelledError


class WeightedSemaphore:
    """A request stops waiting for it when it is cancelled."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._free, self._changed = capacity, capacity, Condition()

    @contextmanager
    def held(self, weight: int = 1) -> Iterator[None]:
        weight = min(weight, self._capacity)
        with self._changed:
            while not self._changed.wait_for(lambda: self._free >= weight, POLL_SECONDS):
                raise_if_cancelled()
            raise_if_cancelled()
            self._free -= weight
        try:
            yield
        finally:
            with self._changed:
                self._free += weight
                self._changed.notify_all()
