"""How often the first window holds the answer, beside stemmed BM25."""

import numpy as np

from chunker.keywords.regions import GRID
from chunker.keywords.search import Search
from chunker.text.index import Piece

_K1, _B = 1.2, 0.75


def bm25_window(search: Search, middle_weight: float) -> Piece:
    """The best of the same windows by BM25, plus `middle_weight` times that of its middle half.

    The windows are equally long, so length is not normalised. Those that lie side by side are the
    documents of the inverse document frequency.
    """
    index, length = search.index, search.regions.length
    pieces = sorted(search.regions.tiles(GRID))
    starts, ends = np.array([(piece.start, piece.end) for piece in pieces]).T
    scores, count = np.zeros(len(pieces)), len(index.tokens) // length + 1
    for term in dict.fromkeys(search.question.terms):
        rows = index.word_rows[index.occurrences(term)]
        holding = len(np.unique(rows // length))
        idf = np.log(1 + (count - holding + 0.5) / (holding + 0.5))
        for weight, margin in ((1.0, 0), (middle_weight, length // 4)):
            found = np.searchsorted(rows, ends - margin) - np.searchsorted(rows, starts + margin)
            scores += weight * idf * found.clip(0) * (_K1 + 1) / (found.clip(0) + _K1)
    return pieces[int(scores.argmax())]
