"""The heads that joint training plugs in beside the span layer. One that is off is not built."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from chunker.encoder.labels import ASKS, KIND, Extras
from chunker.heads.evidence import EvidenceHead
from chunker.heads.graphs import Parse
from chunker.heads.knowledge import KnowledgeHead
from chunker.heads.layers import SIZE, masked_softmax, mean_max_pool, silent_linear
from chunker.heads.syntax import SyntaxHead
from chunker.heads.verdict import VerdictHead

_MAX_WINDOW = 512


class ExtraHeads(nn.Module):
    def __init__(self, width: int, layout: Extras) -> None:
        super().__init__()
        self._layout, settings = layout, layout.heads
        self.position_weights = nn.Parameter(torch.zeros(_MAX_WINDOW))
        self.to_vector = nn.Linear(width, layout.vector_size)
        self.to_labels = nn.Parameter(torch.zeros(2 * width, layout.label_count))
        self.label_bias = nn.Parameter(torch.zeros(layout.label_count))

        self.knowledge = KnowledgeHead(width, layout.concepts) if layout.concepts else None
        self.syntax = SyntaxHead(width, settings) if settings.syntax else None
        has_verdict = KIND in layout.labels and settings.decides_against_spans
        self.verdict = VerdictHead(settings) if has_verdict else None
        self.evidence = EvidenceHead(settings) if settings.evidence else None
        asks = layout.labels.get(ASKS)
        self.classifier = silent_linear(2 * width, len(asks)) if asks else None
        self.narrow = None
        if self.verdict or self.evidence:
            self.narrow = nn.Sequential(
                nn.Linear(settings.layers * width, SIZE), nn.LayerNorm(SIZE)
            )
        self.to_spans = silent_linear(SIZE, 2) if self.narrow and settings.layers > 1 else None

    @property
    def changes_tokens(self) -> bool:
        return bool(self.knowledge or self.syntax)

    def forward(
        self,
        layers: Sequence[Tensor],  # Each is (batch, token, width).
        sketchy_layers: Sequence[Tensor] | None,  # For the evidence, if it has its own encoder.
        to_spans: Callable[[Tensor], Tensor],
        text: Tensor,  # (batch, token), as is the next
        real: Tensor,
        notes: Tensor | None,
    ) -> tuple[Tensor, Tensor]:
        """The fields of an `Output`, for a batch."""
        noted = (
            {} if notes is None else {k: notes[..., at] for k, at in self._layout.notes().items()}
        )
        parse = Parse(noted["syntax"]) if "syntax" in noted else None
        hidden, asking = layers[-1], real & (text.long().cumsum(dim=1) == 0)
        if self.knowledge:
            hidden = self.knowledge(hidden, real, noted["concepts"])
        if self.syntax:
            hidden = self.syntax(hidden, text, asking, parse)
        spans, tokens = to_spans(hidden), self._narrowed([*layers[:-1], hidden])
        if self.to_spans:
            spans = spans + self.to_spans(tokens)

        # The question's first token says much of what is asked: "Did", "Why".
        plain = hidden[:, :2].flatten(1) @ self.to_labels + self.label_bias
        labels = {name: plain[:, at] for name, at in self._layout.places().items()}
        if self.verdict:
            labels[KIND] = labels[KIND] + self.verdict(tokens, real, text, spans)
        if self.classifier:
            labels[ASKS] = self.classifier(mean_max_pool(hidden, real[:, None])[:, 0])
        extras = [*labels.values(), self._chunk_vector(hidden, text)]
        if self.evidence:
            tokens = self._narrowed(sketchy_layers) if sketchy_layers else tokens
            extras.append(self.evidence(tokens, text, asking, noted["sentence"][..., 0], parse))
        return spans, torch.cat(extras, dim=-1)

    def _narrowed(self, layers: Sequence[Tensor]) -> Tensor | None:
        """The last few layers, side by side. The first stands in for any that are lacking."""
        wanted = range(len(layers) - self._layout.heads.layers, len(layers))
        return (
            self.narrow(torch.cat([layers[max(n, 0)] for n in wanted], -1)) if self.narrow else None
        )

    def _chunk_vector(self, hidden: Tensor, text: Tensor) -> Tensor:
        """Hu and Yan's `[CLS] + sum(softmax(p) * tokens)`, made small."""
        places = (text.long().cumsum(dim=1) - 1).clamp(0, _MAX_WINDOW - 1)  # (batch, token)
        weights = masked_softmax(self.position_weights[places], text)
        vector: Tensor = self.to_vector(hidden[:, 0] + (weights[..., None] * hidden).sum(dim=1))
        return vector.tanh()
