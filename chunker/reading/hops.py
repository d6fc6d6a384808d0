"""Multi-hop reading: evidence changes the keywords, and is read together at the end."""

from collections.abc import Iterable

import numpy as np

from chunker.arrays import Floats, highest
from chunker.keywords.bridges import bridged
from chunker.keywords.search import Search
from chunker.reading.read import Read
from chunker.text.index import Index, Window
from chunker.text.sentences import MAX_HEADING_TOKENS

LEADS = 2
"""After a window reveals evidence, this many jumps follow it up before the policy is asked."""

_REVEALING = 0.3
_FIRST_HOPS, _LEAD_WEIGHT = 2, 0.7
JOINED_CANDIDATES = 16


class Chain:
    """The evidence that an episode has met."""

    def __init__(self, search: Search) -> None:
        self._search, self._unread = search, np.ones(len(search.index.sentences), np.float32)
        self._support: dict[int, float] = {}
        self.guide = search
        """Where the next jump should go."""
        self.leads = 0

    def add(self, read: Read) -> None:
        before = self._revealed()
        for sentence, support in read.evidence(self._search.index).items():
            self._support[sentence] = max(support, self._support.get(sentence, 0))
        for piece in read.window:
            self._search.regions.mark_read(piece, self._unread)
        if (revealed := self._revealed()) != before:
            self.leads = LEADS

            def unread(odds: Floats) -> Floats:
                return np.asarray(odds * self._unread / (odds @ self._unread + 1e-12))

            own, new = self._search.probabilities, bridged(self._search, revealed, self._unread)
            self.guide = self._search.towards((unread(own) + unread(new)) / 2)

    def joined(self) -> Window:
        """A second hop's sentence looks weak by itself, so where the best evidence leads counts."""
        search, sections = self._search, self._search.index.sentences.heading
        worth = np.zeros(len(sections))
        worth[list(self._support)] = list(self._support.values())
        for best in sorted(self._support, key=self._support.__getitem__)[-_FIRST_HOPS:]:
            elsewhere = (sections != sections[best]).astype(np.float32)
            worth += _LEAD_WEIGHT * self._support[best] * bridged(search, [best], elsewhere)
        best_first = highest(worth, JOINED_CANDIDATES).tolist()
        return join(search.index, best_first, search.regions.length)

    def _revealed(self) -> list[int]:
        return [sentence for sentence, support in self._support.items() if support >= _REVEALING]


def join(index: Index, sentences: Iterable[int], length: int) -> Window:
    """As many of `sentences` as fit in `length` tokens, each under its title, in reading order."""
    lengths, chosen = index.sentences.edges[1:] - index.sentences.edges[:-1], set[int]()
    for sentence in sentences:
        title = int(index.sentences.heading[sentence])
        has_title = lengths[title] <= MAX_HEADING_TOKENS and (
            index.sentence(title).document == index.sentence(sentence).document
        )
        added = ({sentence, title} if has_title else {sentence}) - chosen
        if (cost := lengths[list(added)].sum()) <= length:
            chosen, length = chosen | added, length - cost
    return index.joined(chosen)
