"""An EPUB's chapters, in the order of its spine."""

import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from chunker.errors import UnreadableError
from chunker.formats.archives import parse_member
from chunker.formats.builder import Builder
from chunker.formats.decoding import decode
from chunker.formats.html import read_html

CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"


def read_epub(archive: zipfile.ZipFile, builder: Builder) -> None:
    def find(name: str, tag: str) -> list[Any]:
        return list(parse_member(archive, name).iter(f"{{*}}{tag}"))

    package = find(CONTAINER, "rootfile")[0].get("full-path")
    files = {
        item.get("id"): posixpath.join(posixpath.dirname(package), unquote(item.get("href")))
        for item in find(package, "item")
    }
    chapters = [posixpath.normpath(files[item.get("idref")]) for item in find(package, "itemref")]
    if _ENCRYPTION in archive.namelist():  # Books without DRM use it too, for their fonts.
        locked = {unquote(item.get("URI")) for item in find(_ENCRYPTION, "CipherReference")}
        if locked.intersection(chapters):
            raise UnreadableError("is an EPUB that is encrypted with DRM")
    for name in dict.fromkeys(chapters):
        read_html(decode(archive.read(name), is_markup=True), builder)
