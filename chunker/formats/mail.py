"""A mail: who wrote to whom, its body, and the attachments that can be read."""

import email
import email.policy
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from chunker.errors import UnreadableError
from chunker.formats.blocks import Extract
from chunker.formats.builder import Builder
from chunker.formats.decoding import decode
from chunker.formats.html import read_html

MAX_DEPTH = 20
"""Of parts and forwarded mails inside each other."""

Extractor = Callable[[bytes, str], Extract]


def read_mail(content: bytes, builder: Builder, extract: Extractor) -> None:
    """`extract` takes an attachment and its suffix."""
    _add(email.message_from_bytes(content, policy=email.policy.default), builder, extract, 0)


def _add(part: Any, builder: Builder, extract: Extractor, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnreadableError(f"nests its parts over the limit of {MAX_DEPTH} deep")
    builder.add("heading", str(part["Subject"] or ""), 1)
    for field in ("From", "To", "Cc", "Date"):
        builder.add("paragraph", f"{field}: {part[field]}" if part[field] else "")
    kind, name = part.get_content_type(), part.get_filename()
    if part.is_multipart():
        parts = part.get_payload()
        if kind == "multipart/alternative":  # They say the same, and the richest is last.
            parts = [p for p in parts if p.get_content_type() != "text/calendar"][-1:]
        for inner in parts:
            _add(inner, builder, extract, depth + 1)
    elif kind in ("text/plain", "text/html") and not name:
        payload, charset = part.get_payload(decode=True), part.get_content_charset("us-ascii")
        text = decode(payload, kind == "text/html") if charset == "us-ascii" else part.get_content()
        read_html(text, builder) if kind == "text/html" else builder.include(Extract(text), 1)
    elif name and not (kind.startswith("image/") and part["Content-ID"]):  # That is a logo.
        builder.add("heading", f"Attachment: {name}", 2)
        try:
            found = extract(part.get_payload(decode=True), PurePath(name).suffix.lower())
        except UnreadableError as error:
            builder.left_out.append(f"{name} {error}")
        else:
            builder.include(found, 2)
            if pages := len(found.pages_without_text):
                builder.left_out.append(f"{name} has no text layer on {pages} of its pages")
