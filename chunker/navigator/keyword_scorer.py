"""The network that says which sentence is likely to hold the answer."""

import torch
from torch import Tensor, nn

from chunker.keywords.matches import CHANNELS, TERM_FEATURES
from chunker.keywords.question import KINDS
from chunker.text.sentences import SENTENCE_FEATURES

WEIGHTINGS = 4
HIDDEN = 48


class KeywordScorer(nn.Module):
    """Learns several ways to weigh a question's terms, and scores sentences by the weighted sums.

    It sees how words match, never which words they are, so it serves any subject and tokenizer.
    """

    def __init__(self) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            nn.Linear(TERM_FEATURES, 16), nn.Tanh(), nn.Linear(16, WEIGHTINGS)
        )
        self.from_sentence = nn.Linear(WEIGHTINGS * len(CHANNELS) + SENTENCE_FEATURES, HIDDEN)
        self.from_question = nn.Linear(len(KINDS) + WEIGHTINGS, HIDDEN)
        self.score = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN, 24), nn.ReLU(), nn.Linear(24, 1))

    def forward(
        self, channels: Tensor, terms: Tensor, sentences: Tensor, kinds: Tensor
    ) -> tuple[Tensor]:
        real = terms.abs().amax(dim=-1, keepdim=True) > 0  # Training pads terms with zeros.
        weights = nn.functional.softplus(self.weigh(terms)) * real  # (batch, term, weighting)
        totals = weights.sum(dim=1)  # (batch, weighting)
        shares = (3 * weights / (totals[:, None] + 1)).transpose(1, 2)  # (batch, weighting, term)
        matched = (shares[:, None] @ channels).flatten(1, 2).transpose(1, 2)  # (batch, sentence, *)
        hidden = self.from_sentence(torch.cat([matched, sentences], dim=-1))
        hidden = hidden + self.from_question(torch.cat([kinds, totals.log1p()], dim=-1))[:, None]
        return (self.score(hidden)[..., 0],)  # (batch, sentence)
