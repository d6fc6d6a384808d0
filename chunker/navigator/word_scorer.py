"""The paper's keyword CNN, made aware of the question."""

import torch
from torch import Tensor, nn

from chunker.heads.layers import NEVER, members
from chunker.keywords.matches import MAX_TERMS, TERM_FEATURES
from chunker.keywords.question import KINDS
from chunker.keywords.shortlist import LINKS, SENTENCES, WORD_FEATURES

VECTOR_SIZE, VECTOR_LEVELS = 24, 32
"""Word vectors are stored as bytes, with this many levels to a standard deviation."""

WEIGHTINGS, HIDDEN = 3, 32


class WordScorer(nn.Module):
    """Scores each word of a shortlist as the answer's first, and each sentence by its words."""

    vectors: Tensor

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(vocabulary, VECTOR_SIZE, dtype=torch.int8))
        matched = WEIGHTINGS * len(LINKS)
        self.weigh = nn.Sequential(
            nn.Linear(TERM_FEATURES + VECTOR_SIZE, 16), nn.Tanh(), nn.Linear(16, WEIGHTINGS + 1)
        )
        self.from_question = nn.Linear(len(KINDS) + VECTOR_SIZE, 2 * HIDDEN)
        self.from_word = nn.Linear(WORD_FEATURES + VECTOR_SIZE + matched, HIDDEN)
        self.near = nn.Conv1d(HIDDEN, HIDDEN, 3, padding=1)
        self.far = nn.Conv1d(HIDDEN, HIDDEN, 5, padding=6, dilation=3)
        self.word_score = nn.Linear(HIDDEN, 1)
        self.sentence_score = nn.Sequential(
            nn.Linear(matched + 3, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
        )

    def forward(
        self,
        rows: Tensor,  # (batch, word)
        words: Tensor,  # (batch, word, WORD_FEATURES)
        links: Tensor,  # (batch, word, link), as is the next
        strengths: Tensor,
        owners: Tensor,  # (batch, word)
        priors: Tensor,  # (batch, sentence)
        term_rows: Tensor,  # (batch, term)
        terms: Tensor,  # (batch, term, TERM_FEATURES)
        kinds: Tensor,  # (batch, kind)
    ) -> tuple[Tensor, Tensor]:
        """The sentences' scores, and the words'."""
        term_vectors = self.vectors[term_rows] / VECTOR_LEVELS
        real = terms.abs().amax(dim=-1, keepdim=True) > 0
        weights = nn.functional.softplus(self.weigh(torch.cat([terms, term_vectors], -1))) * real
        shares = weights / (weights.sum(dim=1, keepdim=True) + 1)  # (batch, term, weighting)
        asked = (shares[..., :1] * term_vectors).sum(dim=1)  # What the question is after.
        gate, shift = self.from_question(torch.cat([kinds, asked], -1))[:, None].chunk(2, dim=-1)

        numbers = torch.arange(MAX_TERMS, device=links.device)
        linked = (links.mT[..., None] == numbers) * strengths.mT[..., None]  # (*, link, word, term)
        inside = members(owners, SENTENCES).float()  # (batch, sentence, word)

        def weighed(matches: Tensor) -> Tensor:
            return (matches @ (4 * shares[:, None, :, 1:])).transpose(1, 2).flatten(2)

        given = torch.cat([words, self.vectors[rows] / VECTOR_LEVELS, weighed(linked)], dim=-1)
        hidden = (self.from_word(given) * (1 + gate) + shift).relu()  # (batch, word, HIDDEN)
        for convolution in (self.near, self.far):
            hidden = hidden + convolution(hidden.mT).mT.relu()
        word_scores = self.word_score(hidden)[..., 0].masked_fill(owners == 0, NEVER)

        # A term counts once in a sentence, and its kin only where the term itself is missing.
        found = (inside[:, None] @ linked).clamp(max=1)  # (batch, link, sentence, term)
        found = torch.cat([found[:, :1], found[:, 1:] * (1 - found[:, :1])], dim=1)
        pooled = (word_scores[:, None] + NEVER * (1 - inside)).logsumexp(dim=-1).clamp(min=-30)
        lengths = inside.sum(dim=-1)  # (batch, sentence)
        summary = torch.stack([priors / 3, pooled / 3, lengths.log1p() - 3], dim=-1)
        change = self.sentence_score(torch.cat([weighed(found), summary], dim=-1))[..., 0]
        return (priors + change).masked_fill(lengths == 0, NEVER), word_scores
