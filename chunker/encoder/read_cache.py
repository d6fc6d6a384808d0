"""Keep a frozen encoder's reads on disk, so that no window is read twice."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chunker.encoder.protocol import Encoder, Output
from chunker.store import Store
from chunker.text.tokenizer import EncoderInput


class CachedEncoder:
    """An `Encoder` that remembers. `file` must belong to this one model and precision.

    The key is a hash of the input, which holds the question and the window's text. Only the outputs
    are stored, about a kilobyte a read.
    """

    def __init__(self, encoder: Encoder, file: Path) -> None:
        self._encoder, self._store = encoder, Store(file)

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        keys = list(map(input_key, inputs))
        stored = {key: value for key in keys if (value := self._store.get(key))}
        unread = {key: given for key, given in zip(keys, inputs, strict=True) if key not in stored}
        if unread:
            outputs = self._encoder.read(list(unread.values()))
            fresh = dict(zip(unread, map(_pack, outputs), strict=True))
            self._store.put(fresh)
            stored |= fresh
        return [_unpack(stored[k], len(given.ids)) for k, given in zip(keys, inputs, strict=True)]


def input_key(given: EncoderInput) -> bytes:
    parts = (part for part in (given.ids, given.type_ids, given.notes) if part is not None)
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()


def _pack(output: Output) -> bytes:
    return np.concatenate([output.spans.ravel(), output.extras], dtype="<f4").tobytes()


def _unpack(stored: bytes, tokens: int) -> Output:
    numbers = np.frombuffer(stored, "<f4")
    return Output(numbers[: 2 * tokens].reshape(tokens, 2), numbers[2 * tokens :])
