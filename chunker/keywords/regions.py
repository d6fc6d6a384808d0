"""From the sentences' probabilities to the windows that are worth reading."""

from collections.abc import Iterator

import numpy as np

from chunker.arrays import Floats, Ints
from chunker.text.index import Index, Piece

GRID = 16
"""Windows start on multiples of this many tokens, so that their reads can be cached."""

_MARGINS = (0.0, 0.1, 0.2, 0.3)
"""Text counts for less the nearer it is to a window's cut edges, which centres what matters."""


class Regions:
    """Every window of one length over an index, and the probability that each holds the answer."""

    def __init__(self, index: Index, probabilities: Floats, length: int) -> None:
        self.index, self.probabilities, self.length = index, probabilities, length

    def piece(self, document: int, offset: int) -> Piece:
        """The window that starts `offset` tokens into a document, kept inside that document."""
        first, last = self.index.bounds[document : document + 2].tolist()
        start = first + min(max(offset, 0), self._last_offset(last - first))
        return Piece(document, start, min(start + self.length, last))

    def shifted(self, piece: Piece, stride: int) -> Piece:
        offset = piece.start - int(self.index.bounds[piece.document])
        return self.piece(piece.document, offset + stride)

    def mass(self, starts: Floats | Ints, ends: Floats | Ints, probabilities: Floats) -> Floats:
        """The probability in each range of tokens, with a sentence's spread evenly over it."""
        touched = self._touched(int(starts.min()), int(ends.max()))
        edges = self.index.sentences.edges[touched.start : touched.stop + 1]
        below = np.zeros(len(edges))
        probabilities[touched].cumsum(out=below[1:])
        return np.interp(ends, edges, below) - np.interp(starts, edges, below)

    def mark_read(self, piece: Piece, unread: Floats) -> None:
        """A sentence that was cut is only partly read, and by less than its share."""
        touched = self._touched(piece.start, piece.end)
        edges = self.index.sentences.edges[touched.start : touched.stop + 1]
        lows, highs = edges[:-1], edges[1:]
        shares = (np.minimum(highs, piece.end) - np.maximum(lows, piece.start)) / (highs - lows)
        unread[touched] *= 1 - shares**2

    def best_first(self) -> Iterator[Piece]:
        """Windows in turn, each with the most probability that those before it left unread."""
        documents, starts, ends = self._windows(GRID)
        unread = self.probabilities.copy()
        worth = self._worth(documents, starts, ends, unread)
        while worth[best := int(worth.argmax())] > 0:
            piece = Piece(int(documents[best]), int(starts[best]), int(ends[best]))
            yield piece
            self.mark_read(piece, unread)
            worth[best] = 0
            touched = self._touched(piece.start, piece.end)
            low, high = self.index.sentences.edges[[touched.start, touched.stop]]
            near = slice(np.searchsorted(ends, low), np.searchsorted(starts, high))
            fresh = self._worth(documents[near], starts[near], ends[near], unread)
            worth[near] = np.minimum(worth[near], fresh)

    def tiles(self, step: int) -> list[Piece]:
        """Windows `step` tokens apart that cover everything, the most probable first."""
        documents, starts, ends = self._windows(step)
        order = np.argsort(-self._worth(documents, starts, ends, self.probabilities), kind="stable")
        return [Piece(*row) for row in np.stack([documents, starts, ends], 1)[order].tolist()]

    def _touched(self, start: int, end: int) -> slice:
        """The sentences that a range of tokens touches."""
        of_token = self.index.sentences.of_token
        return slice(of_token[start], of_token[end - 1] + 1)

    def _last_offset(self, tokens: int) -> int:
        return max(-(-(tokens - self.length) // GRID) * GRID, 0)

    def _offsets(self, tokens: int, step: int) -> Ints:
        last = self._last_offset(tokens)
        return np.append(np.arange(0, last, step), last) if tokens else np.arange(0)

    def _windows(self, step: int) -> tuple[Ints, Ints, Ints]:
        bounds = self.index.bounds
        offsets = [self._offsets(tokens, step) for tokens in np.diff(bounds).tolist()]
        documents = np.repeat(np.arange(len(offsets)), [len(row) for row in offsets])
        starts = bounds[documents] + np.concatenate(offsets)
        return documents, starts, np.minimum(starts + self.length, bounds[documents + 1])

    def _worth(self, documents: Ints, starts: Ints, ends: Ints, probabilities: Floats) -> Floats:
        bounds = self.index.bounds
        margins = self.length * np.array(_MARGINS)[:, None]
        lows = starts + margins * (starts > bounds[documents])
        highs = ends - margins * (ends < bounds[documents + 1])
        worth: Floats = self.mass(lows, highs, probabilities).sum(axis=0)
        return worth
