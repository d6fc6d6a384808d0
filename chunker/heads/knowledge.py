"""The knowledge head, after KT-NET: attention over concepts with a sentinel, then self-matching."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chunker.encoder.labels import CONCEPTS_A_TOKEN
from chunker.heads.layers import Trilinear, masked_softmax, silent_linear

CONCEPT_SIZE, TOKEN_SIZE = 100, 96


class ConceptAttention(nn.Module):
    vectors: Tensor

    def __init__(self, width: int, concepts: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(1 + concepts, CONCEPT_SIZE, dtype=torch.half))
        self.sentinel = nn.Parameter(torch.randn(CONCEPT_SIZE))
        """Stands for "no concept applies"."""
        self.project = nn.Linear(width, CONCEPT_SIZE)

    def forward(self, hidden: Tensor, candidates: Tensor) -> Tensor:
        known = self.vectors[candidates].to(hidden.dtype)  # (batch, token, candidate, concept)
        options = torch.cat([known, self.sentinel.expand_as(known[:, :, :1])], dim=2)
        scores = (options * self.project(hidden)[:, :, None]).sum(dim=-1) / CONCEPT_SIZE**0.5
        weights = masked_softmax(scores, nn.functional.pad(candidates, (0, 1), value=1) > 0)
        return (weights[..., None] * options).sum(dim=2)  # (batch, token, concept)


class KnowledgeHead(nn.Module):
    """Adds to the tokens, and starts by adding nothing."""

    def __init__(self, width: int, concepts: Sequence[int]) -> None:
        super().__init__()
        self.bases = nn.ModuleList(ConceptAttention(width, count) for count in concepts)
        self.narrow = nn.Linear(width, TOKEN_SIZE)
        joined = TOKEN_SIZE + CONCEPT_SIZE * len(concepts)
        self.match = Trilinear(joined)
        self.mix = nn.Sequential(nn.Dropout(0.1), nn.Linear(6 * joined, TOKEN_SIZE), nn.GELU())
        self.widen = silent_linear(TOKEN_SIZE, width)

    def fill(self, tables: Sequence[Tensor]) -> None:
        """DistMult's lengths say how often a concept was trained, and not what it means."""
        for base, vectors in zip(self.bases, tables, strict=True):
            scaled = nn.functional.normalize(vectors.float(), dim=1) * CONCEPT_SIZE**0.5
            base.get_buffer("vectors")[1:] = scaled

    def forward(self, hidden: Tensor, real: Tensor, concepts: Tensor) -> Tensor:
        columns = concepts.split(CONCEPTS_A_TOKEN, dim=-1)
        known = [base(hidden, own) for base, own in zip(self.bases, columns, strict=True)]
        tokens = torch.cat([self.narrow(hidden), *known], dim=-1)  # The paper's [h; k].
        attention = masked_softmax(self.match(tokens, tokens), real[:, None])
        direct = attention @ tokens
        indirect = attention @ direct
        views = [tokens, direct, tokens - direct, tokens * direct, indirect, tokens - indirect]
        enriched: Tensor = hidden + self.widen(self.mix(torch.cat(views, dim=-1)))
        return enriched
