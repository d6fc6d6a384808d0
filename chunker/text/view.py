"""A document as the encoder and the keywords see it: each cell after its column's header.

The document's own text stays as it is, so the view's offsets are mapped back to it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chunker.arrays import Bools, Ints
from chunker.errors import InputError
from chunker.formats.blocks import MAX_CHARACTERS, Block
from chunker.text.document import Document

_ROW_CHARACTERS = 190
"""A longer row is read in parts, each after the row's name, so that a part is one sentence."""

_NAME_CHARACTERS, _CELL_CHARACTERS = 60, 10
_POWER = "^"
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_AFTER_HEADING = re.compile(r"[*_:# ]*(?:\r?\n([-=~^])\1\1+(?=\s|$))?")
_STRUCK_OUT = re.compile(r"~~(?=[^\s~])[^~\n]{1,500}(?<=\S)~~|<(del|s|strike)>[^<]{1,500}</\1>")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class View:
    def __init__(self, document: Document) -> None:
        source, parts, done = document.text, [], 0
        edits, size = [Edit(0, 0, "")], 0
        for edit in sorted(
            [*_block_edits(document), *_inline_edits(document)], key=lambda e: e[:2]
        ):
            if edit.end >= done:
                edit = edit._replace(start=max(edit.start, done))
                parts += [source[done : edit.start], edit.text]
                edits.append(edit)
                done, size = edit.end, size + len(edit.text)
                if size > MAX_CHARACTERS:
                    raise InputError(f"{document.file or 'the text'} has too many cells to index")
        self.text = "".join([*parts, source[done:]]) if parts else source
        self._starts, self._ends = np.array([edit[:2] for edit in edits], np.int32).T
        lengths = np.array([len(edit.text) for edit in edits], np.int32)
        self._own_ends = self._ends + np.cumsum(lengths - self._ends + self._starts, dtype=np.int32)
        self._own_starts = self._own_ends - lengths
        self._is_label = np.array([edit.text != _POWER for edit in edits])

    @property
    def is_edited(self) -> bool:
        return len(self._starts) > 1

    def in_document(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Bools]:
        """Tokens' offsets, and which are labels. What was put in has no width in the document."""
        edit = np.searchsorted(self._own_starts, starts, side="right") - 1
        is_put_in, shift = starts < self._own_ends[edit], (self._ends - self._own_ends)[edit]
        next_edit = np.append(self._starts, np.int32(2**31 - 1))[edit + 1]
        return (
            np.where(is_put_in, self._ends[edit], starts + shift),
            np.where(is_put_in, self._ends[edit], np.minimum(ends + shift, next_edit)),
            is_put_in & self._is_label[edit],
        )


def _block_edits(document: Document) -> Iterator[Edit]:
    text, end = document.text, 0
    for block in document.blocks:
        if block.kind == "row":
            yield Edit(end, block.start, "\n\n")  # Bars and borders go.
            yield from _labels(block, text)
        elif block.kind == "heading":
            if text[end : block.start].strip():  # Its hashes or stars go, and so does an underline.
                yield Edit(end, block.start, "\n\n")
            if (markup := _AFTER_HEADING.match(text, block.end)) and markup[0].strip():
                yield Edit(*markup.span(), "\n\n")
        end = block.end


def _labels(row: Block, text: str) -> Iterator[Edit]:
    """As "For Hostel Larch House , Staff is 217 ." Readers do better on this than on colons."""
    first, *others = row.cells
    name = text[first.start : min(first.end, first.start + _NAME_CHARACTERS)]
    if others and others[0].header:
        yield Edit(first.start, first.start, f"For {first.header} " if first.header else "For ")
    length, end = len(first.header) + first.end - first.start, first.end
    for cell in others:
        label = f"{cell.header} is " if cell.header else ""
        # Figures take more tokens for their length than words do.
        size = len(label) + cell.end - cell.start + _CELL_CHARACTERS
        if length + size > _ROW_CHARACTERS and cell is not others[0]:
            yield Edit(end, cell.start, f" .\n\nFor {name} , {label}")
            length = len(name)
        else:
            yield Edit(end, cell.start, f" , {label}" if label or len(others) > 1 else " : ")
        length, end = length + size, cell.end
    yield Edit(end, end, " . " if others else "")


def _inline_edits(document: Document) -> Iterator[Edit]:
    """The tokenizer would make 10⁶ into 106, and a note's mark part of its word."""
    text = document.text
    for match in () if text.isascii() else _SUPERSCRIPT.finditer(text):
        before = text[max(match.start() - 3, 0) : match.start()]
        if before[-1:].isdecimal() or (len(before) == 3 and before.isalpha()):
            yield Edit(match.start(), match.start(), _POWER if before[-1].isdecimal() else " ")
    if document.stated_blocks is None and ("~~" in text or "</" in text):
        yield from (Edit(*match.span(), " ") for match in _STRUCK_OUT.finditer(text))
