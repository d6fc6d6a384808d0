"""Everything about a collection of documents that does not depend on the question."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from chunker.arrays import Ints
from chunker.text.language import ENGLISH_TERMS, Languages
from chunker.text.sentences import Sentences
from chunker.text.tokenizer import Tokenizer
from chunker.text.tokens import Mark, tokenize

CACHED_TOKENS = 12_000_000
"""About 400 MB of indexes, which holds the largest document allowed."""

STREAMING_TOKENS = 300_000
"""Enough for a pass over a data set, which is done with each document before the next."""

_ENTRY_OVERHEAD_TOKENS = 500
_STRETCHES, _STRETCH = 24, 128
_LINE_END = re.compile(r"\r\n?|\n")


class Piece(NamedTuple):
    """A range of the index's tokens that lies inside one document."""

    document: int
    start: int
    end: int

    def overlaps(self, other: "Piece") -> bool:
        return self.start < other.end and other.start < self.end

    def holds(self, other: "Piece") -> bool:
        return self.start <= other.start < other.end <= self.end


Window = tuple[Piece, ...]
"""What the encoder reads in one pass: one stretch of text, or sentences from several places."""


def window_rows(window: Window) -> Ints:
    return np.concatenate([np.arange(piece.start, piece.end) for piece in window])


class Index:
    """The documents' tokens end to end, their sentences, and where each term occurs."""

    def __init__(self, texts: tuple[str, ...], tokenizer: Tokenizer) -> None:
        self.texts = texts
        self.tokens, words, self.bounds, self._term_ids = tokenize(texts, tokenizer)
        self.sentences = Sentences(self.tokens, self.bounds)
        self.terms = sorted(self._term_ids)
        self.terms_by_id = list(self._term_ids)
        self.word_rows, self.word_terms = words
        """For each word: the token that it starts in, and its term's id."""
        self.unknown_share = self.tokens.marked(Mark.UNKNOWN).sum() / max(len(self.word_rows), 1)
        """The share of words that start with a letter which the tokenizer does not have."""
        self.notes: dict[object, Ints] = {}
        """Tables that annotators make once and keep here."""
        self._line_starts: dict[int, Ints] = {}
        self._postings = np.argsort(self.word_terms, kind="stable").astype(np.int32)
        self._first_posting = np.searchsorted(
            self.word_terms[self._postings], np.arange(len(self.terms) + 1, dtype=np.int32)
        )

    @cached_property
    def languages(self) -> Languages:
        """Names, numbers and headings say nothing of a language, so plain words decide."""
        plain = int(self.tokens.marked(Mark.LOWER).sum())
        english = sum(len(self.occurrences(term)) for term in ENGLISH_TERMS)
        return Languages.of(plain, english, self._stretches())

    def _stretches(self) -> Iterator[str]:
        """Of text, evenly spread."""
        for start in range(0, len(self.tokens), max(len(self.tokens) // _STRETCHES, _STRETCH)):
            document = self.document_at(start)
            end = min(start + _STRETCH, int(self.bounds[document + 1]))
            yield self.text(Piece(document, start, end))

    def occurrences(self, term: str) -> Ints:
        """The numbers of the words that match `term`, in order."""
        if (number := self._term_ids.get(term)) is None:
            return self._postings[:0]
        return self._postings[self._first_posting[number] : self._first_posting[number + 1]]

    def terms_starting(self, prefix: str) -> list[str]:
        first, last = (bisect_left(self.terms, key) for key in (prefix, prefix + "\U0010ffff"))
        return self.terms[first:last]

    def document_at(self, token: int) -> int:
        return int(np.searchsorted(self.bounds, token, side="right")) - 1

    def sentence(self, number: int) -> Piece:
        start, end = self.sentences.edges[number : number + 2].tolist()
        return Piece(self.document_at(start), start, end)

    def joined(self, sentences: Iterable[int]) -> Window:
        """In reading order, with neighbours as one piece."""
        pieces: list[Piece] = []
        for piece in map(self.sentence, sorted(sentences)):
            if pieces and (pieces[-1].document, pieces[-1].end) == piece[:2]:
                piece = piece._replace(start=pieces.pop().start)
            pieces.append(piece)
        return tuple(pieces)

    def sentences_around(self, piece: Piece) -> Piece:
        first, last = self.sentences.of_token[[piece.start, piece.end - 1]]
        return Piece(piece.document, *self.sentences.edges[[first, last + 1]].tolist())

    def characters(self, piece: Piece) -> tuple[int, int]:
        return int(self.tokens.starts[piece.start]), int(self.tokens.ends[piece.end - 1])

    def line_at(self, document: int, offset: int) -> int:
        """The line, counted from 1, that holds the character at `offset`."""
        if document not in self._line_starts:
            ends = (found.end() for found in _LINE_END.finditer(self.texts[document]))
            self._line_starts[document] = np.fromiter(ends, np.int32)
        return 1 + int(np.searchsorted(self._line_starts[document], offset, side="right"))

    def text(self, piece: Piece) -> str:
        return self.texts[piece.document][slice(*self.characters(piece))]

    def piece_at(self, document: int, start: int, end: int) -> Piece:
        """The tokens that overlap a range of characters."""
        first, last = map(int, self.bounds[document : document + 2])
        return Piece(
            document,
            first + int(np.searchsorted(self.tokens.ends[first:last], start, side="right")),
            first + int(np.searchsorted(self.tokens.starts[first:last], end)),
        )


class IndexCache:
    """Indexes by content. Those used longest ago make room for new ones."""

    def __init__(self, tokenizer: Tokenizer, tokens: int = CACHED_TOKENS) -> None:
        self.tokenizer = tokenizer
        self._lock = Lock()
        self._indexes: LRUCache[tuple[str, ...], Index] = LRUCache(
            tokens, lambda index: min(len(index.tokens) + _ENTRY_OVERHEAD_TOKENS, tokens)
        )

    def get(self, texts: tuple[str, ...]) -> Index:
        with self._lock:
            index = self._indexes.get(texts)
        if index is None:
            index = Index(texts, self.tokenizer)
            with self._lock:
                self._indexes[texts] = index
        return index

    def keep_only(self, is_wanted: Callable[[tuple[str, ...]], bool]) -> bool:
        """Forget all other texts. Returns whether there were any."""
        with self._lock:
            unwanted = [texts for texts in self._indexes if not is_wanted(texts)]
            for texts in unwanted:
                del self._indexes[texts]
        if unwanted:
            self.tokenizer.clear_cache()
        return bool(unwanted)
