"""Layers that several heads share. A mask is True where there is something."""

import torch
from torch import Tensor, nn

NEVER = -1e4


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, NEVER).softmax(dim=-1)


def silent_linear(inputs: int, outputs: int) -> nn.Linear:
    """Starts at zero, so that adding its output changes nothing until it has learned."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Trilinear(nn.Module):
    """How well each vector of one sequence matches each of another: `w · [a; b; a * b]`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.randn(3, width) / width)

    def forward(self, rows: Tensor, columns: Tensor) -> Tensor:
        own, other, both = self.weights
        alone = (rows * own).sum(dim=-1)[:, :, None] + (columns * other).sum(dim=-1)[:, None]
        scores: Tensor = alone + (rows * both) @ columns.mT  # (batch, row, column)
        return scores
