"""Layers that several heads share. A mask is True where there is something."""

import torch
from torch import Tensor, nn

NEVER = -1e4
SIZE = 128
"""The heads work on tokens narrowed to this width, which keeps them cheap beside the encoder."""


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    return scores.masked_fill(~mask, NEVER).softmax(dim=-1)


def members(numbers: Tensor, count: int) -> Tensor:
    """(batch, group, token), from each token's group. Groups count from 1, and 0 is none."""
    return numbers[:, None] == torch.arange(1, count + 1, device=numbers.device)[:, None]


def mean_pool(tokens: Tensor, groups: Tensor) -> Tensor:
    """(batch, group, width), from `members`. An empty group is zero."""
    shares = groups.to(tokens.dtype)
    return shares / shares.sum(dim=-1, keepdim=True).clamp(min=1) @ tokens


def mean_max_pool(tokens: Tensor, groups: Tensor) -> Tensor:
    peaks = (tokens[:, None] + NEVER * (~groups[..., None]).to(tokens.dtype)).amax(dim=2)
    return torch.cat([mean_pool(tokens, groups), peaks * groups.any(dim=-1, keepdim=True)], dim=-1)


def scatter(pooled: Tensor, groups: Tensor) -> Tensor:
    """Give each token its group's vector."""
    return groups.mT.to(pooled.dtype) @ pooled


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


class BiAttention(nn.Module):
    """BiDAF's: each vector of one sequence, with what it finds in another."""

    def __init__(self) -> None:
        super().__init__()
        self.match, self.mix = Trilinear(SIZE), nn.Linear(4 * SIZE, SIZE)

    def forward(self, own: Tensor, own_mask: Tensor, other: Tensor, other_mask: Tensor) -> Tensor:
        scores = self.match(own, other).masked_fill(~other_mask[:, None], NEVER)
        found = scores.softmax(dim=-1) @ other * other_mask.any(dim=1)[:, None, None]
        sought = masked_softmax(scores.amax(dim=-1), own_mask)[:, None] @ own
        mixed: Tensor = self.mix(torch.cat([own, found, own * found, own * sought], dim=-1))
        return mixed


class Attention(nn.Module):
    """Multi-head attention, with a residual and layer norm."""

    def __init__(self, heads: int = 4) -> None:
        super().__init__()
        self.asks, self.offers = nn.Linear(SIZE, SIZE), nn.Linear(SIZE, 2 * SIZE)
        self.out, self.norm, self._heads = nn.Linear(SIZE, SIZE), nn.LayerNorm(SIZE), heads

    def forward(self, own: Tensor, other: Tensor, other_mask: Tensor) -> Tensor:
        queries, keys, values = (
            part.unflatten(-1, (self._heads, -1)).transpose(1, 2)  # (batch, head, token, *)
            for part in (self.asks(own), *self.offers(other).chunk(2, dim=-1))
        )
        scores = queries @ keys.mT / (SIZE / self._heads) ** 0.5
        found = masked_softmax(scores, other_mask[:, None, None]) @ values
        mixed: Tensor = self.norm(own + self.out(found.transpose(1, 2).flatten(2)))
        return mixed


class GraphAttention(nn.Module):
    """Each node attends over its neighbours and itself."""

    def __init__(self) -> None:
        super().__init__()
        self.message, self.ends = nn.Linear(SIZE, SIZE), nn.Linear(SIZE, 2)

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        messages = self.message(nodes)
        source, target = self.ends(messages).unbind(dim=-1)
        scores = nn.functional.leaky_relu(source[:, :, None] + target[:, None], 0.2)
        return nodes + nn.functional.elu(masked_softmax(scores, edges | loops(edges)) @ messages)


def loops(edges: Tensor) -> Tensor:
    numbers = torch.arange(edges.shape[-1], device=edges.device)
    return numbers[:, None] == numbers
