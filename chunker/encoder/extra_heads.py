"""The heads that joint training plugs in beside the span head."""

import torch
from torch import Tensor, nn

from chunker.encoder.labels import Extras

_MAX_WINDOW = 512


class ExtraHeads(nn.Module):
    """Label logits, and the paper's chunk vector `[CLS] + sum(softmax(p) * tokens)`, made small."""

    def __init__(self, width: int, layout: Extras) -> None:
        super().__init__()
        self.position_weights = nn.Parameter(torch.zeros(_MAX_WINDOW))
        self.to_vector = nn.Linear(width, layout.vector_size)
        self.to_labels = nn.Parameter(torch.zeros(2 * width, layout.label_count))
        self.label_bias = nn.Parameter(torch.zeros(layout.label_count))

    def forward(self, hidden: Tensor, text_mask: Tensor) -> Tensor:
        # The question's first token says much of what is asked: "Did", "Why".
        labels = hidden[:, :2].flatten(1) @ self.to_labels + self.label_bias  # (batch, label)
        places = (text_mask.cumsum(dim=1) - 1).clamp(0, _MAX_WINDOW - 1)  # (batch, token)
        weights = self.position_weights[places].masked_fill(text_mask == 0, -1e4).softmax(dim=1)
        chunk = hidden[:, 0] + (weights[..., None] * hidden).sum(dim=1)  # (batch, width)
        return torch.cat([labels, self.to_vector(chunk).tanh()], dim=-1)
