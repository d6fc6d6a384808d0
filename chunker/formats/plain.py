"""The blocks of Markdown, reStructuredText and plain text, which stays as it is.

One scanner serves all three, since people mix their habits, and a `str` does not say which it is.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from chunker.formats.blocks import Block, Cell
from chunker.formats.tables import MAX_CELLS, Placed, column_headers

_PARAGRAPH = re.compile(r"^[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)*", re.MULTILINE)
_FENCE = re.compile(r"[ \t>]*(`{3,}(?!.*`)|~{3,})")
_HASHES = re.compile(r"\ufeff? {0,3}(#{1,6})[ \t]+(?=\S)")
_RULE = re.compile(r"\s*([-=~^*#+\"'`_])\1{2,}\s*")
_BORDER = re.compile(r"[-=+|:\s]*[-=][-=+|:\s]*+")
_ITEM = re.compile(
    r"([ \t]*)(?:[-*+•◦▪●]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[ivx]{2,4})[.)]|\([A-Z]\))[ \t]+(?=\S)"
)
_NOTE = re.compile(r"\s*(?:\[\^[^\]]{1,40}\]:|\.\. \[[#\d*]|\.\. (?:note|warning)::)")
_BOLD_LINE = re.compile(r"\s*(\*\*|__)([^*_]{1,100}?):?\1:?\s*")
_SECTION_NUMBER = re.compile(r"\d+(\.\d+)*\.? ")
_SEPARATORS = [
    re.compile(pattern)
    for pattern in (
        r"(?<!\\)\|",
        r"\t",
        r"\.(?: ?\.){3,}+(?! ?\d{1,3}\.\d)",
        r"(?<=[^\s.?!]) {2,}+(?=\S)",
    )
]
"""Between cells: bars, tabs, dot leaders, or the gaps between aligned columns."""

_SIGNS = (["|"], ["\t"], ["...", ". ."], ["  "])
"""What a text must hold for each of them to be worth a search."""

_MARKED_LINE = re.compile(r"\n(?![^\W\d_]{2}(?![.)])|[\"“'\u2018]\w|[AIa] )")
_LONGEST_TITLE, _LONGEST_LINE = 80, 5000
_BOLD_LEVEL, _MOST_RULED_HEADERS = 7, 3


class _Line(NamedTuple):
    text: str
    start: int

    @property
    def span(self) -> tuple[int, int]:
        """Without the space around it."""
        return self.start + len(self.text) - len(self.text.lstrip()), self.start + len(
            self.text.rstrip()
        )


def find_blocks(text: str) -> tuple[Block, ...]:
    scanner, text = _Scanner(), re.sub(r"\r(?!\n)", "\n", text)
    for match in _PARAGRAPH.finditer(text):
        scanner.take(match[0], match.start())
    blocks = scanner.blocks
    return tuple(blocks if any(b.kind == "heading" for b in blocks) else _with_titles(blocks, text))


class _Scanner:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._fence = ""
        self._underlines: list[tuple[str, bool]] = []
        self._indents: list[int] = []
        self._cells = 0

    def take(self, paragraph: str, start: int) -> None:
        is_prose = not self._fence and not _MARKED_LINE.search(f"\n{paragraph}")
        if is_prose and not any(one in paragraph for sign in _SIGNS for one in sign):
            self._indents.clear()
            self.blocks.append(Block("paragraph", *_Line(paragraph, start).span))
            return
        lines, plain = [], list[_Line]()
        for text in paragraph.split("\n"):
            lines.append(_Line(text, start))
            start += len(text) + 1
        for number, line in enumerate(lines):
            if self._fence:
                self.blocks[-1] = self.blocks[-1]._replace(end=line.span[1])
                self._fence = (
                    "" if line.text.strip(" \t\r>").startswith(self._fence) else self._fence
                )
            elif hashes := _HASHES.match(line.text):
                self._prose(plain)
                title = re.sub(r" #+$", "", line.text[hashes.end() :].rstrip())
                self._heading(_Line(title, line.start + hashes.end()), len(hashes[1]))
            elif self._underlines_a_title(plain, line):
                style = line.text.strip()[0], len(plain) == 2
                self._underlines += [style] * (style not in self._underlines)
                self._heading(
                    plain[-1], max(self._underlines.index(style) + 1, 1 + (style[0] == "-"))
                )
                plain.clear()
            elif (fence := _FENCE.match(line.text)) and not self._overlines(lines[number:][:3]):
                self._prose(plain)
                self._fence = fence[1]
                self.blocks.append(Block("code", *line.span))
            else:
                plain.append(line)
        self._prose(plain)

    @staticmethod
    def _overlines(lines: list[_Line]) -> bool:
        texts = [line.text.strip() for line in lines]
        return len(texts) == 3 and texts[0] == texts[2] and 3 < len(texts[0]) >= len(texts[1])

    @staticmethod
    def _underlines_a_title(above: list[_Line], line: _Line) -> bool:
        if not (0 < len(above) <= 2 and _RULE.fullmatch(line.text)):
            return False
        rule, title = line.text.strip(), above[-1].text.strip()
        is_alone = len(above) == 1 or above[0].text.strip() == rule
        is_long_enough = rule[0] in "-=" or len(rule) >= max(len(title), 4)
        return is_alone and is_long_enough and "  " not in title and not _RULE.fullmatch(title)

    def _heading(self, line: _Line, level: int) -> None:
        self._indents.clear()
        if line.text.strip():
            self.blocks.append(Block("heading", *line.span, level))

    def _prose(self, lines: list[_Line]) -> None:
        """Takes the lines out of the list."""
        taken, lines[:] = list(lines), []
        if len(taken) == 1 and (bold := _BOLD_LINE.fullmatch(taken[0].text)):
            return self._heading(_Line(bold[2], taken[0].start + bold.start(2)), _BOLD_LEVEL)
        for rows, rest in _tables(taken):
            self._cells += sum(map(len, rows))
            self.blocks += _rows(rows) if self._cells <= MAX_CELLS else ()
            self._items(rest)
        return None

    def _items(self, lines: list[_Line]) -> None:
        for number, line in enumerate(lines):
            marker = _ITEM.match(line.text)
            # In wrapped prose, a line may happen to start like an item.
            if marker and number and self.blocks[-1].kind != "item":
                marker = marker if lines[number - 1].text.rstrip()[-1] in ":.*" else None
            if marker:
                indent = len(marker[1].expandtabs(4))
                self._indents = [*(i for i in self._indents if i < indent), indent]
                self.blocks.append(Block("item", *line.span, len(self._indents)))
            elif _NOTE.match(line.text):
                self.blocks.append(Block("note", *line.span))
            elif number:
                self.blocks[-1] = self.blocks[-1]._replace(end=line.span[1])
            else:
                is_code = line.text.startswith(("    ", "\t")) and not self._indents
                is_code = is_code and all(other.text[0] in " \t" for other in lines)
                self._indents = self._indents if line.text[0] in " \t" else []
                self.blocks.append(Block("code" if is_code else "paragraph", *line.span))


_Cells = list[tuple[Placed, int]]
"""A row's cells, each with its offset."""


def _tables(lines: list[_Line]) -> Iterator[tuple[list[_Cells], list[_Line]]]:
    """In turn, the rows of a table and the lines of anything else."""
    text = "\n".join(line.text for line in lines)
    for sign, separator in zip(_SIGNS, _SEPARATORS, strict=True):
        if not any(one in text for one in sign):
            continue
        split = [(line, _split(line, separator)) for line in lines]
        is_aligned = separator is _SEPARATORS[-1]
        runs = [list(run) for _, run in groupby(split, lambda pair: pair[1] is not None)]
        tables = [_is_table([cells for _, cells in run if cells], is_aligned) for run in runs]
        if any(tables) or (separator is _SEPARATORS[2] and len(lines) == 1 and split[0][1]):
            for run, is_table in zip(runs, tables, strict=True):
                if is_table or len(lines) == 1:
                    yield _marked([cells for _, cells in run if cells is not None]), []
                else:
                    yield [], [line for line, _ in run]
            return
    yield [], lines


def _split(line: _Line, separator: re.Pattern[str]) -> _Cells | None:
    """None if it is no row, and no cells if it is a border."""
    if len(line.text) > _LONGEST_LINE:
        return None
    if _BORDER.fullmatch(line.text):
        return []
    text = line.text.rstrip()
    gaps = [match.span() for match in separator.finditer(text)]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    cells = []
    for column, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if cell := text[start:end].strip():
            cells.append((Placed(cell, column, column), line.start + text.index(cell, start)))
    has_bars = text.lstrip().startswith("|") and len(gaps) > 1
    return cells if len(cells) > 1 or (cells and (has_bars or " | " in text)) else None


def _is_table(rows: list[_Cells], is_aligned: bool) -> bool:
    if not is_aligned:
        return len(rows) > 1
    counts = [len(row) for row in rows]
    return len(rows) > 2 and len(set(counts[1:])) == 1 and counts[1] - counts[0] in (0, 1)


def _marked(rows: list[_Cells]) -> list[_Cells]:
    """Without the borders. If only one runs between rows, it ends the header."""
    inner = [n for n, row in enumerate(rows[:-1]) if n and not row]
    border = inner[0] if len(inner) == 1 and inner[0] <= _MOST_RULED_HEADERS else 0
    is_header = [number < border for number in range(len(rows))]
    marked = [
        [(cell._replace(is_header=flag), at) for cell, at in row]
        for row, flag in zip(rows, is_header, strict=True)
        if row
    ]
    # Where gaps part the cells, a header row with an empty corner starts one column late.
    if (
        len(marked) > 1
        and marked[0][-1][0].last + 1 == marked[1][-1][0].last
        and marked[0][0][0].first == 0
    ):
        marked[0] = [(c._replace(first=c.first + 1, last=c.last + 1), at) for c, at in marked[0]]
    return marked


def _rows(rows: list[_Cells]) -> Iterator[Block]:
    headers = column_headers([[cell for cell, _ in row] for row in rows])
    for row, names in zip(rows, headers, strict=True):
        cells = [Cell(at, at + len(c.text), name) for (c, at), name in zip(row, names, strict=True)]
        yield Block("row", cells[0].start, cells[-1].end, 0, tuple(cells))


def _with_titles(blocks: list[Block], text: str) -> Iterator[Block]:
    """Where nothing is marked as a heading, a short line that is no sentence is one."""
    for block in blocks[:-1]:
        line = text[block.start : block.end] if block.end - block.start <= _LONGEST_TITLE else "."
        number = _SECTION_NUMBER.match(line)
        words = line[number.end() :] if number else line
        is_title = (words[-1:].isalnum() or (words.isupper() and words[-1] == ".")) and words[
            0
        ].isupper()
        if is_title and not re.search(r"[\n:]", line) and (number or block.kind == "paragraph"):
            level = 1 + number[0].rstrip(". ").count(".") if number else 1
            block = Block("heading", block.start, block.end, level)
        yield block
    yield from blocks[-1:]
