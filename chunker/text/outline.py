"""Bring documents' blocks to their tokens: where sentences end, and what each stands under."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chunker.arrays import Ints, ranges
from chunker.formats.blocks import Block
from chunker.text.document import Document
from chunker.text.tokens import Mark, Tokens

NONE = -1

_LONGEST_UNIT = 500
"""In characters."""

_MARKER = re.compile(r"[\w.]{1,12}\.(?= )")
_LONGEST_CELL = 200
"""A longer cell is prose, and keeps its own sentences."""


class Outline(NamedTuple):
    """For each block of all the documents, in order."""

    blocks: list[Block]
    firsts: Ints
    """Its first token."""
    headings: Ints
    """The block that it stands under, or `NONE`. For a heading, that is a higher one."""
    lead_ins: Ints
    """For an item or a row, the block that introduces it."""

    @classmethod
    def of(cls, documents: Sequence[Document], tokens: Tokens, bounds: Ints) -> "Outline":
        """This also marks the `tokens`, so that a block starts a paragraph, and a row is whole."""
        blocks, firsts, links = list[Block](), [], list[tuple[int, int]]()
        for document, first, last in zip(documents, bounds, bounds[1:], strict=False):
            firsts.append(first + _mark(document, tokens[first:last]))
            links += _links(document.blocks, len(blocks))
            blocks += document.blocks
        return cls(blocks, np.concatenate(firsts), *np.array(links, np.int32).reshape(-1, 2).T)

    def block_at(self, tokens: Ints | int) -> Ints:
        """`NONE` before the first."""
        return np.asarray(np.searchsorted(self.firsts, tokens, side="right") - 1)

    def unit_around(self, start: int, end: int) -> tuple[int, int]:
        """The tokens of the row or item that they start in, or else the same again."""
        number = int(self.block_at(start))
        if number == NONE or self.blocks[number].kind not in ("row", "item"):
            return start, end
        first, last = np.append(self.firsts[number : number + 2], start + _LONGEST_UNIT)[:2]
        is_short = self.blocks[number].end - self.blocks[number].start <= _LONGEST_UNIT
        return (int(first), max(int(last), end)) if is_short else (start, end)

    def section_at(self, token: int) -> Block | None:
        if (number := int(self.block_at(token))) == NONE:
            return None
        is_heading = self.blocks[number].kind == "heading"
        number = number if is_heading else int(self.headings[number])
        return None if number == NONE else self.blocks[number]


def _mark(document: Document, tokens: Tokens) -> Ints:
    """Returns each block's first token."""

    def rows(offsets: Sequence[int]) -> Ints:
        return np.searchsorted(tokens.starts, np.array(offsets, np.int32))

    text, blocks = document.text, document.blocks
    firsts = rows([block.start for block in blocks])
    tokens.marks[firsts[firsts < len(tokens)]] |= Mark.PARAGRAPH_START.value

    unbroken = [
        cell[:2] for b in blocks for cell in b.cells if cell.end - cell.start < _LONGEST_CELL
    ]
    markers = (_MARKER.match(text, b.start) for b in blocks if b.kind in ("item", "heading"))
    if unbroken := unbroken + [match.span() for match in markers if match]:
        lows, highs = map(rows, zip(*unbroken, strict=True))
        tokens.marks[ranges(lows, highs - lows)] &= ~Mark.SENTENCE_END.value
    return firsts


def _links(blocks: Sequence[Block], shift: int) -> Iterator[tuple[int, int]]:
    headings: list[int] = []
    lead_ins: list[int] = []
    """The open list's lead-in, and then its latest item at each depth."""
    for number, block in enumerate(blocks):
        while block.kind == "heading" and headings and blocks[headings[-1]].level >= block.level:
            headings.pop()
        depth = block.level if block.kind == "item" else 0
        if block.kind == "row":
            depth = 2 if len(block.cells) > 1 else 1  # A row of one cell names a group of rows.
        lead_ins = lead_ins[:depth]
        lead_in = lead_ins[-1] + shift if lead_ins else NONE
        yield headings[-1] + shift if headings else NONE, lead_in
        headings += [number] * (block.kind == "heading")
        lead_ins += [number] * (block.kind in ("paragraph", "item") or len(block.cells) == 1)
