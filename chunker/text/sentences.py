"""Sentences, paragraphs and headings: the units that keywords are scored over."""

import numpy as np

from chunker.arrays import Floats, Ints, highest
from chunker.text.outline import NONE, Outline
from chunker.text.tokens import Mark, Tokens

MAX_SENTENCE_TOKENS = 64
"""Longer stretches, such as tables and lists, are cut into equal parts."""

MAX_HEADING_TOKENS = 20
_MANY_SENTENCES, _SHORTEST_MEAN = 50_000, 16
_COUNTED = (Mark.CAPITAL, Mark.NUMBER, Mark.YEAR, Mark.MONTH, Mark.CAUSE)
SENTENCE_FEATURES = len(_COUNTED) + 8


class Sentences:
    """Sentence `i` is tokens `edges[i]` to `edges[i + 1]`. Other arrays have one row a sentence."""

    def __init__(self, tokens: Tokens, bounds: Ints, outline: Outline) -> None:
        """`bounds` are the rows between which each document lies."""
        opens_paragraph, closes = (
            tokens.marked(Mark.PARAGRAPH_START),
            tokens.marked(Mark.SENTENCE_END),
        )
        opens = opens_paragraph | (np.roll(closes, 1) & ~tokens.marked(Mark.LOWER))
        whole = np.append(_thinned(np.flatnonzero(opens), bounds), len(tokens))
        parts = np.concatenate([[0], np.cumsum(-(-np.diff(whole) // MAX_SENTENCE_TOKENS))])
        self.edges = np.interp(np.arange(parts[-1] + 1), parts, whole).round().astype(np.int32)

        starts, lengths = self.edges[:-1], np.diff(self.edges)
        numbers = np.arange(len(starts), dtype=np.int32)
        self.of_token = np.repeat(numbers, lengths)
        first, closed = opens_paragraph[starts], closes[self.edges[1:] - 1]
        last = np.roll(first, -1)
        self.is_rest = ~opens[starts]
        """Whether it goes on from the one before, which was cut for its length."""
        self.paragraph = np.cumsum(first) - 1
        is_heading = first & last & ~closed & (lengths <= MAX_HEADING_TOKENS)
        self.heading = np.maximum.accumulate(np.where(is_heading, numbers, 0))
        """The heading above each sentence, or else the opening sentence."""
        self.parent = self._parents(outline)
        """What each is read under: its list's lead-in, or else its heading. Or `NONE`."""

        counts = [np.add.reduceat(tokens.marked(mark), starts, dtype=np.int32) for mark in _COUNTED]
        words = np.add.reduceat(tokens.marked(Mark.WORD), starts, dtype=np.int32)
        lead = np.exp((self.heading - numbers) / 4)
        columns = [np.log(lengths) - 3, words / lengths, first, last, closed, opens[starts]]
        self.features: Floats = np.stack(
            [*np.log1p(counts), *columns, is_heading, lead], axis=1, dtype=np.float32
        )

    def _parents(self, outline: Outline) -> Ints:
        if not outline.blocks:
            return np.full(len(self), NONE)
        block = outline.block_at(self.edges[:-1])
        ends = np.append(outline.firsts[1:], self.edges[-1])
        firsts, lasts = (
            self.of_token[rows.clip(0, self.edges[-1] - 1)] for rows in (outline.firsts, ends - 1)
        )
        headings = np.where(outline.headings == NONE, NONE, firsts[outline.headings])
        parents = np.where(outline.lead_ins == NONE, headings, lasts[outline.lead_ins])[block]
        return np.where((block == NONE) | (parents >= np.arange(len(self))), NONE, parents)

    def __len__(self) -> int:
        return len(self.edges) - 1


def _thinned(starts: Ints, bounds: Ints) -> Ints:
    """A search costs by the sentence, so in a huge list of short ones the shortest are joined."""
    tokens = int(bounds[-1])
    most = max(_MANY_SENTENCES, tokens // _SHORTEST_MEAN)
    if len(starts) <= most:
        return starts
    lengths = np.diff(starts, append=tokens).astype(np.float32)
    beside = np.maximum(lengths, np.append(np.inf, lengths[:-1]))
    return np.union1d(starts[highest(beside, most)], bounds[bounds < tokens])
