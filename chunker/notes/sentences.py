"""Which of a window's sentences each token is in, for the evidence head."""

from pathlib import Path

import numpy as np

from chunker.arrays import Ints
from chunker.encoder.labels import MAX_SENTENCES
from chunker.text.index import Index, Window, window_rows


class SentenceNumbers:
    """One column, counted from 1."""

    def of_text(self, text: str, token_starts: Ints) -> Ints:
        return np.zeros((len(token_starts), 1), np.int32)

    def of_window(self, index: Index, window: Window) -> Ints:
        _, numbers = np.unique(index.sentences.of_token[window_rows(window)], return_inverse=True)
        if (count := int(numbers.max()) + 1) > MAX_SENTENCES:  # As in a list: neighbours share.
            numbers = numbers * MAX_SENTENCES // count
        return 1 + numbers[:, None]

    def save(self, folder: Path) -> None:
        pass
