"""One question's view of an index, before anything is read."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from chunker.arrays import Floats
from chunker.keywords.digests import digests
from chunker.keywords.history import nearness
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import Matches, match
from chunker.keywords.question import KINDS, Question
from chunker.keywords.regions import Regions
from chunker.keywords.shortlist import shortlist
from chunker.runtime import Network
from chunker.text.index import Index, Piece, Window

KEYWORD_FEATURES = len(KINDS) + 7

_SENTENCES_AT_ONCE = 16_384
"""ONNX Runtime never gives back the memory that its largest input took."""

T = TypeVar("T")


@dataclass(frozen=True)
class Scorers:
    """One scores every sentence. The other, if there is one, looks closer at the best few."""

    lexicon: Lexicon
    sentences: Network
    words: Network | None = None

    def score_sentences(self, question: Question, index: Index) -> tuple[Matches, Floats]:
        matches = match(question, index, self.lexicon)
        scores = [
            self.sentences(
                channels=matches.channels[None, :, :, first : first + _SENTENCES_AT_ONCE],
                terms=matches.term_features[None],
                sentences=index.sentences.features[None, first : first + _SENTENCES_AT_ONCE],
                kinds=question.kinds[None],
            )[0][0]
            for first in range(0, len(index.sentences), _SENTENCES_AT_ONCE)
        ]
        return matches, np.concatenate(scores)


class _Ranking(Generic[T]):
    """Worked out only as far as it is asked for."""

    def __init__(self, best_first: Iterator[T]) -> None:
        self._rest = best_first
        self._known: list[T] = []

    def at(self, rank: int) -> T | None:
        self._known.extend(islice(self._rest, max(rank + 1 - len(self._known), 0)))
        return self._known[rank] if rank < len(self._known) else None


class Search:
    """Scores every sentence of `index`, which must have some, against `question`.

    With a `longest_digest`, in tokens, jumps lead to digests and not to regions. A digest may
    take `context` more tokens for headings.
    """

    def __init__(
        self,
        question: Question,
        index: Index,
        scorers: Scorers,
        window: int,
        longest_digest: int = 0,
        context: int = 0,
    ) -> None:
        matches, scores = scorers.score_sentences(question, index)
        odds = shares(scores)
        self.first_words: dict[int, float] = {}
        """By token, the word scorer's probability that the answer starts there."""
        if scorers.words:
            listed = shortlist(question, index, scorers.lexicon, matches, scores)
            if count := len(listed.sentences):
                closer, words = scorers.words(**{k: row[None] for k, row in listed.inputs.items()})
                odds[listed.sentences] = odds[listed.sentences].sum() * shares(closer[0, :count])
                starts = shares(words[0, : len(listed.tokens)])
                for token, share in zip(listed.tokens.tolist(), starts.tolist(), strict=True):
                    self.first_words[token] = self.first_words.get(token, 0.0) + share
        if question.earlier:
            turns = [shares(scorers.score_sentences(t, index)[1]) for t in question.earlier]
            odds = odds * nearness(turns)
            odds /= odds.sum()
        self.question, self.index, self.scorers = question, index, scorers
        self.coverage, self.longest_digest = matches.coverage, longest_digest
        self._context = context
        self._rank(odds, window)

        rows = np.concatenate(matches.rows)
        order = np.argsort(rows)
        counts = [len(term_rows) for term_rows in matches.rows]
        self.term_weights = matches.weights
        self.match_rows = rows[order]
        """The tokens at which a term of the question occurs, and below, which term it is."""
        self.match_terms = np.repeat(np.arange(len(counts), dtype=np.int8), counts)[order]
        self._absent = float(matches.weights @ np.equal(counts, 0))
        self._best_score = float(scores.max())

    def _rank(self, probabilities: Floats, window: int) -> None:
        self.probabilities = probabilities
        """For each sentence, the probability that the answer starts in it."""
        self.regions = Regions(self.index, probabilities, window)
        self._best_regions = _Ranking(self.regions.best_first())
        sizes = window, self.longest_digest, self._context
        self._digests = _Ranking(digests(self.index, probabilities, *sizes))

    def towards(self, probabilities: Floats) -> "Search":
        """The same search, with its regions ranked by other probabilities."""
        other = copy(self)
        other._rank(probabilities, self.regions.length)
        return other

    def region(self, rank: int) -> Piece | None:
        """The window at `rank` (from 0) in the keywords' order, which no read changes."""
        return self._best_regions.at(rank)

    def jump(self, rank: int) -> Window | None:
        """What an episode that only jumps would read at that turn."""
        if self.longest_digest:
            return self._digests.at(rank)
        return None if (region := self.region(rank)) is None else (region,)

    @cached_property
    def keyword_vector(self) -> Floats:
        """What the keywords say of the whole search: the chunk LSTM starts from this."""
        sentence_length = self.probabilities @ np.diff(self.index.sentences.edges)
        summary = [
            np.log(len(self.question.terms)) - 2,
            self._absent,
            self.coverage.max(),
            self.coverage @ self.probabilities,
            self.probabilities.max(),
            self._best_score / 10,
            np.log(sentence_length) - 3,
        ]
        return np.array([*self.question.kinds, *summary], np.float32)


def shares(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(), dtype=np.float64)
    return np.asarray(odds / odds.sum())
