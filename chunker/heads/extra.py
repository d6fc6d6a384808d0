"""The heads that joint training plugs in beside the span head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from chunker.encoder.labels import Extras
from chunker.heads.knowledge import KnowledgeHead
from chunker.heads.layers import masked_softmax

_MAX_WINDOW = 512


class ExtraHeads(nn.Module):
    """Label logits, and the paper's chunk vector `[CLS] + sum(softmax(p) * tokens)`, made small."""

    def __init__(self, width: int, layout: Extras) -> None:
        super().__init__()
        self.position_weights = nn.Parameter(torch.zeros(_MAX_WINDOW))
        self.to_vector = nn.Linear(width, layout.vector_size)
        self.to_labels = nn.Parameter(torch.zeros(2 * width, layout.label_count))
        self.label_bias = nn.Parameter(torch.zeros(layout.label_count))
        self.knowledge = KnowledgeHead(width, layout.concepts) if layout.concepts else None

    @property
    def changes_tokens(self) -> bool:
        return self.knowledge is not None

    def forward(
        self, layers: Sequence[Tensor], text: Tensor, real: Tensor, notes: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The tokens for the span layer, and the extras. `text` marks those that are not asking."""
        hidden = layers[-1]
        if self.knowledge:
            hidden = self.knowledge(hidden, real, notes)
        # The question's first token says much of what is asked: "Did", "Why".
        labels = hidden[:, :2].flatten(1) @ self.to_labels + self.label_bias  # (batch, label)
        places = (text.long().cumsum(dim=1) - 1).clamp(0, _MAX_WINDOW - 1)  # (batch, token)
        weights = masked_softmax(self.position_weights[places], text)
        chunk = hidden[:, 0] + (weights[..., None] * hidden).sum(dim=1)  # (batch, width)
        return hidden, torch.cat([labels, self.to_vector(chunk).tanh()], dim=-1)
