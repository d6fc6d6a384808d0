"""What every format becomes: a text, its pages and its blocks."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

MAX_CHARACTERS = 50_000_000
"""About eight million words."""

Kind = Literal["heading", "paragraph", "item", "row", "code", "note"]


class Cell(NamedTuple):
    start: int
    end: int
    header: str = ""
    """Its column's, from all the header rows. The row's own header is its first cell."""


class Block(NamedTuple):
    """A stretch of a document's text. Blocks are in order, and never overlap."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    """From 1: a heading's rank, or a list item's depth."""
    cells: tuple[Cell, ...] = ()
    """Those of a row that have something in them."""


@dataclass(frozen=True)
class Extract:
    text: str
    page_starts: tuple[int, ...] = ()
    pages_without_text: tuple[int, ...] = ()
    blocks: tuple[Block, ...] | None = None
    """None for plain text, whose blocks are found when they are needed."""
    left_out: tuple[str, ...] = ()
    """Parts that could not be read, such as a mail's attachments, each with the cause."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Extract":
        blocks = stored["blocks"]
        if blocks is not None:
            blocks = tuple(Block._make([*b[:4], tuple(map(Cell._make, b[4]))]) for b in blocks)
        listed: dict[str, Any] = {
            name: tuple(value) for name, value in stored.items() if isinstance(value, list)
        }
        listed["blocks"] = blocks
        return cls(**(stored | listed))
