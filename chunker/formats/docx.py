"""A Word document as it is shown, with its tracked changes accepted.

It is read from the XML, since the converters lose fields, or write clause 2.1(a) as "a)".
"""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from chunker.formats.archives import parse_member
from chunker.formats.blocks import Kind
from chunker.formats.builder import Builder, subscript, superscript
from chunker.formats.docx_styles import Numbering, Styles, child, is_on, local_name, value
from chunker.formats.tables import GridCell

_UNSEEN = frozenset("del moveFrom Fallback pPr rPr instrText delText txbxContent rt".split())
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_SYMBOLS = dict(zip("B1 B4 B0 A3 B3 6D 57 2D FE A8 FC".split(), "±×°≤≥µΩ-☒☐✓", strict=True))  # noqa: RUF001
"""The commonest characters of the Symbol and Wingdings fonts, by their codes."""


def read_docx(archive: zipfile.ZipFile, builder: Builder) -> None:
    def parts(pattern: str) -> list[Any]:
        names = sorted(n for n in archive.namelist() if re.fullmatch(f"word/{pattern}\\.xml", n))
        return [parse_member(archive, name) for name in names]

    styles = Styles(parts("styles"))
    reader = _Reader(styles, Numbering(parts("numbering"), styles), builder)
    reader.add_margins(parts(r"header\d*"))
    for body in parts(r"document\d*"):
        reader.add_blocks(body)
    for notes in parts("(foot|end)notes"):
        for note in notes:
            if value(note, "type") in (None, "normal"):
                builder.add("note", f"{reader.mark_of(note)} {reader.text_of(note)}")
    reader.add_margins(parts(r"footer\d*"))


class _Reader:
    def __init__(self, styles: Styles, numbering: Numbering, builder: Builder) -> None:
        self._styles, self._numbering, self._builder = styles, numbering, builder
        self._marks: dict[tuple[bool, str | None], int] = {}

    def add_margins(self, parts: list[Any]) -> None:
        """Headers and footers, once each."""
        for text in dict.fromkeys(map(self.text_of, parts)):
            self._builder.add("note", "" if text.strip().isdecimal() else text)

    def add_blocks(self, parent: Any) -> None:
        for block in _blocks(parent):
            if local_name(block) == "p":
                self._builder.add(*self._paragraph(block))
            elif _has_columns(rows := list(_within(block, "tr"))):
                self._builder.add_table(self._grid(rows))
            else:  # It only draws a box.
                self.add_blocks(block)

    def text_of(self, parent: Any) -> str:
        blocks = _blocks(parent)
        return " ".join(
            self._paragraph(b)[1] if local_name(b) == "p" else self.text_of(b) for b in blocks
        )

    def mark_of(self, note: Any) -> str:
        """Of a note or its reference. Notes are numbered as the text meets them."""
        key = local_name(note).startswith("end"), value(note, "id")
        return superscript(str(self._marks.setdefault(key, len(self._marks) + 1)))

    def _paragraph(self, paragraph: Any) -> tuple[Kind, str, int]:
        text, own = self._inline(paragraph), child(paragraph, "pPr")
        if not text.strip() and child(child(own, "rPr"), "del") is not None:
            return "paragraph", "", 0
        marker, depth = self._numbering.next(own)
        text = f"{marker} {text}" if text.strip() else ""
        if level := self._styles.heading_level(own):
            return "heading", text, level
        return "item" if depth else "paragraph", text, depth

    def _inline(self, element: Any) -> str:
        name = local_name(element)
        if name in _UNSEEN:
            return ""
        if name == "t":
            return str(element.text or "")
        if name in ("footnoteReference", "endnoteReference"):
            return self.mark_of(element)
        if name == "sym":
            return _SYMBOLS.get((value(element, "char") or "")[-2:].upper(), " ")
        if name == "checkBox":
            state = child(element, "checked")
            return "☒" if is_on(child(element, "default") if state is None else state) else "☐"
        if name == "ddList":
            choices = [value(entry) or "" for entry in element.iterfind("{*}listEntry")]
            return "".join(choices[int(value(child(element, "result")) or 0) :][:1])
        text = _CHARACTERS.get(name) or "".join(map(self._inline, element))
        if name == "r":
            return self._formatted(text, element.findall("{*}rPr"))
        return _as_mathematics(name, text) if "math" in element.tag else text

    def _formatted(self, text: str, properties: list[Any]) -> str:
        for own in properties:
            if any(is_on(self._styles.find(own, flag)) for flag in ("strike", "dstrike", "vanish")):
                return ""
            if (height := value(self._styles.find(own, "vertAlign"))) == "superscript":
                return superscript(text)
            if height == "subscript":
                return subscript(text)
        return text

    def _grid(self, rows: list[Any]) -> list[list[GridCell]]:
        grid, above = [], dict[int, str]()
        for row in rows:
            if child(own := child(row, "trPr"), "del") is not None:
                continue
            column = int(value(child(own, "gridBefore")) or 0)
            cells, is_header = [GridCell("", column)] * bool(column), is_on(child(own, "tblHeader"))
            for cell in _within(row, "tc"):
                span = int(value(child(child(cell, "tcPr"), "gridSpan")) or 1)
                merge = child(child(cell, "tcPr"), "vMerge")
                if merge is None or value(merge) == "restart":
                    above[column] = self.text_of(cell)
                cells.append(GridCell(above.get(column, ""), span, 1, is_header))
                column += span
            grid.append(cells)
        return grid


def _as_mathematics(name: str, text: str) -> str:
    """An equation's parts, as they would be typed."""
    bracketed = text if text.isalnum() else f"({text})"
    if name == "sup" and text:
        return superscript(bracketed if not text[1:].isdigit() else text)
    if name == "d":
        return f"({text})"
    forms = {
        "sub": subscript(text),
        "num": bracketed,
        "den": f"/{bracketed}",
        "rad": f"√{bracketed}",
    }
    return forms.get(name, text)


def _blocks(parent: Any) -> Iterator[Any]:
    """Paragraphs and tables. Those of a text box follow the paragraph that holds it."""
    for element in parent:
        if (name := local_name(element)) in ("p", "tbl"):
            yield element
        if name == "p":
            for box in _within(element, "txbxContent"):
                yield from _blocks(box)
        elif name != "tbl" and name not in _UNSEEN:
            yield from _blocks(element)


def _within(parent: Any, wanted: str) -> Iterator[Any]:
    """The outermost such elements, through content controls and other wrappers."""
    for element in parent:
        if (name := local_name(element)) == wanted:
            yield element
        elif name not in _UNSEEN:
            yield from _within(element, wanted)


def _has_columns(rows: list[Any]) -> bool:
    return any(len(list(_within(row, "tc"))) > 1 for row in rows)
