"""Zhang et al.'s yes/no head: self-attention, and then an RCNN."""

import torch
from torch import Tensor, nn

from chunker.encoder.labels import Heads
from chunker.heads.layers import NEVER, SIZE, Attention, silent_linear
from chunker.heads.recurrent import Recurrent


class VerdictHead(nn.Module):
    def __init__(self, settings: Heads) -> None:
        super().__init__()
        self.attention = Attention() if settings.self_attention else None
        self.recurrent = Recurrent(nn.LSTM, SIZE, SIZE // 2, True) if settings.rcnn else None
        self.score = silent_linear(SIZE * (1 + settings.rcnn), 2)

    def forward(self, tokens: Tensor, real: Tensor, text: Tensor, spans: Tensor) -> Tensor:
        """The logits of `KINDS`. Against a start and an end, yes and no count twice."""
        if self.attention:
            tokens = self.attention(tokens, tokens, real)
        if self.recurrent:
            tokens = torch.cat([self.recurrent(tokens, real), tokens], dim=-1)
        pooled = tokens.tanh().masked_fill(~real[..., None], NEVER).amax(dim=1)
        # Detached, since the span of a yes or no is its reason, which must stay likely.
        span = spans.detach().masked_fill(~text[..., None], NEVER).amax(dim=1).sum(-1, keepdim=True)
        return torch.cat([span, 2 * self.score(pooled)], dim=-1)
