"""One question's view of an index, before anything is read."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from chunker.arrays import Floats
from chunker.keywords.history import nearness
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import Matches, match
from chunker.keywords.question import KINDS, Question
from chunker.keywords.regions import Regions
from chunker.keywords.shortlist import shortlist
from chunker.runtime import Network
from chunker.text.index import Index, Piece

KEYWORD_FEATURES = len(KINDS) + 7


@dataclass(frozen=True)
class Scorers:
    """One scores every sentence. The other, if there is one, looks closer at the best few."""

    lexicon: Lexicon
    sentences: Network
    words: Network | None = None

    def score_sentences(self, question: Question, index: Index) -> tuple[Matches, Floats]:
        matches = match(question, index, self.lexicon)
        (scores,) = self.sentences(
            channels=matches.channels[None],
            terms=matches.term_features[None],
            sentences=index.sentences.features[None],
            kinds=question.kinds[None],
        )
        return matches, scores[0]


class Search:
    """Scores every sentence of `index`, which must have some, against `question`."""

    def __init__(self, question: Question, index: Index, scorers: Scorers, window: int) -> None:
        matches, scores = scorers.score_sentences(question, index)
        odds = shares(scores)
        if scorers.words:
            listed = shortlist(question, index, scorers.lexicon, matches, scores)
            if count := len(listed.sentences):
                closer, _ = scorers.words(**{k: row[None] for k, row in listed.inputs.items()})
                odds[listed.sentences] = odds[listed.sentences].sum() * shares(closer[0, :count])
        if question.earlier:
            turns = [shares(scorers.score_sentences(t, index)[1]) for t in question.earlier]
            odds = odds * nearness(turns)
            odds /= odds.sum()
        self.question, self.index, self.scorers = question, index, scorers
        self.coverage = matches.coverage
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
        self._ranked: list[Piece] = []
        self._unranked = self.regions.best_first()

    def towards(self, probabilities: Floats) -> "Search":
        """The same search, with its regions ranked by other probabilities."""
        other = copy(self)
        other._rank(probabilities, self.regions.length)
        return other

    def region(self, rank: int) -> Piece | None:
        """The window at `rank` (from 0) in the keywords' order, which no read changes."""
        self._ranked.extend(islice(self._unranked, max(rank + 1 - len(self._ranked), 0)))
        return self._ranked[rank] if rank < len(self._ranked) else None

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
