"""Which sentences support the answer: from pooled tokens, or after hops over the element graph."""

import torch
from torch import Tensor, nn

from chunker.encoder.labels import MAX_SENTENCES, Heads
from chunker.heads.graphs import Parse
from chunker.heads.layers import (
    SIZE,
    BiAttention,
    GraphAttention,
    mean_max_pool,
    mean_pool,
    members,
    scatter,
)
from chunker.heads.recurrent import Recurrent


class Hops(nn.Module):
    """As in DFGN: the question gates the elements, and what they learn updates the question."""

    def __init__(self, settings: Heads) -> None:
        super().__init__()
        self._settings = settings
        self.gate, self.graph, self.ask = nn.Linear(SIZE, SIZE), GraphAttention(), BiAttention()
        self.recurrent = Recurrent(nn.LSTM, 2 * SIZE, SIZE // 2, both_ways=True)

    def forward(
        self, tokens: Tensor, text: Tensor, asking: Tensor, sentences: Tensor, parse: Parse
    ) -> Tensor:
        nodes, question = mean_pool(tokens, parse.elements), tokens
        edges = parse.element_edges(self._settings.element_edges, sentences, nodes)
        for hop in range(self._settings.element_hops):
            if hop:
                question = self.ask(question, asking, nodes, parse.elements.any(dim=-1))
            wanted = self.gate(mean_pool(question, asking[:, None]))  # (batch, 1, SIZE)
            nodes = self.graph(nodes * (nodes @ wanted.mT / SIZE**0.5).sigmoid(), edges)
        states: Tensor = self.recurrent(
            torch.cat([tokens, scatter(nodes, parse.elements)], -1), text
        )
        return tokens + states


class EvidenceHead(nn.Module):
    def __init__(self, settings: Heads) -> None:
        super().__init__()
        self.hops = Hops(settings) if settings.element_hops else None
        self.score = nn.Linear(2 * SIZE, 1)

    def forward(
        self, tokens: Tensor, text: Tensor, asking: Tensor, sentences: Tensor, parse: Parse | None
    ) -> Tensor:
        """(batch, token): each token has its sentence's logit."""
        if self.hops:
            tokens = self.hops(tokens, text, asking, sentences, parse)
        groups = members(sentences, MAX_SENTENCES)
        return scatter(self.score(mean_max_pool(tokens, groups)), groups)[..., 0]
