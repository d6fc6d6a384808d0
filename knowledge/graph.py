"""The triples and names that sources add to, before anything is learned from them."""

from array import array

import numpy as np
from numpy.typing import NDArray

Triples = NDArray[np.int64]
"""One row a triple: the numbers of its head, relation and tail."""


class Graph:
    def __init__(self) -> None:
        self.entities: dict[str, int] = {}
        self.relations: dict[str, int] = {}
        self.labels: dict[int, str] = {}
        self.names: dict[tuple[str, int], None] = {}
        """Each name with an entity that it may mean. A name's likeliest meaning comes first."""
        self._rows = array("q")

    def add(self, head: str, relation: str, tail: str) -> None:
        number = self.relations.setdefault(relation, len(self.relations))
        self._rows.extend((self._number(head), number, self._number(tail)))

    def name(self, entity: str, name: str) -> None:
        """An entity's first name is its label, unless `label` says otherwise."""
        if name := " ".join(name.split()):
            self.names[name, self._number(entity)] = None
            self.labels.setdefault(self._number(entity), name)

    def label(self, entity: str, label: str) -> None:
        self.labels[self._number(entity)] = label

    def take(self) -> Triples:
        """The triples added since the last call."""
        rows, self._rows = self._rows, array("q")
        return np.array(rows, np.int64).reshape(-1, 3)

    def _number(self, entity: str) -> int:
        return self.entities.setdefault(entity, len(self.entities))
