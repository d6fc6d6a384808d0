"""A web page's content, without its navigation and scripts."""

import re
from typing import Any

from lxml import etree

_UNSEEN = frozenset("title script style noscript template svg nav button select iframe".split())
_AROUND_THE_CONTENT = frozenset({"header", "footer", "aside"})
_ROLES = frozenset("navigation banner contentinfo search menu menubar complementary".split())
_CLASSES = frozenset("navbox navbar mw-editsection mw-jump reference toc".split())
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_BLOCKS = frozenset(
    "address article aside blockquote caption dd details div dl dt figcaption figure footer h1 h2 "
    "h3 h4 h5 h6 header hr li main ol p pre section summary table tr ul".split()
)
_CELLS = frozenset({"td", "th"})
_SPACE = re.compile(r"[ \t\r\n\f]+")
_SHORT_CELL = 400


def read_html(source: str) -> str:
    """Blocks become paragraphs, and a table's row one line with " | " between its cells."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root: Any = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if root is None:
        return ""
    mains = root.xpath("//main[not(@hidden)] | //*[@role='main']")
    top = mains[0] if len(mains) == 1 else root
    # Each open element's text so far. A stack, since pages nest deeper than Python recurses.
    parts: list[list[str]] = [[]]
    walk: Any = etree.iterwalk(top, events=("start", "end"))
    preformatted = 0

    def flowed(text: str | None) -> str:
        return (text or "") if preformatted else _SPACE.sub(" ", text or "")

    for event, element in walk:
        is_shown = element is top or not _is_chrome(element)
        if event == "start":
            preformatted += element.tag == "pre"
            parts.append([flowed(element.text) if is_shown else ""])
            if not is_shown:
                walk.skip_subtree()
        else:
            preformatted -= element.tag == "pre"
            text = "".join(parts.pop())
            parts[-1] += [_set_off(element.tag, text) if is_shown else ""]
            parts[-1] += [flowed(element.tail) if element is not top else ""]
    return "\n\n".join(filter(None, (p.strip() for p in re.split(r"\n\s*\n", "".join(parts[0])))))


def _set_off(tag: str, text: str) -> str:
    if tag in _CELLS:  # A long cell is a page's layout, and keeps its paragraphs.
        return f"{' '.join(text.split())} | " if len(text) < _SHORT_CELL else f"\n\n{text}\n\n"
    if tag == "tr":
        text = re.sub(" +", " ", text).rstrip("| ")
    return f"\n\n{text}\n\n" if tag in _BLOCKS else f"{text}\n" if tag == "br" else text


def _is_chrome(element: Any) -> bool:
    if element.tag in _AROUND_THE_CONTENT:
        return next(element.iterancestors("article", "main", "section"), None) is None
    return (
        element.tag in _UNSEEN
        or element.get("role") in _ROLES
        or element.get("hidden") not in (None, "until-found")
        or bool(_HIDDEN.search(element.get("style", "")))
        or (_is_small_part(element) and not _CLASSES.isdisjoint(element.get("class", "").split()))
    )


def _is_small_part(element: Any) -> bool:
    """Sphinx gives every link the class "reference", and themes give the body any class."""
    return element.tag in ("div", "span", "sup", "table", "ul")
