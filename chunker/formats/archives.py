"""What the formats that are ZIP archives of XML share."""

import zipfile
from typing import Any

from lxml import etree

from chunker.errors import UnreadableError

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_MARKUP_BYTES = 200_000_000
"""Parsed, it takes ten times as much memory."""


def check_size(archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise UnreadableError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**9} GB")
    if sum(m.file_size for m in members if m.filename.endswith("ml")) > MAX_MARKUP_BYTES:
        raise UnreadableError(f"holds over the limit of {MAX_MARKUP_BYTES // 10**6} MB of markup")


def parse_member(archive: zipfile.ZipFile, name: str) -> Any:
    return parse_xml(archive.read(name))


def parse_xml(content: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(content, parser)
