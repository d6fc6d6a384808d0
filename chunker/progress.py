"""Progress bars for long jobs. They go to standard error, and only when that is a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

from rich.console import Console
from rich.progress import Progress

T = TypeVar("T", covariant=True)


class Counted(Sized, Iterable[T], Protocol):
    """Items whose number is known before they are read."""


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the amount of work just done."""
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as progress:
        yield partial(progress.advance, progress.add_task(title, total=total))


def track(items: Counted[T], title: str) -> Iterator[T]:
    with progress_bar(title, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
