"""A presentation, with each slide as a page."""

import io
from collections.abc import Iterator
from typing import Any

from pptx import Presentation

from chunker.formats.archives import parse_xml
from chunker.formats.builder import Builder, subscript, superscript
from chunker.formats.tables import GridCell

_FURNITURE = ("SLIDE_NUMBER", "DATE")


def read_pptx(content: bytes, builder: Builder) -> None:
    for number, slide in enumerate(Presentation(io.BytesIO(content)).slides, 1):
        builder.begin_page()
        title, shapes, before = (
            slide.shapes.title,
            list(_in_reading_order(slide.shapes)),
            len(builder),
        )
        named = _text(title.element) if title is not None else ""
        builder.add("heading", named, 1)
        for shape in shapes:
            if shape != title:
                _add_shape(shape, builder)
        for relation in slide.part.rels.values():
            if relation.reltype.endswith("/diagramData"):  # SmartArt.
                for paragraph in parse_xml(relation.target_part.blob).iter("{*}p"):
                    builder.add("item", _text(paragraph), 1)
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            builder.add("note", _text(notes.element))
        if len(builder) == before and slide.element.find(".//{*}pic") is not None:
            builder.pages_without_text.append(number)


def _in_reading_order(shapes: Any) -> Iterator[Any]:
    for shape in sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0)):
        yield from _in_reading_order(shape.shapes) if hasattr(shape, "shapes") else [shape]


def _add_shape(shape: Any, builder: Builder) -> None:
    if shape.is_placeholder and shape.placeholder_format.type.name in _FURNITURE:
        return
    if getattr(shape, "has_table", False):
        builder.add_table(list(_grid(shape.table)))
    elif getattr(shape, "has_chart", False):
        _add_chart(shape.chart, builder)
    elif shape.has_text_frame:
        paragraphs = shape.text_frame.paragraphs
        for paragraph, own in zip(paragraphs, shape.element.iter("{*}p"), strict=True):
            if shape.is_placeholder and len(paragraphs) > 1:
                builder.add("item", _text(own), paragraph.level + 1)
            else:
                builder.add("paragraph", _text(own))


def _grid(table: Any) -> Iterator[list[GridCell]]:
    for number, row in enumerate(table.rows):
        is_header = table.first_row and not number
        yield [
            GridCell(_text(cell._tc), cell.span_width, cell.span_height, is_header)
            for cell in row.cells
            if not cell.is_spanned
        ]


def _add_chart(chart: Any, builder: Builder) -> None:
    """As the table of figures behind it."""
    if chart.has_title:
        builder.add("paragraph", chart.chart_title.text_frame.text)
    for plot in chart.plots:
        grid = [[GridCell(""), *(GridCell(one.name, is_header=True) for one in plot.series)]]
        for name, *values in zip(
            plot.categories, *(one.values for one in plot.series), strict=False
        ):
            grid.append(
                [GridCell(name), *(GridCell("" if v is None else f"{v:.15g}") for v in values)]
            )
        builder.add_table(grid)


def _text(element: Any) -> str:
    parts = []
    for part in element.iter("{*}p", "{*}br", "{*}t"):
        style = part.getparent().find("{*}rPr") if part.tag.endswith("}t") else None
        text = part.text or "" if part.tag.endswith("}t") else " "
        stated = {} if style is None else style.attrib
        if stated.get("strike", "noStrike") == "noStrike":
            height = float(stated.get("baseline", "0").rstrip("%"))
            parts.append(superscript(text) if height > 0 else subscript(text) if height else text)
    return "".join(parts)
