"""One page's blocks, with what LiteParse's layout gets wrong put right."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile

from liteparse.types import LayoutBlock, ParsedPage, TextItem

from chunker.formats.blocks import Kind
from chunker.formats.builder import subscript, superscript
from chunker.formats.pdf_pages import strokes_through_text
from chunker.formats.tables import GridCell

_MARKUP = re.compile(r"\\([\\*_])|<(su[pb])>(.*?)</\2>|</?u>|\*+|~~")
_FOOTNOTE = re.compile(r"<sup>|\d{1,3} ?[A-Z\"(]|[*†‡]|\\\*")
_MOST_HEADING_WORDS, _MOST_STUB_WORDS, _FEWEST_RULED_ROWS = 14, 6, 3


@dataclass
class PageBlock:
    kind: Kind
    text: str = ""
    level: int = 0
    grid: list[list[GridCell]] = field(default_factory=list)
    top: float = 0
    bottom: float = 0
    line_height: float = 0


class Hyphens:
    """LiteParse drops a hyphen at a line's end before a small letter, also in "well-known"."""

    def __init__(self, pages: list[ParsedPage]) -> None:
        text = "\n".join(item.text for page in pages for item in page.text_items).lower()
        whole = re.sub(r"(?m)\w+-$|^\w+", "", text)  # These may be halves of a word.
        self._words = set(re.findall(r"\w+", whole))
        self._compounds = set(re.findall(r"\b(?=(\w+-\w+))", text))

    def restore(self, text: str, items: list[TextItem]) -> str:
        for item, following in pairwise(items):
            if item.text.endswith("-") and (right := re.match(r"[a-z]+", following.text)):
                left = re.split(r"\W", item.text[:-1])[-1]
                if left and self._is_compound(left.lower(), right[0]):
                    text = text.replace(left + right[0], f"{left}-{right[0]}", 1)
        return text

    def _is_compound(self, left: str, right: str) -> bool:
        if left + right in self._words:
            return False
        are_words = min(len(left), len(right)) > 2 and {left, right} <= self._words
        return are_words or f"{left}-{right}" in self._compounds or left in ("well", "self", "non")


def page_blocks(page: ParsedPage, hyphens: Hyphens) -> Iterator[PageBlock]:
    struck, blocks = _struck_out(page), page.blocks or []
    heights = Counter[int]()
    for item in page.text_items:
        heights[round(item.height)] += len(item.text)
    usual = max(heights, key=heights.__getitem__, default=0)

    def text_of(marked: str, numbers: list[int]) -> str:
        items = [page.text_items[number] for number in numbers]
        text = hyphens.restore(_MARKUP.sub(_unmarked, marked), items)
        for before, words in (pair for item in items for pair in struck.get(id(item), ())):
            text = text.replace(f"{before}{words}", before, 1)
        return text

    blocks = [part for block in blocks for part in _heading_apart(block, page.text_items)]
    for block in _with_ruled_tables(blocks, page.text_items):
        if isinstance(block, PageBlock):
            yield block
        elif block.kind == "table":
            rows = [
                (row, row is block.header) for row in [block.header, *(block.rows or [])] if row
            ]
            grid = [
                [GridCell(text_of(c.text, c.text_item_indices), is_header=flag) for c in row]
                for row, flag in rows
            ]
            yield PageBlock("row", grid=grid)
        elif block.lines:
            yield PageBlock("code", "\n".join(block.lines))
        elif block.text and (box := block.bbox):
            text = text_of(block.text, block.text_item_indices)
            height = max((page.text_items[n].height for n in block.text_item_indices), default=0)
            found = PageBlock("paragraph", text, 0, [], box.y, box.y + box.height, height)
            if block.kind == "list_item":
                found.kind, found.level = "item", (block.level or 0) + 1
                found.text = f"{block.marker} {text}" if block.ordered else text
            elif box.y > 0.6 * page.height and height < usual - 0.5 and _FOOTNOTE.match(block.text):
                found.kind = "note"
            elif block.kind == "heading" and len(text.split()) <= _MOST_HEADING_WORDS:
                found.kind, found.level = "heading", block.level or 1
            yield found


def furniture(page: ParsedPage) -> Iterator[str]:
    """The lines that are in no block: running headers and footers."""
    used = {number for block in page.blocks or () for number in block.text_item_indices}
    left = (item for number, item in enumerate(page.text_items) if number not in used)
    for _, line in groupby(left, key=lambda item: round(item.y / 4)):
        yield " ".join(item.text for item in line)


def _unmarked(match: re.Match[str]) -> str:
    if not match[2]:
        return match[1] or ""
    return (superscript if match[2] == "sup" else subscript)(_MARKUP.sub(_unmarked, match[3]))


def _struck_out(page: ParsedPage) -> dict[int, list[tuple[str, str]]]:
    """By the `id` of their item: struck words, after the word before them, which tells which."""
    struck: dict[int, list[tuple[str, str]]] = {}
    for item, left, right in strokes_through_text(page):
        words = item.words
        hit = [
            n
            for n, w in enumerate(words)
            if left - 1 < w.x + 0.2 * w.width < w.x + 0.7 * w.width < right
        ]
        if hit:
            before = f"{words[hit[0] - 1].text} " if hit[0] else ""
            struck.setdefault(id(item), []).append((before, " ".join(words[n].text for n in hit)))
    return struck


def _heading_apart(block: LayoutBlock, items: list[TextItem]) -> list[LayoutBlock]:
    """A heading may come with the first line of the paragraph under it."""
    if block.kind != "heading" or not block.text_item_indices or not block.text:
        return [block]
    numbers, first = block.text_item_indices, items[block.text_item_indices[0]]
    own = list(takewhile(lambda n: items[n].font_name == first.font_name, numbers))
    title, rest = " ".join(items[n].text.strip() for n in own), numbers[len(own) :]
    if (
        not rest
        or items[rest[0]].y < items[own[-1]].y + first.height / 2
        or not block.text.startswith(title)
    ):
        return [block]
    below = replace(block, kind="paragraph", text=block.text[len(title) :], text_item_indices=rest)
    return [replace(block, text=title, text_item_indices=own), below]


def _with_ruled_tables(
    blocks: list[LayoutBlock], items: list[TextItem]
) -> Iterator[LayoutBlock | PageBlock]:
    """A table with rules only between its rows comes as its first column, and then the others."""
    texts = [block for block in blocks if block.kind != "rule"]
    ruled = {id(b) for a, b in pairwise(blocks) if a.kind == "rule"}

    def is_stub(block: LayoutBlock) -> bool:
        is_short = len((block.text or "").split()) <= _MOST_STUB_WORDS
        return id(block) in ruled and bool(block.text and block.text_item_indices) and is_short

    taken: set[int] = set()
    for are_stubs, group in groupby(texts, is_stub):
        run = list(group)
        grid, used = _rows_beside(run, texts, items) if are_stubs else ([], set())
        if grid and not used & taken:
            taken |= used
            yield PageBlock("row", grid=grid)
            continue
        for block in run:
            rest = [number for number in block.text_item_indices if number not in taken]
            if len(rest) < len(block.text_item_indices):
                block.text, block.text_item_indices = " ".join(items[n].text for n in rest), rest
            yield block


def _rows_beside(
    stubs: list[LayoutBlock], blocks: list[LayoutBlock], items: list[TextItem]
) -> tuple[list[list[GridCell]], set[int]]:
    firsts = [items[stub.text_item_indices[0]] for stub in stubs]
    tops = [item.y - item.height / 3 for item in firsts]
    if len(stubs) < _FEWEST_RULED_ROWS or tops != sorted(tops):
        return [], set()
    later = blocks[next(n for n, block in enumerate(blocks) if block is stubs[-1]) + 1 :]
    beside = [
        number
        for block in later
        if block.kind == "paragraph"
        for number in block.text_item_indices
        if tops[0] <= items[number].y <= tops[-1] + firsts[-1].height
        if items[number].x > firsts[0].x + firsts[0].width
    ]
    rows: list[list[TextItem]] = [[] for _ in stubs]
    for number in beside:
        rows[bisect(tops, items[number].y) - 1].append(items[number])
    # Beside a column of prose, the lines would not keep in step with the rules.
    if not all(
        row and abs(row[0].y - first.y) < 3 for row, first in zip(rows, firsts, strict=True)
    ):
        return [], set()
    edges = sorted(item.x - 8 for item in rows[0])
    grid = []
    for stub, row in zip(stubs, rows, strict=True):
        cells = [" ".join(items[n].text for n in stub.text_item_indices), *[""] * len(edges)]
        for item in row:
            cells[max(bisect(edges, item.x), 1)] += f" {item.text}"
        grid.append(list(map(GridCell, cells)))
    return grid, set(beside)
