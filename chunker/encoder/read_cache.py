"""Keep a frozen encoder's reads on disk, so that no window is read twice."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chunker.arrays import Floats
from chunker.encoder.protocol import Encoder
from chunker.text.tokenizer import EncoderInput


class CachedEncoder:
    """An `Encoder` that remembers. `file` must belong to this one model and precision.

    The key is a hash of the input, which holds the question and the window's text. Only logits are
    stored, under a kilobyte a read. Several processes may share the file.
    """

    def __init__(self, encoder: Encoder, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._encoder = encoder
        self._database = sqlite3.connect(file, timeout=60)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS reads (key BLOB PRIMARY KEY, logits BLOB)"
        )

    def logits(self, inputs: Sequence[EncoderInput]) -> list[Floats]:
        keys = [hashlib.sha256(np.stack([i.ids, i.type_ids]).tobytes()).digest() for i in inputs]
        stored = {key: self._look_up(key) for key in keys}
        unread = {key: given for key, given in zip(keys, inputs, strict=True) if not stored[key]}
        if unread:
            read = self._encoder.logits(list(unread.values()))
            fresh = {k: v.astype("<f4").tobytes() for k, v in zip(unread, read, strict=True)}
            with self._database:
                self._database.executemany(
                    "INSERT OR IGNORE INTO reads VALUES (?, ?)", fresh.items()
                )
            stored |= fresh
        return [np.frombuffer(stored[key], "<f4").reshape(-1, 2) for key in keys]

    def _look_up(self, key: bytes) -> bytes:
        row = self._database.execute("SELECT logits FROM reads WHERE key = ?", (key,)).fetchone()
        return row[0] if row else b""
