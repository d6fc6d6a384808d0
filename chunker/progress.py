"""Progress bars for long jobs. They go to standard error, and only when that is a terminal."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

from rich.console import Console
from rich.progress import Progress

T = TypeVar("T", covariant=True)

_SECONDS_BETWEEN_LOOKS = 1.0


class Counted(Sized, Iterable[T], Protocol):
    """Items whose number is known before they are read."""


@contextmanager
def progress_bar(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount of work just done."""
    console = Console(stderr=True)
    with Progress(
        console=console,
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,
        disable=not console.is_terminal,
    ) as progress:
        yield partial(progress.advance, progress.add_task(title, total=total, completed=done))


@contextmanager
def watch(title: str, total: int, done: Callable[[], int]) -> Iterator[None]:
    """A bar for work that goes on elsewhere, and says how far it is when asked."""

    def follow() -> None:
        while not (shown := done()) and not ended.wait(_SECONDS_BETWEEN_LOOKS):
            pass  # A resumed run's first figure is not work just done.
        with progress_bar(title, total, shown) as advance:
            while not ended.wait(_SECONDS_BETWEEN_LOOKS):
                advance((now := done()) - shown)
                shown = now

    ended, follower = threading.Event(), threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        ended.set()
        follower.join(_SECONDS_BETWEEN_LOOKS)


def track(items: Counted[T], title: str) -> Iterator[T]:
    with progress_bar(title, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
