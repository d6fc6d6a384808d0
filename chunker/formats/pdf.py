"""A PDF's text layer, with its sentences whole across lines, columns and pages."""

import re
from dataclasses import replace
from itertools import pairwise

from liteparse.types import ParsedPage

from chunker.errors import UnreadableError
from chunker.formats.builder import Builder
from chunker.formats.pdf_blocks import Hyphens, PageBlock, furniture, page_blocks
from chunker.formats.pdf_pages import parse_pages

_ENDED = re.compile(r"""[.!?:。][)"'”\u2019⁰¹²³⁴-⁹]*$""")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_FULL_LINE_WORDS = 7
_FRONT_PAGES = 50
"""A printed page number may be this far from the page's place in the file."""


def read_pdf(content: bytes, builder: Builder) -> None:
    pages = parse_pages(content)
    hyphens, seen = Hyphens([page for page in pages if page]), set[str]()
    last: PageBlock | None = None
    for number, page in enumerate(pages, 1):
        builder.begin_page()
        if page is None or _is_unreadable(page):
            builder.pages_without_text.append(number)
            last = None
            continue
        blocks = list(page_blocks(page, hyphens))
        for line in furniture(page):  # Once is enough, and it may be the only place with a date.
            key = _without_page_number(line, number)
            if key not in seen and len(re.findall(r"[^\W\d]", key)) > len("Pageof"):
                seen.add(key)
                blocks.append(PageBlock("note", line))
        for block, following in pairwise([*_notes_out_of_the_way(blocks), None]):
            assert block is not None
            if block.kind == "heading" and following and following.text[:1].islower():
                block.kind, block.level = "paragraph", 0  # Only its first words are bold.
            _add(block, last, builder)
            last = block
    if builder.pages_without_text and not len(builder):
        raise UnreadableError(
            "has no text layer that can be read, as in a scan: run OCR on it first"
        )


def _without_page_number(line: str, page: int) -> str:
    """Other numbers count, as those of invoices do."""
    return re.sub(r"\d{1,9}", lambda n: "" if abs(int(n[0]) - page) <= _FRONT_PAGES else n[0], line)


def _is_unreadable(page: ParsedPage) -> bool:
    """It shows something but has no text, or its fonts do not say which letters they draw."""
    text = "".join(item.text for item in page.text_items)
    if not text.strip():
        return page.content_bounds is not None
    return len(_UNMAPPED.findall(text)) > len(text.replace(" ", "")) / 2


def _notes_out_of_the_way(blocks: list[PageBlock]) -> list[PageBlock]:
    """They go before the page's last sentence, if that runs on to the next page."""
    body, notes = ([b for b in blocks if (b.kind == "note") == flag] for flag in (False, True))
    if (
        not notes
        or not body
        or body[-1].kind not in ("paragraph", "item")
        or _ENDED.search(body[-1].text)
    ):
        return body + notes
    cut = len(body) - 1
    while cut and _goes_on(body[cut - 1], body[cut]):
        cut -= 1
    if cut == 0 and (ends := list(re.finditer(r"[.!?] (?=[A-Z])", body[0].text))):
        # It may also have begun on the page before, so the notes go between its sentences.
        whole, at = body[0], ends[-1].end()
        body[:1], cut = (
            [replace(whole, text=whole.text[:at]), replace(whole, text=whole.text[at:])],
            1,
        )
    return body[:cut] + notes + body[cut:]


def _add(block: PageBlock, last: PageBlock | None, builder: Builder) -> None:
    if block.kind == "row":
        builder.add_table(block.grid)
    elif last and last.text.strip() and _goes_on(last, block):
        if re.search(r"[a-z]-$", last.text) and block.text[0].islower():
            builder.extend(block.text, "", dropped=1)
        else:
            builder.extend(block.text, "" if re.search(r"\w-$", last.text) else " ")
    else:
        builder.add(block.kind, block.text, block.level)


def _goes_on(last: PageBlock, block: PageBlock) -> bool:
    if (
        last.kind not in ("paragraph", "item")
        or block.kind != "paragraph"
        or not block.text.strip()
    ):
        return False
    if _ENDED.search(last.text.rstrip()):
        return False
    is_next_line = block.top - last.bottom < 0.6 * block.line_height  # Or a new column or page.
    is_alike = abs(block.line_height - last.line_height) < 1.5
    is_full = len(last.text.split()) >= _FULL_LINE_WORDS
    return (block.text[0].islower() and (is_full or is_next_line)) or (
        is_full and is_next_line and is_alike
    )
