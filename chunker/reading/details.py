"""More features of a read's spans, for the value network's second look."""

import numpy as np

from chunker.arrays import Array, Bools, Floats, softmax
from chunker.encoder.head import SpanLogits
from chunker.encoder.probes import LogitScale
from chunker.keywords.search import Search
from chunker.text.index import Window, window_rows

DETAILS = 15

_TEMPERATURES = (1.0, 2.5)
"""An encoder is too sure of itself away from its training data, so its doubts are magnified too."""


def details(
    search: Search, window: Window, logits: SpanLogits, scale: LogitScale, inside: Bools
) -> Floats:
    """(spans, DETAILS). `inside` is (spans, positions)."""
    firsts, lengths = inside.argmax(axis=1), inside.sum(axis=1)
    lasts, rows = firsts + lengths - 1, window_rows(window)
    columns: list[Array] = []
    for temperature in _TEMPERATURES:
        starts, ends = softmax(logits.starts / temperature), softmax(logits.ends / temperature)
        begun, unfinished = np.cumsum(starts), np.cumsum(ends[::-1])[::-1]
        in_answer = begun * unfinished
        shared = inside @ in_answer
        columns += [shared / lengths, shared / (in_answer.sum() + 1e-9)]  # Precision and recall.
        columns += [(begun - starts)[firsts], (unfinished - ends)[lasts]]

    first_words = np.array([search.first_words.get(row, 0.0) for row in rows.tolist()])
    columns += [
        (logits.starts[firsts] - logits.null_start) / scale.span_unit,
        (logits.ends[lasts] - logits.null_end) / scale.span_unit,
        np.log(first_words[firsts] + 1e-5) / 4,
        np.log(inside @ first_words + 1e-5) / 4,
        first_words[firsts] == 0,
        np.full(len(inside), np.clip(len(rows) / search.regions.length - 1, 0, 1)),
        np.full(len(inside), len(window) > 1),
    ]
    return np.array(columns, np.float32).T
