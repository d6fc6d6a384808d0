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
from chunker.text.document import Document
from chunker.text.language import ENGLISH_TERMS, Languages
from chunker.text.outline import Outline
from chunker.text.sentences import Sentences
from chunker.text.tokenizer import Tokenizer
from chunker.text.tokens import Mark, tokenize
from chunker.text.view import View

CACHED_TOKENS = 12_000_000
"""About 400 MB of indexes, which holds the largest document allowed."""

STREAMING_TOKENS = 300_000
"""Enough for a pass over a data set, which is done with each document before the next."""

_ENTRY_OVERHEAD_TOKENS = 500
_STRETCHES, _STRETCH = 24, 4
_INTRODUCED, _PARTS_AROUND = 5, 2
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


Sources = tuple[Document | str, ...]


def _as_documents(sources: Sources) -> tuple[Document, ...]:
    return tuple(Document(source) if isinstance(source, str) else source for source in sources)


def window_rows(window: Window) -> Ints:
    return np.concatenate([np.arange(piece.start, piece.end) for piece in window])


class Index:
    """The documents' tokens end to end, their sentences, and where each term occurs."""

    def __init__(self, sources: Sources, tokenizer: Tokenizer) -> None:
        documents = _as_documents(sources)
        self.texts, views = tuple(d.text for d in documents), list(map(View, documents))
        self.tokens, words, self.bounds, self._term_ids = tokenize(
            [v.text for v in views], tokenizer
        )
        for view, first, last in zip(views, self.bounds, self.bounds[1:], strict=False):
            if view.is_edited:
                own = self.tokens[first:last]
                own.starts[:], own.ends[:], is_label = view.in_document(own.starts, own.ends)
                own.marks[is_label] |= Mark.LABEL.value
        self.outline = Outline.of(documents, self.tokens, self.bounds)
        self.sentences = Sentences(self.tokens, self.bounds, self.outline)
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
        """Names, numbers and tables say little of a language, so the prose's plain words decide."""
        is_row = np.array([*(block.kind == "row" for block in self.outline.blocks), False])
        is_prose = ~is_row[self.outline.block_at(self.sentences.edges[:-1])]
        plain = self.tokens.marked(Mark.LOWER) & is_prose[self.sentences.of_token]
        english = sum(len(self.occurrences(term)) for term in ENGLISH_TERMS)
        return Languages.of(int(plain.sum()), english, self._stretches(np.flatnonzero(is_prose)))

    def _stretches(self, sentences: Ints) -> Iterator[str]:
        """Runs of a few of them, evenly spread."""
        for first in range(0, len(sentences), max(len(sentences) // _STRETCHES, _STRETCH)):
            yield " ".join(self.text(self.sentence(n)) for n in sentences[first:][:_STRETCH])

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
        """A row or an item is whole, and a heading or a lead-in has what it introduces."""
        start, end = self.outline.unit_around(piece.start, piece.end)
        first, last = self.sentences.of_token[
            [start, min(end, self.bounds[piece.document + 1]) - 1]
        ]
        is_rest = self.sentences.is_rest
        first -= int(np.cumprod(is_rest[: first + 1][::-1][:_PARTS_AROUND]).sum())
        last += int(np.cumprod(is_rest[last + 1 :][:_PARTS_AROUND]).sum())
        introduced = self.sentences.parent[last + 1 :][:_INTRODUCED] == last
        last += int(np.cumprod(introduced).sum())
        return Piece(piece.document, *self.sentences.edges[[first, last + 1]].tolist())

    def characters(self, piece: Piece) -> tuple[int, int]:
        return int(self.tokens.starts[piece.start]), int(self.tokens.ends[piece.end - 1])

    def section(self, piece: Piece) -> str | None:
        """The heading that it stands under."""
        heading = self.outline.section_at(piece.start)
        return heading and " ".join(self.texts[piece.document][heading.start : heading.end].split())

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
        self._indexes: LRUCache[tuple[Document, ...], Index] = LRUCache(
            tokens, lambda index: min(len(index.tokens) + _ENTRY_OVERHEAD_TOKENS, tokens)
        )

    def get(self, sources: Sources) -> Index:
        key = tuple(Document(d.text, stated_blocks=d.stated_blocks) for d in _as_documents(sources))
        with self._lock:
            index = self._indexes.get(key)
        if index is None:
            index = Index(key, self.tokenizer)
            with self._lock:
                self._indexes[key] = index
        return index

    def keep_only(self, is_wanted: Callable[[tuple[Document, ...]], bool]) -> bool:
        """Forget all other texts. Returns whether there were any."""
        with self._lock:
            unwanted = [texts for texts in self._indexes if not is_wanted(texts)]
            for texts in unwanted:
                del self._indexes[texts]
        if unwanted:
            self.tokenizer.clear_cache()
        return bool(unwanted)
