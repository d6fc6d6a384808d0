"""A PDF's text layer, page by page."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, pairwise
from threading import Lock
from typing import Any

import numpy as np
import pypdfium2

from chunker.arrays import Floats
from chunker.errors import first_line
from chunker.formats.extraction import Extract, UnreadableError

_PAGE_BREAK = "\n\n"
_WRAPPED_HYPHEN = re.compile("[\ufffe\x02](?:\r\n)?")
"""PDFium's two marks for a hyphen at the end of a line."""

_FEWEST_LINES, _NARROWEST_COLUMN = 6, 120
"""Anything shorter, or narrower in points, is taken for a table, which is read by rows."""

_LEFT, _BOTTOM, _RIGHT, _TOP = range(4)
_lock = Lock()
"""PDFium is not thread-safe, even between documents."""


def read_pdf(content: bytes) -> Extract:
    texts, without_text = [], []
    try:
        with _lock, closing(pypdfium2.PdfDocument(content)) as pdf:
            for number, page in enumerate(pdf, 1):
                with closing(page):
                    texts.append(_text(page.get_textpage()))
                    if not texts[-1] and next(page.get_objects(), None) is not None:
                        without_text.append(number)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "is an encrypted PDF: save a copy without its password"
            ) from error
        raise UnreadableError(f"is a damaged PDF: {first_line(error)}") from error
    if without_text and not any(texts):
        raise UnreadableError("has no text layer, as in a scan: run OCR on it first")
    starts = accumulate((len(text) + len(_PAGE_BREAK) for text in texts[:-1]), initial=0)
    return Extract(_PAGE_BREAK.join(texts), tuple(starts), tuple(without_text))


def _text(page: Any) -> str:
    """Most PDFs draw one column and then the next. Those that draw row by row are cut apart."""
    boxes = np.array([page.get_rect(n) for n in range(page.count_rects())]).reshape(-1, 4)
    blocks = list(_blocks(boxes))
    if len(blocks) > 1:
        bounds = ((*b[:, :_RIGHT].min(axis=0), *b[:, _RIGHT:].max(axis=0)) for b in blocks)
        text = "\n".join(page.get_text_bounded(*map(float, bound)) for bound in bounds)
    else:
        text = page.get_text_range()
    return _WRAPPED_HYPHEN.sub("", text).replace("\r\n", "\n").strip()


def _blocks(boxes: Floats) -> Iterator[Floats]:
    """The runs of text in groups, in reading order. A run across the columns parts two bands."""
    if (gutter := _gutter(boxes)) is None:
        yield boxes
        return
    side = (boxes[:, _LEFT] >= gutter).astype(int) - (boxes[:, _RIGHT] <= gutter)
    middles, across = (boxes[:, _TOP] + boxes[:, _BOTTOM]) / 2, boxes[side == 0]
    in_line = (middles[:, None] >= across[:, _BOTTOM]) & (middles[:, None] <= across[:, _TOP])
    side[in_line.any(axis=1)] = 0
    order = np.argsort(-middles, kind="stable")
    cuts = [0, *(1 + np.flatnonzero(np.diff(side[order] == 0))), len(order)]
    for band in (order[first:last] for first, last in pairwise(cuts)):
        for own in (-1, 0, 1):
            if len(column := boxes[np.sort(band[side[band] == own])]):
                yield from _blocks(column) if own else [column]


def _gutter(boxes: Floats) -> float | None:
    """Where the drawing keeps jumping from a wide run to another beside it."""
    this, following = boxes[:-1], boxes[1:]
    is_wide = boxes[:, _RIGHT] - boxes[:, _LEFT] >= _NARROWEST_COLUMN
    heights = this[:, _TOP] - this[:, _BOTTOM]
    is_beside = np.abs(following[:, _BOTTOM] - this[:, _BOTTOM]) < heights
    jumps = is_beside & (following[:, _LEFT] - this[:, _RIGHT] > heights)
    jumps &= is_wide[:-1] & is_wide[1:]
    if jumps.sum() < _FEWEST_LINES:
        return None
    gutter = float(np.quantile(following[jumps, _LEFT], 0.25)) - 2
    crossing = (boxes[:, _LEFT] < gutter) & (boxes[:, _RIGHT] > gutter)
    parted = jumps & (this[:, _RIGHT] <= gutter) & (following[:, _LEFT] >= gutter)
    return gutter if parted.sum() >= max(_FEWEST_LINES, crossing.sum() / 2) else None
