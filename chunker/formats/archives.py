"""DOCX and EPUB, which are both ZIP archives, and both become HTML first."""

import io
import posixpath
import zipfile
from typing import Any
from urllib.parse import unquote

from lxml import etree

from chunker.errors import first_line
from chunker.formats.extraction import UnreadableError, decode
from chunker.formats.html import read_html

MAX_UNPACKED_BYTES = 1_000_000_000

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"


def read_archive(content: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise UnreadableError(
                    f"unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**9} GB"
                )
            if _CONTAINER in archive.namelist():
                return _read_epub(archive)
            if any(name.startswith("word/") for name in archive.namelist()):
                return _read_docx(content)
    except UnreadableError:
        raise
    except Exception as error:  # Damage shows as any of the ZIP's, XML's or mammoth's errors.
        raise UnreadableError(f"is damaged or cut short: {first_line(error)}") from error
    raise UnreadableError("is a ZIP archive, but neither a DOCX nor an EPUB")


def _read_docx(content: bytes) -> str:
    import mammoth

    converted = mammoth.convert_to_html(io.BytesIO(content), convert_image=lambda _: [])
    return read_html(converted.value)


def _read_epub(archive: zipfile.ZipFile) -> str:
    def find(name: str, tag: str) -> list[Any]:
        parser = etree.XMLParser(resolve_entities=False)
        return list(etree.fromstring(archive.read(name), parser).iter(f"{{*}}{tag}"))

    package = find(_CONTAINER, "rootfile")[0].get("full-path")
    files = {
        item.get("id"): posixpath.join(posixpath.dirname(package), unquote(item.get("href")))
        for item in find(package, "item")
    }
    chapters = [posixpath.normpath(files[item.get("idref")]) for item in find(package, "itemref")]
    if _ENCRYPTION in archive.namelist():  # Books without DRM use it too, for their fonts.
        locked = {unquote(item.get("URI")) for item in find(_ENCRYPTION, "CipherReference")}
        if locked.intersection(chapters):
            raise UnreadableError("is an EPUB that is encrypted with DRM")
    return "\n\n".join(read_html(decode(archive.read(name))) for name in dict.fromkeys(chapters))
