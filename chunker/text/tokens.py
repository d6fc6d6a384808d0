"""Turn texts into one table of tokens, with offsets and what each token marks.

A long text repeats itself, so each distinct run of non-space characters (a form) is tokenised and
analysed once, and NumPy copies the results into place. The encoder thereby sees one space between
words, however the file was wrapped.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntFlag
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from chunker.arrays import Bools, Ints, ranges
from chunker.text.tokenizer import Tokenizer
from chunker.text.words import (
    BLOB_CHARACTERS,
    BLOB_LINE_CHARACTERS,
    BLOB_LINES,
    NUMBER,
    PAUSE,
    SENTENCE_END,
    WORD,
    mend,
    to_terms,
    without_blobs,
)

_GROUP_CHARACTERS = 200_000
"""Forms are analysed in groups of about this size, since the tokenizer's own records are large."""

_LONGEST_FORM = 10_000
_SPACE = re.compile(r"(\s+)")
_BLANK_LINE = re.compile(r"\n\s*[\r\n]|\r[^\S\n]*\r|[\f\u2029]")
_YEAR = re.compile(r"(1\d|20)\d\ds?")
_MONTHS = frozenset(
    "January February March April May June July August September October November December".split()
)
_NUMBERS = frozenset(
    "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty "
    "hundred thousand million billion half dozen percent".split()
)
_CAUSES = frozenset("because due since so cause caused reason order result therefore".split())


class Mark(IntFlag):
    """What a token marks. The marks of a word stand on its first token."""

    BOUNDARY = 1  # An answer may start here, and end just before.
    WORD = 2
    LOWER = 4
    CAPITAL = 8
    NUMBER = 16
    YEAR = 32
    MONTH = 64
    CAUSE = 128
    SENTENCE_END = 256
    PARAGRAPH_START = 512
    UNKNOWN = 1024  # A word whose first letter the tokenizer does not have.
    PAUSE = 2048  # A comma or the like.
    LABEL = 4096  # Not in the document: a cell's header, or what parts it from the next.


@dataclass(frozen=True)
class Tokens:
    """Equally long columns, one row a token. Offsets count characters of the token's own text."""

    ids: Ints
    starts: Ints
    ends: Ints
    marks: Ints

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice | Ints) -> "Tokens":
        return Tokens(*(column[rows] for column in vars(self).values()))

    def marked(self, mark: Mark) -> Bools:
        return (self.marks & int(mark)).astype(bool)


class Words(NamedTuple):
    """One row a word. A token may hold several, as SentencePiece's do in Chinese."""

    rows: Ints
    """The token that it starts in."""
    terms: Ints


class _Analysis(NamedTuple):
    """The tokens and words of forms, end to end. Offsets and rows count from a form's start."""

    tokens: Tokens
    words: Words
    token_counts: Ints
    word_counts: Ints


def tokenize(
    texts: Sequence[str], tokenizer: Tokenizer
) -> tuple[Tokens, Words, Ints, dict[str, int]]:
    """The texts' tokens and words, the rows between which each text lies, and the terms' ids."""
    form_ids, term_ids = dict[str, int](), dict[str, int]()
    splits = [_split(text, form_ids) for text in texts]
    known = _joined([_analyse(group, tokenizer, term_ids) for group in _groups(list(form_ids))])
    forms, offsets, opens_paragraph = (np.concatenate(part) for part in zip(*splits, strict=True))

    def rows_of_forms(counts: Ints) -> Ints:
        return ranges((np.cumsum(counts, dtype=np.int32) - counts)[forms], counts[forms])

    counts = known.token_counts[forms]
    edges = np.append(np.int32(0), np.cumsum(counts, dtype=np.int32))
    tokens, shift = known.tokens[rows_of_forms(known.token_counts)], np.repeat(offsets, counts)
    tokens.starts[:] += shift
    tokens.ends[:] += shift
    openers = edges[:-1][opens_paragraph]
    tokens.marks[openers[openers < len(tokens)]] |= Mark.PARAGRAPH_START.value

    chosen = rows_of_forms(known.word_counts)
    rows = known.words.rows[chosen] + np.repeat(edges[:-1], known.word_counts[forms])
    bounds = edges[np.cumsum([0, *(len(split[0]) for split in splits)])].astype(np.int64)
    return tokens, Words(rows, known.words.terms[chosen]), bounds, term_ids


def _split(text: str, form_ids: dict[str, int]) -> tuple[Ints, Ints, Bools]:
    """For each run of non-space characters: its form, its offset, whether it opens a paragraph."""
    parts = _SPACE.split(text := mend(text))
    lengths = np.fromiter(map(len, parts), np.int32, len(parts))
    if _may_hold_blobs(lengths[::2]):
        parts = _SPACE.split(without_blobs(text))
        parts = list(_cut(parts)) if max(map(len, parts[::2])) > _LONGEST_FORM else parts
        lengths = np.fromiter(map(len, parts), np.int32, len(parts))
    runs, spaces = parts[::2], parts[1::2]
    for form in dict.fromkeys(runs):
        form_ids.setdefault(form, len(form_ids))
    is_break = {space: bool(_BLANK_LINE.search(space)) for space in set(spaces)}
    return (
        np.fromiter(map(form_ids.__getitem__, runs), np.int32, len(runs)),
        (np.cumsum(lengths, dtype=np.int32) - lengths)[::2],
        np.array([True, *map(is_break.__getitem__, spaces)]),
    )


def _may_hold_blobs(run_lengths: Ints) -> bool:
    """This spares most texts the search for them."""
    long, reach = np.flatnonzero(run_lengths >= BLOB_LINE_CHARACTERS), BLOB_LINES - 1
    in_a_row = long[reach:] - long[:-reach] == reach
    return bool(in_a_row.any() or run_lengths.max() >= BLOB_CHARACTERS)


def _cut(parts: list[str]) -> Iterator[str]:
    """Runs and spaces in turn, with an empty space wherever a run is too long."""
    for number, part in enumerate(parts):
        step = len(part) + 1 if number % 2 else _LONGEST_FORM
        yield part[:step]
        for start in range(step, len(part), step):
            yield from ("", part[start : start + step])


def _groups(forms: list[str]) -> Iterator[list[str]]:
    ends = np.cumsum(np.fromiter(map(len, forms), np.int32, len(forms)) + 1)
    cuts = np.flatnonzero(np.diff(ends // _GROUP_CHARACTERS)) + 1
    return (forms[first:last] for first, last in pairwise([0, *cuts, len(forms)]))


def _joined(groups: list[_Analysis]) -> _Analysis:
    tokens, words, *counts = zip(*groups, strict=True)
    return _Analysis(
        Tokens(*map(np.concatenate, zip(*(vars(t).values() for t in tokens), strict=True))),
        Words(*map(np.concatenate, zip(*words, strict=True))),
        *map(np.concatenate, counts),
    )


def _analyse(forms: list[str], tokenizer: Tokenizer, term_ids: dict[str, int]) -> _Analysis:
    joined = "".join(f" {form}" for form in forms if form)
    lengths = np.fromiter(map(len, forms), np.int32, len(forms))
    form_ends = np.cumsum(lengths + (lengths > 0))
    form_starts = form_ends - lengths

    ids, starts = tokenizer.encode_words(joined)
    # A space that normalising makes out of a character is placed after it. Move it back.
    starts = np.minimum.accumulate(starts[::-1])[::-1]
    owner = np.searchsorted(form_ends, starts, side="right").clip(max=len(forms) - 1)
    starts = np.maximum(starts, form_starts[owner])  # Some tokenizers count the leading space.
    # A token ends where the next starts. Tokenizers' own ends leave out combining accents.
    following = np.append(starts, len(joined))[np.searchsorted(starts, starts, side="right")]
    ends = np.minimum(following, form_ends[owner])
    table = Tokens(
        ids=ids,
        starts=(starts - form_starts[owner]).astype(np.int32),
        ends=(ends - form_starts[owner]).astype(np.int32),
        marks=np.zeros(len(ids), np.int16),
    )
    rows, words = _mark(table, joined, starts, tokenizer.unknown_id) if len(ids) else (ids, [])
    terms = [term_ids.setdefault(term, len(term_ids)) for term in to_terms(words)]
    own_rows = rows - np.searchsorted(owner, owner[rows])
    return _Analysis(
        table,
        Words(own_rows.astype(np.int32), np.array(terms, np.int32)),
        *(np.bincount(of, minlength=len(forms)).astype(np.int32) for of in (owner, owner[rows])),
    )


def _mark(
    table: Tokens, joined: str, starts: Ints, unknown_id: int | None
) -> tuple[Ints, list[str]]:
    """Mark the tokens, which are at `starts` in `joined`. Returns the words, after their rows."""

    def token_at(offsets: Ints) -> Ints:
        return (np.searchsorted(starts, offsets, side="right") - 1).clip(min=0)

    matches = list(WORD.finditer(joined))
    words = [match[0] for match in matches]
    word_ends = np.fromiter(map(regex.Match.end, matches), np.int32, len(matches))
    word_starts = word_ends - np.fromiter(map(len, words), np.int32, len(words))
    # Byte-level tokenizers give several tokens one offset: a word's marks go on the first.
    last_pieces = token_at(word_starts)
    rows = np.searchsorted(starts, starts[last_pieces])
    table.marks[rows] = [_shape(word) for word in words]
    unknown = (last_pieces > rows) | (table.ids[rows] == unknown_id)
    table.marks[rows[unknown]] |= Mark.UNKNOWN.value

    inside_word = starts < np.append(word_ends, 0)[np.searchsorted(word_starts, starts) - 1]
    table.marks[~inside_word & (np.diff(starts, prepend=-1) > 0)] |= Mark.BOUNDARY.value
    insides = [(match.start() + 1, match.end()) for match in NUMBER.finditer(joined)]
    lows, highs = np.searchsorted(starts, np.array(insides, np.int32).reshape(-1, 2).T)
    table.marks[ranges(lows, highs - lows)] &= ~Mark.BOUNDARY.value
    for pattern, mark in ((SENTENCE_END, Mark.SENTENCE_END), (PAUSE, Mark.PAUSE)):
        offsets = np.array([match.end() - 1 for match in pattern.finditer(joined)], np.int32)
        table.marks[token_at(offsets)] |= mark.value
    return rows, words


_LOWER, _CAPITAL, _NUMBER = (int(Mark.WORD | m) for m in (Mark.LOWER, Mark.CAPITAL, Mark.NUMBER))
_SHAPE_OF = {
    **dict.fromkeys(_MONTHS, int(Mark.WORD | Mark.MONTH)),
    **dict.fromkeys(_NUMBERS, _LOWER | _NUMBER),
    **dict.fromkeys(_CAUSES, _LOWER | Mark.CAUSE.value),
}


def _shape(word: str) -> int:
    if word in _SHAPE_OF:
        return _SHAPE_OF[word]
    if word[0].islower():
        return _LOWER
    if word[0].isupper():
        return _CAPITAL
    if _YEAR.fullmatch(word):
        return int(Mark.WORD | Mark.YEAR)
    return _NUMBER if word[0].isdigit() else Mark.WORD.value
