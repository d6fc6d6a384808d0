"""Parse an upload in a process of its own, so that a hang or a crash fails that request alone."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from threading import BoundedSemaphore

from chunker.errors import InputError
from chunker.formats.extraction import Extract, UnreadableError, extract, is_plain_text
from chunker.text.document import Document

COMMAND = [sys.executable, "-P", "-m", __name__]

_parsers = BoundedSemaphore(os.cpu_count() or 1)


def parse_upload(content: bytes, name: str, seconds: float) -> Document:
    """`name` is only a label. No file of that name is ever opened."""
    file = Path(Path(name.replace("\\", "/").replace("\0", "")).name[-200:] or "upload")
    suffix = file.suffix.lower()
    try:
        plain = is_plain_text(content, suffix)
        return Document.of(
            extract(content, suffix) if plain else _apart(content, suffix, seconds), file
        )
    except UnreadableError as error:
        raise InputError(f"{file} {error}") from error


def _apart(content: bytes, suffix: str, seconds: float) -> Extract:
    try:
        with _parsers:
            done = subprocess.run(
                [*COMMAND, suffix], input=content, capture_output=True, timeout=seconds
            )
    except subprocess.TimeoutExpired:
        raise UnreadableError(f"took over the limit of {seconds:g} seconds to parse") from None
    if done.returncode:
        raise UnreadableError("crashed its parser, and is probably damaged")
    if isinstance(found := json.loads(done.stdout), str):
        raise UnreadableError(found)
    return Extract.from_json(found)


if __name__ == "__main__":
    try:
        json.dump(asdict(extract(sys.stdin.buffer.read(), sys.argv[1])), sys.stdout)
    except UnreadableError as unreadable:
        json.dump(str(unreadable), sys.stdout)
