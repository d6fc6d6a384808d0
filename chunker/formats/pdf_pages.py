"""A PDF's pages, laid out by LiteParse. A page that it gets wrong at first is parsed again."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from statistics import fmean
from threading import Lock
from typing import Any

from liteparse import LiteParse, ParseError
from liteparse.types import ParsedPage, TextItem

from chunker.errors import UnreadableError, first_line

MAX_PAGES = 20_000

_FEWEST_NUMBERED_LINES = 5
_OPTIONS: dict[str, Any] = {
    "ocr_enabled": False,
    "quiet": True,
    "image_mode": "off",
    "max_pages": MAX_PAGES,
    "continue_on_page_error": True,
    "preserve_very_small_text": True,
    "extract_links": False,
    "extract_blocks": True,
    "extract_content_bounds": True,
    "extract_vector_graphics": True,
    "extract_annotations": True,
}
_lock = Lock()
"""PDFium is not thread-safe, even between documents."""


def parse_pages(content: bytes) -> list[ParsedPage | None]:
    """None for a page that is damaged."""
    if (count := _parse(content, max_pages=1).total_pages) > MAX_PAGES:
        raise UnreadableError(f"is over the limit of {MAX_PAGES:,} pages")
    pages = {page.page_num: page for page in _parse(content).pages}
    options: dict[str, Any] = {}

    def parse_again(numbers: Iterable[int], **more: Any) -> None:
        if listed := ",".join(map(str, numbers)):
            again = _parse(content, target_pages=listed, **options, **more).pages
            pages.update({page.page_num: page for page in again})

    turned = {number: angle for number, page in pages.items() if (angle := _angle(page))}
    options["page_orientation_corrections"] = list(turned.items())
    parse_again(turned)
    parse_again(
        (n for n, page in pages.items() if strokes_through_text(page)), emit_word_boxes=True
    )
    margins = {number: edge for number, page in pages.items() if (edge := _numbered_margin(page))}
    for edge in set(margins.values()):
        numbered = (number for number in margins if margins[number] == edge)
        parse_again(numbered, crop_box=(0, 0, 0, edge), emit_word_boxes=True)
    return [pages.get(number) for number in range(1, count + 1)]


def strokes_through_text(page: ParsedPage) -> list[tuple[TextItem, float, float]]:
    """Each with its left and right ends. A rule that runs past the text strikes nothing out."""
    drawn = page.vector_graphics
    strokes = [(*sorted((n.x1, n.x2)), n.y1) for n in drawn.lines if n.y1 == n.y2] if drawn else []
    boxes = [shape.bbox for shape in drawn.shapes if shape.bbox[3] < 1.5] if drawn else []
    for note in page.annotations or ():
        if note.subtype.lower() == "strikeout":
            marked = note.quadpoint_rects or filter(None, [note.rect])
            boxes += [(r.x, r.y, r.width, r.height) for r in marked]
    strokes += [(x, x + width, y + height / 2) for x, y, width, height in boxes]
    by_height: dict[int, list[TextItem]] = {}
    for item in page.text_items if strokes else ():
        for level in range(
            round(item.y + 0.4 * item.height), round(item.y + 0.7 * item.height) + 1
        ):
            by_height.setdefault(level, []).append(item)
    found = []
    for left, right, y in strokes:
        crossed = [i for i in by_height.get(round(y), ()) if i.x < right and left < i.x + i.width]
        covered = sum(min(right, i.x + i.width) - max(left, i.x) for i in crossed)
        if right - left > 4 and covered > 0.85 * (right - left):
            found += [(item, left, right) for item in crossed]
    return found


def _parse(content: bytes, **options: Any) -> Any:
    try:
        with _lock:
            return LiteParse(**(_OPTIONS | options)).parse(content)
    except ParseError as error:
        if "password" in str(error):
            raise UnreadableError(
                "is an encrypted PDF: save a copy without its password"
            ) from error
        raise UnreadableError(f"is a damaged PDF: {first_line(error)}") from error


def _angle(page: ParsedPage) -> int:
    """How far most of its text is turned, clockwise."""
    lengths = Counter[int]()
    for item in page.text_items:
        lengths[round(item.rotation / 90) % 4 * 90] += len(item.text)
    return max(lengths, key=lengths.__getitem__, default=0)


def _numbered_margin(page: ParsedPage) -> float | None:
    """If its lines of prose are numbered on the left, the share of its width that this takes."""
    words = [item for item in page.text_items if not re.fullmatch(r"\d{1,4}", item.text.strip())]
    if len(words) < _FEWEST_NUMBERED_LINES:
        return None
    left = sorted(item.x for item in words)[len(words) // 10]  # A header may start further out.
    numbers = [i for i in page.text_items if i.text.strip().isdecimal() and i.x + i.width < left]
    steps = {int(b.text) - int(a.text) for a, b in pairwise(sorted(numbers, key=lambda i: i.y))}
    if len(numbers) < _FEWEST_NUMBERED_LINES or steps not in ({1}, {5}):
        return None
    # A table's rows may be numbered too, but they do not run on in small letters.
    if fmean(item.text[:1].islower() and len(item.text) > 30 for item in words) < 0.25:
        return None
    return round((max(item.x for item in numbers) + 3) / page.width + 0.005, 2)
