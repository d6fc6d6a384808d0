"""Each token's candidate concepts, for the knowledge head."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from chunker.arrays import Ints
from chunker.encoder.checkpoint import NAMES
from chunker.encoder.labels import CONCEPTS_A_TOKEN
from chunker.errors import ModelError, first_line
from chunker.text.index import Index, Window, window_rows
from chunker.text.words import mend, without_blobs
from chunker_knowledge.names import Names


class Concepts:
    """`CONCEPTS_A_TOKEN` columns for each knowledge base, whose concepts count from 1."""

    def __init__(self, tables: Sequence[Names]) -> None:
        self._tables = tables

    @classmethod
    def load(cls, folder: Path, count: int) -> "Concepts":
        try:
            return cls([Names(**load_file(folder / NAMES.format(n))) for n in range(count)])
        except (OSError, SafetensorError, TypeError) as error:
            raise ModelError(f"the model in {folder} is damaged: {first_line(error)}") from error

    def save(self, folder: Path) -> None:
        for number, names in enumerate(self._tables):
            (folder / NAMES.format(number)).write_bytes(save(vars(names)))

    def of_text(self, text: str, token_starts: Ints) -> Ints:
        text = mend(text)
        return 1 + np.hstack(
            [t.candidates(text, token_starts, CONCEPTS_A_TOKEN) for t in self._tables]
        )

    def of_window(self, index: Index, window: Window) -> Ints:
        """A document is matched once, when the first window is read in it."""
        parts = []
        for piece in window:
            first, last = index.bounds[piece.document : piece.document + 2]
            if (key := (self, piece.document)) not in index.notes:
                starts = index.tokens.starts[first:last]
                index.notes[key] = self.of_text(without_blobs(index.texts[piece.document]), starts)
            parts.append(index.notes[key][window_rows((piece,)) - first])
        return np.concatenate(parts)
