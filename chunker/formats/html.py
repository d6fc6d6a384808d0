"""What a browser shows of a page, without its navigation. When in doubt, it is kept."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from chunker.errors import UnreadableError
from chunker.formats.blocks import Kind
from chunker.formats.builder import Builder, subscript, superscript
from chunker.formats.numbering import written
from chunker.formats.tables import GridCell

MAX_DEPTHS = {
    "div|section|ul|ol|blockquote|span|article|center|dl": 10_000,
    "table": 100,
    "aside|header|footer": 100,
}
"""Time grows with the square of these elements' depth. Pages that leave tags open go far down."""

_UNSEEN = "title, script, style, template, svg, iframe, datalist, rp, annotation, s, del, strike"
_NAVIGATION = (
    "nav, [role=navigation], [role=search], [role=menu], [role=menubar], .navbar, "
    ".mw-editsection, .mw-jump, .mw-jump-link, .mw-cite-backlink, sup.reference, a.headerlink"
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden|text-decoration[^;]*line-through", re.I)
_RAISED = re.compile(r"vertical-align:\s*super|position:\s*relative;\s*top:\s*-", re.I)
_BOLD = re.compile(r"font-weight:\s*(?:bold|[6-9]00)", re.I)
_AROUND_THE_CONTENT = "header, footer, aside, [role=banner], [role=contentinfo], .navbox"
_NOTES = frozenset("aside footer".split())
_BLOCKS = frozenset(
    "address article aside blockquote caption center dd details div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table "
    "td th tr ul".split()
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a|span|div)(\s[^<>]*)?/>")
"""XHTML's. To an HTML parser they stay open, and `<title/>` would swallow the page."""

_LONGEST_BOLD_HEADING, _BOLD_LEVEL, _LONGEST_DATA_CELL = 120, 7, 2000


def read_html(source: str, builder: Builder) -> None:
    _check_nesting(source := _SELF_CLOSED.sub(r"<\1\2></\1>", source))
    if (body := LexborHTMLParser(source).body) is not None:
        _prune(body)
        _Flow(builder).read(body)


def _check_nesting(source: str) -> None:
    for tags, limit in MAX_DEPTHS.items():
        depth = 0
        for closes in re.findall(rf"(?i)<(/?)(?:{tags})\b", source):
            if (depth := max(depth + (-1 if closes else 1), 0)) > limit:
                raise UnreadableError(f"nests its elements over the limit of {limit:,} deep")


def _prune(body: LexborNode) -> None:
    hidden = body.css("[hidden]:not([hidden=until-found])")
    hidden += [node for node in body.css("[style]") if _HIDDEN.search(node.attrs["style"] or "")]
    # A folded answer or another tab is only a click away.
    controls = (node.attrs["aria-controls"] or "" for node in body.css("[aria-controls]"))
    panels = {name for names in controls for name in names.split()}
    unwanted = [n for n in hidden if n.id not in panels and n.attrs.get("role") != "tabpanel"]
    unwanted += body.css(f"{_UNSEEN}, {_NAVIGATION}")
    unwanted += [node for node in body.css(_AROUND_THE_CONTENT) if _is_mostly_links(node)]
    for node in {node.mem_id: node for node in unwanted if node.tag != "body"}.values():
        if node.tag not in ("td", "th"):
            node.decompose(recursive=False)
        else:  # Its column must stay.
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)


def _is_mostly_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    linked = sum(len(link.text(strip=True)) for link in links)
    return len(links) > 2 and linked > 0.8 * len(node.text(strip=True))


class _Flow:
    """Gathers inline text, and ends a block wherever a browser would start a new line."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._parts: list[str] = []
        self._kinds: list[tuple[Kind, int]] = [("paragraph", 0)]
        self._lists: list[int] = []
        """For each open list, its next item's number."""
        self._marker = ""
        self._bold = 0
        self._is_all_bold = True

    def read(self, top: LexborNode) -> None:
        """With a stack, since pages nest deeper than Python recurses."""
        stack = [(top.iter(include_text=True), "", 0, False)]
        while stack:
            if (node := next(stack[-1][0], None)) is None:
                self._close(*stack.pop()[1:])
            elif (tag := node.tag) == "-text":
                self._write(node.text_content or "")
            elif tag == "table" and (rows := _data_rows(node)):
                self._end_block()
                for caption in node.css("caption"):
                    self._builder.add("paragraph", _text_of(caption))
                self._builder.add_table([list(map(_cell, row)) for row in rows])
            elif tag and node.is_element_node:
                stack.append((node.iter(include_text=True), *self._open(node, tag)))
        self._end_block()

    def _write(self, text: str) -> None:
        self._parts.append(text)
        self._is_all_bold &= bool(self._bold) or text.isspace()

    def _open(self, node: LexborNode, tag: str) -> tuple[str, int, bool]:
        """For `_close`: the tag as it acts, where its text starts, and whether it is bold."""
        style = node.attrs.get("style") or ""
        if tag in _BLOCKS and not (tag in ("td", "th") and self._is_short()):
            self._end_block()
        if tag in _BLOCKS:
            self._kinds.append(self._kind_of(node, tag))
        elif tag == "br" and self._kinds[-1][0] == "code":
            self._parts.append("\n")
        elif tag == "br" and "".join(self._parts[-2:]).rstrip(" \t\r\n").endswith("\u2028"):
            self._end_block()
        elif tag == "br":
            self._parts.append("\u2028")
        elif tag == "input":
            self._write(_shown_by_input(node))
        elif tag == "select":
            self._write(f" {_text_of(chosen)} " if (chosen := _chosen(node)) else "")
            for child in list(node.iter(include_text=True)):
                child.decompose(recursive=False)
        self._parts += [" "] * (tag in ("button", "textarea", "td", "th"))
        self._bold += (is_bold := tag in ("b", "strong") or bool(style and _BOLD.search(style)))
        is_raised = tag not in _BLOCKS and style and _RAISED.search(style)
        return "sup" if is_raised else tag, len(self._parts), is_bold

    def _close(self, tag: str, start: int, is_bold: bool) -> None:
        self._bold -= is_bold
        if tag in ("sup", "sub"):
            inner = "".join(self._parts[start:])
            self._parts[start:] = [superscript(inner) if tag == "sup" else subscript(inner)]
        elif tag in ("msup", "mfrac") and len(self._parts) == start + 2:
            last = self._parts.pop()
            self._parts.append(superscript(last) if tag == "msup" else f"/{last}")
        elif tag == "button":
            self._parts.append(" ")
        elif tag in _BLOCKS:
            if not (tag in ("td", "th") and self._is_short()):
                self._end_block()
            self._kinds.pop()
            self._lists = self._lists[:-1] if tag in ("ol", "ul") else self._lists

    def _is_short(self) -> bool:
        """In a table for layout, a bullet or a label in a cell of its own belongs to the next."""
        return len(self._parts) < 20 and len("".join(self._parts).strip()) < 40

    def _kind_of(self, node: LexborNode, tag: str) -> tuple[Kind, int]:
        if tag in ("ol", "ul"):
            self._lists.append(_number(node, "start", 1))
        if tag == "li":
            self._marker = self._marker_of(node)
            return "item", max(len(self._lists), 1)
        if tag == "dd":  # Its term is then its lead-in.
            return "item", len(self._lists) + 1
        if tag in _HEADINGS or tag == "summary":
            return "heading", _HEADINGS.get(tag, _BOLD_LEVEL + 1)
        if tag in _NOTES:
            return "note", 0
        return ("code", 0) if tag == "pre" else self._kinds[-1]

    def _marker_of(self, item: LexborNode) -> str:
        if (parent := item.parent) is None or parent.tag != "ol":
            return ""
        number = _number(item, "value", self._lists[-1])
        self._lists[-1] = number + 1
        return f"{written(number, parent.attrs.get('type') or '1')}. "

    def _end_block(self) -> None:
        if self._parts and (text := "".join(self._parts)).strip():
            kind, level = self._kinds[-1]
            is_title = len(text) < _LONGEST_BOLD_HEADING and text.rstrip()[-1] not in ".:,"
            if kind == "paragraph" and self._is_all_bold and is_title:
                kind, level = "heading", _BOLD_LEVEL
            self._builder.add(kind, self._marker + text, level)
            self._marker = ""
        self._parts, self._is_all_bold = [], True


def _data_rows(table: LexborNode) -> list[list[LexborNode]] | None:
    """None for a table that only lays the page out."""
    groups = [table, *(part for part in table.iter() if part.tag in ("thead", "tbody", "tfoot"))]
    rows = [
        [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for group in groups
        for row in group.iter()
        if row.tag == "tr"
    ]
    if sum(len(row) > 1 for row in rows) < 2 or table.attrs.get("role") == "presentation":
        return None
    if not any(cell.tag == "th" for row in rows for cell in row):
        if len(table.css("table, h1, h2, h3")) > 1:
            return None
        if any(len(cell.text()) > _LONGEST_DATA_CELL for row in rows for cell in row):
            return None
    return rows


def _cell(node: LexborNode) -> GridCell:
    group = node.parent and node.parent.parent
    is_header = node.tag == "th" or bool(group and group.tag == "thead")
    spans = max(_number(node, "colspan", 1), 1), _number(node, "rowspan", 1) or 10**9
    return GridCell(_text_of(node), *spans, is_header)


def _text_of(node: LexborNode) -> str:
    if node.first_child is None:
        return ""
    _Flow(builder := Builder()).read(node)
    return builder.finish().text


def _number(node: LexborNode, attribute: str, default: int) -> int:
    given = (node.attrs.get(attribute) or "").strip()
    return int(given) if given.isdecimal() and len(given) < 9 else default


def _chosen(select: LexborNode) -> LexborNode | None:
    return select.css_first("option[selected]")


def _shown_by_input(node: LexborNode) -> str:
    kind = (node.attrs.get("type") or "text").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in node.attrs else " ☐ "
    is_filled_in = kind not in ("hidden", "password", "submit", "button", "reset", "image")
    return f" {node.attrs.get('value') or ''} " if is_filled_in else ""
