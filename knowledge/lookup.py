"""What a knowledge base knows of a phrase."""

from dataclasses import dataclass

import numpy as np

from chunker_knowledge.base import KnowledgeBase

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Link:
    relation: str
    label: str
    outgoing: bool
    """The concept is the triple's head."""


@dataclass(frozen=True)
class Concept:
    phrase: str
    id: str
    label: str
    links: list[Link]
    nearest: list[str]
    """The labels of the concepts whose embeddings have the highest cosines with its own."""


def lookup(base: KnowledgeBase, phrase: str, most: int = 5) -> list[Concept]:
    """The `most` likeliest concepts of each name that is not part of a longer one."""
    found: dict[tuple[int, int], dict[int, None]] = {}
    for start, end, entry in np.stack(base.names.find(phrase), axis=1).tolist():
        if (start, end) in found or not any(low <= start and end <= high for low, high in found):
            found.setdefault((start, end), {}).update(dict.fromkeys(base.names.meanings(entry)))
    meant = [(span, int(e)) for span in sorted(found) for e in list(found[span])[:most]]
    nearest = _nearest(base, [entity for _, entity in meant], most)
    return [
        Concept(phrase[start:end], base.ids[e], base.label(e), _links(base, e, most), labels)
        for ((start, end), e), labels in zip(meant, nearest, strict=True)
    ]


def _links(base: KnowledgeBase, entity: int, most: int) -> list[Link]:
    """At most `most` of each relation and direction."""
    links = []
    for own, other in ((0, 2), (2, 0)):
        triples = base.triples[base.triples[:, own] == entity]
        for relation in np.unique(triples[:, 1]).tolist():
            others = triples[triples[:, 1] == relation, other][:most].tolist()
            links += [Link(base.relation_name(relation), base.label(e), not own) for e in others]
    return links


def _nearest(base: KnowledgeBase, entities: list[int], most: int) -> list[list[str]]:
    own, parts = base.vectors[entities].astype(np.float32), []
    for first in range(0, len(base.vectors), _ROWS_AT_ONCE):
        rows = base.vectors[first : first + _ROWS_AT_ONCE].astype(np.float32)
        parts.append(own @ rows.T / (np.linalg.norm(rows, axis=1) + 1e-9))
    return [
        [base.label(other) for other in np.argsort(-row)[: most + 1] if other != entity][:most]
        for entity, row in zip(entities, np.concatenate(parts, axis=1), strict=True)
    ]
