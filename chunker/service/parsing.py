"""Parse an upload in a process of its own, so that a hang or a crash fails that request alone."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from chunker.errors import InputError, UnreadableError
from chunker.formats.blocks import Extract
from chunker.formats.extraction import extract, is_plain_text
from chunker.runtime import usable_cores
from chunker.service.cancellation import POLL_SECONDS, WeightedSemaphore, raise_if_cancelled
from chunker.text.document import Document

COMMAND = [sys.executable, "-P", "-m", __name__]

_parsers = WeightedSemaphore(usable_cores())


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
    with (
        _parsers.held(),
        Popen([*COMMAND, suffix], stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as parser,
        ThreadPoolExecutor(1) as helper,
    ):
        output, deadline = helper.submit(parser.communicate, content), time.monotonic() + seconds
        try:
            while not wait([output], POLL_SECONDS).done:
                raise_if_cancelled()
                if time.monotonic() > deadline:
                    raise UnreadableError(f"took over the limit of {seconds:g} seconds to parse")
        finally:
            parser.kill()
    if parser.returncode:
        raise UnreadableError("crashed its parser, and is probably damaged")
    if isinstance(found := json.loads(output.result()[0]), str):
        raise UnreadableError(found)
    return Extract.from_json(found)


if __name__ == "__main__":
    try:
        json.dump(vars(extract(sys.stdin.buffer.read(), sys.argv[1])), sys.stdout)
    except UnreadableError as unreadable:
        json.dump(str(unreadable), sys.stdout)
