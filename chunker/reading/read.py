"""What one read found, in features that any encoder and window length can give."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from chunker.arrays import Array, Bools, Floats, Ints, equal_pairs, softmax
from chunker.encoder.head import SpanLogits
from chunker.encoder.labels import KIND, KINDS, Kind
from chunker.encoder.probes import LogitScale
from chunker.keywords.search import Search
from chunker.reading.details import details
from chunker.reading.spans import choose_spans
from chunker.text.index import Index, Piece, Window, window_rows
from chunker.text.tokens import Mark

POSITIONS = 12
"""A window's profile has this many relative positions, however long the window is."""

PROFILE_CHANNELS, CHUNK_FEATURES, SPAN_FEATURES = 4, 6, 29

_FAR = 1000


@dataclass(frozen=True)
class Read:
    window: Window
    spans: list[Piece]
    span_features: Floats  # (spans, SPAN_FEATURES)
    span_details: Floats  # (spans, DETAILS)
    span_terms: Ints  # (2, words): the span that each word is in, and its term
    near_cuts: Floats  # (spans, 2): from 0 to 1, how near each span is to the window's cut edges
    chunk_features: Floats  # (CHUNK_FEATURES,)
    profile: Floats  # (POSITIONS, PROFILE_CHANNELS)
    logits: SpanLogits

    @property
    def kind(self) -> Kind:
        return cast(Kind, self.logits.labels.get(KIND, "span"))

    def says(self, span: Piece, index: Index) -> str:
        """The answer that one of its spans stands for: for yes or no, the span is the reason."""
        return index.text(span) if self.kind == "span" else self.kind

    def evidence(self, index: Index) -> dict[int, float]:
        """The probability that each of its sentences supports the answer, if a head says."""
        if not len(self.logits.evidence):
            return {}
        of_token = index.sentences.of_token[window_rows(self.window)]
        sentences, firsts = np.unique(of_token, return_index=True)
        support = (1 + np.tanh(self.logits.evidence[firsts] / 2)) / 2
        return dict(zip(sentences.tolist(), support.tolist(), strict=True))

    @property
    def margin(self) -> float:
        """The best span over "no answer": about 0 on unrelated text, and 1 on the answer."""
        return float(self.chunk_features[1])


def describe(search: Search, window: Window, logits: SpanLogits, scale: LogitScale) -> Read:
    index, rows = search.index, window_rows(window)
    pieces = np.repeat(np.arange(len(window)), [piece.end - piece.start for piece in window])
    firsts, lasts = choose_spans(index, rows, pieces, logits).T
    spans = [
        Piece(window[pieces[first]].document, int(rows[first]), int(rows[last]) + 1)
        for first, last in zip(firsts, lasts, strict=True)
    ]
    positions = np.arange(len(rows))
    inside = (positions >= firsts[:, None]) & (positions <= lasts[:, None])  # (spans, positions)
    matched = _matched_terms(search, rows)
    starts, ends = softmax(logits.starts), softmax(logits.ends)

    totals = logits.starts[firsts] + logits.ends[lasts]
    null = logits.null_start + logits.null_end
    top = totals[0] if spans else min(scale.span_zero, null + scale.margin_zero)
    strength = (top - scale.span_zero) / scale.span_unit
    margin = (top - null - scale.margin_zero) / scale.margin_unit
    near_cuts = _nearness_to_cuts(search, window, firsts, lasts)
    span_columns = [
        np.full(len(spans), strength),
        np.full(len(spans), margin),
        (totals - top) / scale.span_unit * 3,
        starts[firsts] * ends[lasts],
        np.log(starts[firsts] + 1e-6) / 5,
        np.log(ends[lasts] + 1e-6) / 5,
        inside @ (np.cumsum(starts) * np.cumsum(ends[::-1])[::-1]) / (lasts - firsts + 1),
        *near_cuts.T,
        *_wording(search, rows, inside, firsts, lasts),
        *_keywords_around(search, rows, matched, firsts, lasts),
    ]

    sentences = index.sentences.of_token[rows]
    density = search.probabilities[sentences] / np.diff(index.sentences.edges)[sentences]
    mass = density.sum()
    seen = search.term_weights @ matched.any(axis=1)
    channels = np.stack([density / (mass + 1e-12), search.term_weights @ matched, starts, ends], 1)
    profile = np.zeros((POSITIONS, PROFILE_CHANNELS), np.float32)
    np.add.at(profile, positions * POSITIONS // len(rows), channels)

    word_positions, word_numbers = equal_pairs(rows, index.word_rows)
    terms, (owners, words) = index.word_terms[word_numbers], np.nonzero(inside[:, word_positions])
    if (kind := logits.labels.get(KIND, "span")) != "span":
        # Every span then says the same, which is one word that no text has.
        owners, words = np.arange(len(spans)), np.zeros(len(spans), int)
        terms = np.array([-1 - KINDS.index(cast(Kind, kind))])
    chunk = [strength, margin, starts.max() * ends.max(), mass, _log_share(mass), seen]
    return Read(
        window=window,
        spans=spans,
        span_features=np.array(span_columns, np.float32).T,
        span_details=details(search, window, logits, scale, inside),
        span_terms=np.stack([owners, terms[words]], dtype=np.int32),
        near_cuts=near_cuts,
        chunk_features=np.array(chunk, np.float32),
        profile=profile,
        logits=logits,
    )


def _log_share(share: Floats | np.floating) -> Floats:
    return np.asarray(np.log(share + 1e-4) / 4 + 1)


def _matched_terms(search: Search, rows: Ints) -> Floats:
    """(terms, positions): 1 where a term of the question stands."""
    matched = np.zeros((len(search.term_weights), len(rows)), np.float32)
    positions, found = equal_pairs(rows, search.match_rows)
    matched[search.match_terms[found], positions] = 1
    return matched


def _nearness_to_cuts(search: Search, window: Window, firsts: Ints, lasts: Ints) -> Floats:
    """A document's own start and end cut nothing off."""
    bounds, length = search.index.bounds, sum(piece.end - piece.start for piece in window)
    before = firsts + _FAR * (window[0].start == bounds[window[0].document])
    after = length - 1 - lasts + _FAR * (window[-1].end == bounds[window[-1].document + 1])
    nearness: Floats = np.exp(-np.stack([before, after], axis=1) / 8)
    return nearness


def _wording(search: Search, rows: Ints, inside: Bools, firsts: Ints, lasts: Ints) -> list[Array]:
    """What each span is made of, and how it sits in its sentence."""
    index = search.index
    tokens, sentences = index.tokens[rows], index.sentences
    kinds = (Mark.WORD, Mark.CAPITAL, Mark.NUMBER, Mark.YEAR | Mark.MONTH, Mark.PAUSE)
    marked = np.stack([tokens.marked(kind) for kind in kinds], axis=1, dtype=np.float32)
    words, capitals, numbers, dates, pauses = (inside @ marked).T
    opening, closing = sentences.of_token[rows[firsts]], sentences.of_token[rows[lasts]]
    before, after = (
        index.tokens[np.clip(neighbours, 0, len(index.tokens) - 1)]
        for neighbours in (rows[firsts] - 1, rows[lasts] + 1)
    )
    return [
        np.log(words) / 2,
        words == 1,
        capitals / words,
        numbers > 0,
        dates > 0,
        np.log1p(pauses),
        rows[firsts] == sentences.edges[opening],
        rows[lasts] + 2 >= sentences.edges[closing + 1],
        before.marked(Mark.PAUSE),
        after.marked(Mark.PAUSE),
        closing > opening,
        sentences.paragraph[closing] > sentences.paragraph[opening],
    ]


def _keywords_around(
    search: Search, rows: Ints, matched: Floats, firsts: Ints, lasts: Ints
) -> list[Floats]:
    """How much of the question stands in each span, before it, after it and in its sentence."""
    positions = np.arange(len(rows))
    ahead, behind = firsts[:, None] - positions, positions - lasts[:, None]  # (spans, positions)
    distance = np.maximum(ahead, behind)
    reaches = np.stack(
        [
            distance <= 0,
            (ahead > 0) * np.exp(-distance.clip(0) / 8),
            (behind > 0) * np.exp(-distance.clip(0) / 8),
            (distance > 0) * np.exp(-distance.clip(0) / 30),
        ]
    )
    terms, places = np.nonzero(matched)
    nearest = np.zeros((len(matched), *reaches.shape[:2]))
    np.maximum.at(nearest, terms, np.moveaxis(reaches[:, :, places], 2, 0))
    sentence = search.index.sentences.of_token[rows[firsts]]
    return [
        *np.tensordot(search.term_weights, nearest, axes=1),
        (distance <= 0) @ matched.sum(axis=0) / (lasts - firsts + 1),
        search.coverage[sentence],
        search.probabilities[sentence],
        _log_share(search.probabilities[sentence]),
    ]
