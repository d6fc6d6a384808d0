"""The likeliest sentences, gathered from wherever they stand, to be read together.

An encoder chooses among rivals better when it sees them in one window than a network can from its
logits on several. And each token of such a window is likelier to be the answer.
"""

from collections.abc import Iterator

import numpy as np

from chunker.arrays import Floats, Ints, highest
from chunker.text.index import Index, Window
from chunker.text.outline import NONE

_BEFORE, _AFTER = 0.1, 0.03
"""The share of its worth that a sentence lends its neighbours. The one before names its "she"."""

_MISFITS = 4
"""A digest is full when this many sentences have not fitted."""

_READ = -1.0

CONTEXT_TOKENS = 32


def digests(
    index: Index, probabilities: Floats, first: int, longest: int, context: int = 0
) -> Iterator[Window]:
    """The best sentences in `first` tokens, then in `longest`, and then the rest in turn.

    Each digest may take `context` more tokens, for what its sentences stand under.
    """
    lengths = np.diff(index.sentences.edges)
    worth = np.convolve(probabilities, [_BEFORE, 1, _AFTER])[1:-1] / np.sqrt(lengths + 8)
    opening = _fitting(worth, lengths, first)
    yield _with_context(index, opening, context)
    while chosen := _fitting(worth, lengths, longest):
        if chosen != opening:
            yield _with_context(index, chosen, context)
        worth[chosen] = _READ


def _with_context(index: Index, chosen: list[int], room: int) -> Window:
    """Each sentence's lead-in and headings are read too, starting with the best sentence's."""
    sentences, read = index.sentences, set(chosen)
    for above in chosen:
        while (above := int(sentences.parent[above])) != NONE:
            length = int(sentences.edges[above + 1] - sentences.edges[above])
            if above not in read and length <= room:
                read.add(above)
                room -= length
    return index.joined(read)


def _fitting(worth: Floats, lengths: Ints, room: int) -> list[int]:
    chosen: list[int] = []
    for tried, sentence in enumerate(highest(worth, room + _MISFITS).tolist()):
        if tried - len(chosen) == _MISFITS or worth[sentence] == _READ:
            break
        if lengths[sentence] <= room:
            chosen.append(sentence)
            room -= int(lengths[sentence])
    return chosen
