"""Tan, Qu and Li's syntax-graph head: bi-attention, a graph over words, and their fusion."""

from torch import Tensor, nn

from chunker.encoder.labels import Heads
from chunker.heads.graphs import Parse
from chunker.heads.layers import (
    SIZE,
    Attention,
    BiAttention,
    GraphAttention,
    mean_pool,
    scatter,
    silent_linear,
)


class SyntaxHead(nn.Module):
    """Adds to the tokens, and starts by adding nothing."""

    def __init__(self, width: int, settings: Heads) -> None:
        super().__init__()
        self._settings = settings
        self.narrow, self.ask = nn.Linear(width, SIZE), BiAttention()
        if settings.word_edges:
            self.graph, self.fuse, self.norm = GraphAttention(), Attention(), nn.LayerNorm(SIZE)
            self.feed = nn.Sequential(
                nn.Linear(SIZE, 2 * SIZE), nn.GELU(), nn.Linear(2 * SIZE, SIZE)
            )
        self.widen = silent_linear(SIZE, width)

    def forward(self, hidden: Tensor, text: Tensor, asking: Tensor, parse: Parse | None) -> Tensor:
        tokens = self.narrow(hidden)
        tokens = self.ask(tokens, text, tokens, asking)
        if parse and (kinds := self._settings.word_edges):
            edges = parse.word_edges(kinds, self._settings.dependency_hops)
            words = self.graph(mean_pool(tokens, parse.words), edges)
            tokens = self.fuse(tokens + scatter(words, parse.words), words, parse.words.any(dim=-1))
            tokens = self.norm(tokens + self.feed(tokens))
        enriched: Tensor = hidden + self.widen(tokens)
        return enriched
