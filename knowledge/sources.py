"""Read any mix of sources into one graph, and set some triples aside to measure with."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chunker_knowledge import wordnet
from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.files import suffix
from chunker_knowledge.graph import Graph, Triples
from chunker_knowledge.rdf import FORMATS, read_rdf
from chunker_knowledge.tables import read_table

_SPLITS = ("train", "valid", "test")
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.05, 2000


@dataclass(frozen=True)
class Splits:
    graph: Graph
    train: Triples
    test: Triples
    known: Triples
    """All of them: these two, and a benchmark's validation triples."""


def read_sources(sources: Sequence[str], min_probability: float, seed: int) -> Splits:
    """A source is the word `wordnet`, a file, or a benchmark's folder of splits."""
    graph = Graph()
    parts: dict[str, list[Triples]] = {split: [graph.take()] for split in _SPLITS}
    for source in sources:
        for split, file in _files(source):
            if file is None:
                wordnet.read_wordnet(graph)
            elif suffix(file) in FORMATS:
                read_rdf(file, graph)
            else:
                read_table(file, graph, min_probability)
            if not len(triples := graph.take()):
                raise KnowledgeError(
                    f"{file} has no triple that links two entities "
                    f"(with a probability of {min_probability} or more, if it gives any)"
                )
            parts[split].append(triples)
    train, valid, test = (np.unique(np.concatenate(parts[split]), axis=0) for split in _SPLITS)
    known = np.unique(np.concatenate([train, valid, test]), axis=0)
    if not len(test):
        train, test = _hold_out(train, np.random.default_rng(seed))
    return Splits(graph, train, test, known)


def _files(source: str) -> list[tuple[str, Path | None]]:
    if source == wordnet.SOURCE:
        return [("train", None)]
    if not (path := Path(source).expanduser()).is_dir():
        return [("train", path)]
    found: list[tuple[str, Path | None]]
    found = [(split, file) for split in _SPLITS for file in sorted(path.glob(f"{split}.*"))]
    if not found or found[0][0] != "train":
        raise KnowledgeError(f"{path} is a folder with no file named train.*: name its files")
    return found


def _hold_out(triples: Triples, rng: np.random.Generator) -> tuple[Triples, Triples]:
    """Never an entity's last triple, which would leave its vector unlearned."""
    degrees = np.bincount(triples[:, [0, 2]].ravel())
    wanted = min(int(_HELD_OUT_SHARE * len(triples)), _MOST_HELD_OUT)
    held: list[int] = []
    for row in rng.permutation(len(triples)):
        if len(held) == wanted:
            break
        head, _, tail = triples[row]
        if head != tail and min(degrees[head], degrees[tail]) > 1:
            degrees[[head, tail]] -= 1
            held.append(row)
    return np.delete(triples, held, axis=0), triples[held]
