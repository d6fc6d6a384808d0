"""Time work as if no read were cached."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chunker.encoder.protocol import Encoder, Output
from chunker.encoder.read_cache import CachedEncoder
from chunker.text.tokenizer import EncoderInput


class Stopwatch:
    """A cached `Encoder` whose clock moves, for each read, by what it took when it was made."""

    def __init__(self, encoder: Encoder, file: Path) -> None:
        self._cached = CachedEncoder(_Stamping(encoder), file)
        self._correction = 0.0

    def now(self) -> float:
        return time.perf_counter() + self._correction

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        began = time.perf_counter()
        outputs = self._cached.read(inputs)
        taken = sum(float(output.extras[-1]) for output in outputs)
        self._correction += taken - (time.perf_counter() - began)
        return [Output(output.spans, output.extras[:-1]) for output in outputs]


class _Stamping:
    """Appends to each output its share of the batch's time."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._is_warm = encoder, False

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        if not self._is_warm:  # The first read also pages the weights in.
            self._is_warm = bool(self._encoder.read(inputs[:1]))
        began = time.perf_counter()
        outputs = self._encoder.read(inputs)
        each = (time.perf_counter() - began) / len(inputs)
        return [Output(output.spans, np.append(output.extras, each)) for output in outputs]
