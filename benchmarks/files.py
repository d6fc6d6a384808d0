"""How fast real files load, and how many of the words that `pdftotext` finds are kept."""

import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from benchmarks.common import Row, Setup
from benchmarks.speed import seconds
from chunker.formats.extraction import extract

_RUNNING_SHARE = 0.45
"""A line on this share of the pages, whatever its numbers, is page furniture."""


def files(setup: Setup) -> Iterator[Row]:
    found = sorted((setup.data / "everyday/documents").iterdir(), key=lambda file: file.suffix)
    for suffix, group in groupby(found, key=lambda file: file.suffix):
        contents = {file: file.read_bytes() for file in group}
        loads = [partial(extract, content, suffix) for content in contents.values()]
        kept: float | str = ""
        if suffix == ".pdf":
            wanted = [_poppler_words(file) for file in contents]
            lost = [w - _words(load().text) for w, load in zip(wanted, loads, strict=True)]
            kept = round(
                100 - 100 * sum(map(Counter.total, lost)) / sum(map(Counter.total, wanted)), 1
            )
        yield {
            "format": suffix,
            "files": len(contents),
            "MB": round(sum(map(len, contents.values())) / 1e6, 1),
            "seconds": round(sum(min(seconds(load) for _ in range(3)) for load in loads), 2),
            "% of words kept": kept,
        }


def _poppler_words(file: Path) -> Counter[str]:
    text = subprocess.check_output(["pdftotext", file, "-"], text=True)
    pages = [page.splitlines() for page in text.split("\f")[:-1]]
    shape = partial(re.sub, r"\d+", "#")
    counts = Counter(line for page in pages for line in set(map(shape, page)))
    lines = (line for page in pages for line in page)
    return _words(" ".join(n for n in lines if counts[shape(n)] < _RUNNING_SHARE * len(pages)))


def _words(text: str) -> Counter[str]:
    apart = re.sub("[⁰¹²³⁴-⁹]+", r" \g<0> ", text)
    return Counter(re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", apart).lower()))
