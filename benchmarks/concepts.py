"""How long a knowledge folder takes to load, and its names to match a text."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import typer

from benchmarks.common import Row, print_markdown
from benchmarks.speed import seconds
from chunker import Document
from chunker.encoder.labels import CONCEPTS_A_TOKEN
from chunker_knowledge.base import KnowledgeBase

_CHARACTERS_A_TOKEN = 4


def matching(folder: Path, text: str) -> Iterator[Row]:
    loading = seconds(partial(KnowledgeBase.load, folder))
    names = KnowledgeBase.load(folder).names
    for copies in (1, 10):
        whole = text * copies
        starts = np.arange(0, len(whole), _CHARACTERS_A_TOKEN)
        taken = seconds(partial(names.candidates, whole, starts, CONCEPTS_A_TOKEN))
        yield {
            "words": len(whole.split()),
            "matching, s": round(taken, 2),
            "loading, s": round(loading, 2),
        }


def main(folder: Path, document: Path) -> None:
    print_markdown(matching(folder, Document.load(document).text))


if __name__ == "__main__":
    typer.run(main)
