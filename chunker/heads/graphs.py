"""The two graphs, from a window's notes: over its words, and over its elements."""

from collections.abc import Collection

import torch
from torch import Tensor, nn

from chunker.encoder.labels import MAX_ELEMENTS, MAX_WORDS, SYNTAX_COLUMNS
from chunker.heads.layers import loops, members

_SIMILAR = 0.9
_RELATED_HOPS = 2
"""Elements have a dependency relation also through one word, as a subject and an object do."""


class Parse:
    def __init__(self, syntax: Tensor) -> None:
        self._columns = dict(zip(SYNTAX_COLUMNS, syntax.unbind(dim=-1), strict=True))
        self.words = members(self._columns["word"], MAX_WORDS)
        self.elements = members(self._columns["element"], MAX_ELEMENTS)

    def word_edges(self, kinds: Collection[str], hops: int) -> Tensor:
        """(batch, word, word)"""
        edges = []
        if "dependency" in kinds:
            edges.append(self._within(hops))
        if "part_of_speech" in kinds:
            edges.append(_alike(self.words, self._columns["part_of_speech"]))
        return _any(edges, self.words)

    def element_edges(self, kinds: Collection[str], sentences: Tensor, nodes: Tensor) -> Tensor:
        """(batch, element, element)"""
        edges = []
        if "sentence" in kinds:
            edges.append(_alike(self.elements, sentences))
        if "string" in kinds:
            edges.append(_alike(self.elements, self._columns["string"]))
        if "similarity" in kinds:
            directions = nn.functional.normalize(nodes.float(), dim=-1)
            edges.append(directions @ directions.mT > _SIMILAR)
        if "dependency" in kinds:
            holds = self.elements.float() @ self.words.float().mT  # (batch, element, word)
            edges.append(holds @ self._within(_RELATED_HOPS).float() @ holds.mT > 0)
        return _any(edges, self.elements)

    def _within(self, hops: int) -> Tensor:
        parents = members(_of_nodes(self.words, self._columns["parent"]), MAX_WORDS)
        reached = step = (parents | parents.mT | loops(parents)).float()
        for _ in range(hops - 1):
            reached = (reached @ step).clamp(max=1)
        return reached > 0


def _of_nodes(nodes: Tensor, column: Tensor) -> Tensor:
    return (nodes * column[:, None]).amax(dim=-1)


def _alike(nodes: Tensor, column: Tensor) -> Tensor:
    values = _of_nodes(nodes, column)
    return (values[:, :, None] == values[:, None]) & (values[:, None] > 0)


def _any(kinds: list[Tensor], nodes: Tensor) -> Tensor:
    real = nodes.any(dim=-1)
    both = real[:, :, None] & real[:, None]
    edges = torch.zeros_like(both)
    for kind in kinds:
        edges = edges | kind
    return edges & both & ~loops(both)
