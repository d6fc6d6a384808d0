"""From one window's logits to the few spans that are worth weighing."""

import numpy as np

from chunker.arrays import Bools, Floats, Ints
from chunker.encoder.head import SpanLogits
from chunker.text.index import Index
from chunker.text.tokens import Mark
from chunker.text.words import BLOB_CHARACTERS

_LIKELIEST, _ELSEWHERE, _WIDENED = 4, 4, 2
CANDIDATES = _LIKELIEST + _ELSEWHERE + _WIDENED


def choose_spans(index: Index, rows: Ints, pieces: Ints, logits: SpanLogits) -> Ints:
    """Up to `CANDIDATES` (first, last) positions in the window, the highest logit first.

    They are the likeliest spans, which tend to be variants of one; the best that lie apart from
    each other; and the likeliest span widened within its sentence, as explanations often are.
    `rows` and `pieces` give each position's token in the index, and its piece of the window.
    """
    valid = _valid_spans(index, rows, pieces)
    if not valid.any():
        return np.empty((0, 2), np.int64)
    scores = np.where(valid, logits.starts[:, None] + logits.ends, -np.inf)
    spans = _likeliest(scores, _LIKELIEST)
    first, last = best = spans[0]

    sentences = index.sentences.of_token[rows]
    within = np.flatnonzero((sentences >= sentences[first]) & (sentences <= sentences[last]))
    end = int(within[valid[first, within]][-1])
    spans += [(first, end), (int(within[valid[within, end]][0]), end)]

    for _ in range(_ELSEWHERE):
        scores[: best[1] + 1, best[0] :] = -np.inf
        if not (others := _likeliest(scores, 1)):
            break
        spans.append(best := others[0])
    return np.array(list(dict.fromkeys(spans)))


def _valid_spans(index: Index, rows: Ints, pieces: Ints) -> Bools:
    """By first and last position: whole words, in one piece, with no comma or stop at an end."""
    tokens = index.tokens[rows]
    following = index.tokens[np.minimum(rows + 1, len(index.tokens) - 1)]
    solid = ~tokens.marked(Mark.PAUSE | Mark.SENTENCE_END | Mark.LABEL)
    opens = solid & tokens.marked(Mark.BOUNDARY)
    closes = solid & (following.marked(Mark.BOUNDARY) | (rows + 1 == len(index.tokens)))
    is_word = tokens.marked(Mark.WORD)
    words = np.cumsum(is_word, dtype=np.int16)
    holds_a_word = (words - is_word)[:, None] < words  # This also puts the first before the last.
    gaps = np.append(0, tokens.starts[1:] - tokens.ends[:-1])
    # No answer runs from one cell into the next, or across encoded data that was left out.
    pieces = pieces + np.cumsum((gaps >= BLOB_CHARACTERS) | tokens.marked(Mark.LABEL))
    valid: Bools = holds_a_word & opens[:, None] & closes & (pieces[:, None] == pieces)
    return valid


def _likeliest(scores: Floats, count: int) -> list[tuple[int, int]]:
    remaining = scores.copy()
    spans: list[tuple[int, int]] = []
    while len(spans) < count and remaining.flat[best := int(remaining.argmax())] > -np.inf:
        remaining.flat[best] = -np.inf
        spans.append(divmod(best, len(scores)))
    return spans
