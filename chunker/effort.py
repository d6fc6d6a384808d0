"""Effort levels. One policy serves them all, because it observes the price of a read."""

from typing import Literal

from chunker.errors import InputError

Effort = Literal["fast", "balanced", "thorough", "full"]

PRICES: dict[Effort, float] = {"fast": 0.04, "balanced": 0.012, "thorough": 0.001, "full": 0.0}
"""What one more read must be expected to gain, in F1 from 0 to 1. `full` reads every window."""


def check_effort(effort: str) -> None:
    if effort not in PRICES:
        raise InputError(f"effort is one of {', '.join(PRICES)}, not {effort!r}")
