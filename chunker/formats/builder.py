"""Put a document together, block by block."""

import re
from collections.abc import Sequence

from chunker.errors import UnreadableError
from chunker.formats.blocks import MAX_CHARACTERS, Block, Cell, Extract, Kind
from chunker.formats.plain import find_blocks
from chunker.formats.tables import GridCell, check_cells, column_headers, place

_BETWEEN_CELLS = " | "
_RAISED = str.maketrans("0123456789+-\u2212=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RAISABLE = re.compile(r"[-+\u2212=()n\d]+(?:, ?\d+)*")
_ORDINAL_OR_SIGN = re.compile(r"st|nd|rd|th|\W.*")


def superscript(text: str) -> str:
    """Written so that it cannot fuse with what is before it: 10⁶, and never 106."""
    if _RAISABLE.fullmatch(bare := text.strip()):
        return text.translate(_RAISED)
    return text if not bare or _ORDINAL_OR_SIGN.fullmatch(bare) else f"^{text}"


def subscript(text: str) -> str:
    return text.translate(_LOWERED)


class Builder:
    def __init__(self) -> None:
        self.pages_without_text: list[int] = []
        self.left_out: list[str] = []
        self._parts: list[str] = []
        self._blocks: list[Block] = []
        self._page_starts: list[int] = []
        self._length = self._cells = self._pages_begun = 0

    def __len__(self) -> int:
        return self._length

    def begin_page(self) -> None:
        self._pages_begun += 1

    def add(self, kind: Kind, text: str, level: int = 0) -> None:
        """Only code keeps its line breaks and spacing."""
        text = text.strip("\n").rstrip() if kind == "code" else " ".join(text.split())
        if text:
            self._blocks.append(Block(kind, self._write(text), self._length, level))

    def extend(self, text: str, joiner: str, dropped: int = 0) -> None:
        """Go on with the last block, less its last `dropped` characters, perhaps on a new page."""
        self._parts[-1] = self._parts[-1][: len(self._parts[-1]) - dropped]
        self._length -= dropped
        self._write(" ".join(text.split()), joiner)
        self._blocks[-1] = self._blocks[-1]._replace(end=self._length)

    def add_table(self, grid: Sequence[Sequence[GridCell]]) -> None:
        """A row is one line, with a bar between its cells."""
        rows = place([[c._replace(text=" ".join(c.text.split())) for c in row] for row in grid])
        self._cells += sum(map(len, rows))
        check_cells(self._cells)
        for number, (row, headers) in enumerate(zip(rows, column_headers(rows), strict=True)):
            line = _BETWEEN_CELLS.join(cell.text for cell in row)
            at = start = self._write(line, "\n" if number else "\n\n")
            cells = []
            for cell, header in zip(row, headers, strict=True):
                cells.append(Cell(at, at + len(cell.text), header))
                at += len(cell.text) + len(_BETWEEN_CELLS)
            self._blocks.append(Block("row", start, self._length, 0, tuple(cells)))

    def include(self, other: Extract, demoted: int = 0) -> None:
        """Another document's text and blocks, with its headings this many ranks lower."""
        shift = self._write(other.text)
        for block in find_blocks(other.text) if other.blocks is None else other.blocks:
            cells = tuple(Cell(c.start + shift, c.end + shift, c.header) for c in block.cells)
            level = block.level + demoted * (block.kind == "heading")
            self._blocks.append(
                Block(block.kind, block.start + shift, block.end + shift, level, cells)
            )
        self.left_out += other.left_out

    def finish(self) -> Extract:
        starts = (*self._page_starts, *[self._length] * self._pages_begun)
        unread = tuple(self.pages_without_text)
        return Extract(
            "".join(self._parts), starts, unread, tuple(self._blocks), tuple(self.left_out)
        )

    def _write(self, text: str, before: str = "\n\n") -> int:
        """Returns where `text` starts."""
        before = before if self._parts else ""
        start = self._length + len(before)
        self._page_starts += [start] * self._pages_begun
        self._parts += [before, text]
        self._length, self._pages_begun = start + len(text), 0
        if self._length > MAX_CHARACTERS:
            raise UnreadableError(f"is over the limit of {MAX_CHARACTERS:,} characters")
        return start
