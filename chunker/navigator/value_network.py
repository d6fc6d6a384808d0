"""The network that makes spans comparable across windows."""

import torch
from torch import Tensor, nn

from chunker.heads.layers import NEVER, silent_linear
from chunker.keywords.search import KEYWORD_FEATURES
from chunker.reading.assessment import MEMORY, STATE_SIZE
from chunker.reading.details import DETAILS
from chunker.reading.read import CHUNK_FEATURES, POSITIONS, PROFILE_CHANNELS, SPAN_FEATURES
from chunker.reading.spans import CANDIDATES

HIDDEN, REVIEW_HIDDEN = 48, 16


class Standardise(nn.Module):
    """Centres and scales features as they were in training. One of infinite spread is ignored."""

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def fit(self, rows: Tensor) -> None:
        self.mean = rows.float().mean(dim=0)
        spread = rows.float().std(dim=0, correction=0).clamp(min=0.1)
        self.spread = self.spread.where(self.spread.isinf(), spread)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.spread


class Review(nn.Module):
    """Adds the spans' details, and a second look at each candidate beside all the others so far.

    It starts by changing nothing, and that is also how it is loaded from weights that lack it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.standard_details = Standardise(DETAILS)
        self.from_details = silent_linear(DETAILS, HIDDEN + 1)
        self.from_own = nn.Linear(HIDDEN, REVIEW_HIDDEN)
        self.from_rivals = nn.Linear(HIDDEN, REVIEW_HIDDEN, bias=False)
        self.from_standing = nn.Linear(2, REVIEW_HIDDEN, bias=False)
        self.change = silent_linear(REVIEW_HIDDEN, 1)
        self.register_load_state_dict_pre_hook(Review._fill_in)  # type: ignore[no-untyped-call]

    def forward(self, hidden: Tensor, shares: Tensor, overlap: Tensor) -> Tensor:
        """`hidden` is (batch, candidate, HIDDEN), and the rest (batch, read, candidate)."""
        standing = torch.stack([3 * overlap, (shares + 1e-4).log() / 3], dim=-1)
        seen = self.from_own(hidden)[:, None] + self.from_rivals(shares @ hidden)[:, :, None]
        change: Tensor = self.change((seen + self.from_standing(standing)).relu())[..., 0]
        return change

    def _fill_in(self, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
        if not any(name.startswith(prefix) for name in weights):
            with torch.random.fork_rng(devices=[]):
                weights.update(Review().state_dict(prefix=prefix))


class ValueNetwork(nn.Module):
    """The position-weighted chunk LSTM, started from the keyword vector.

    After each read, one softmax shares out the chance of being the true answer between all the
    candidates so far and "none of them". A candidate's worth is then its expected overlap with the
    true answer, so repeats and variants of one answer pool their votes.

    With a `vector_size` it also reads chunk vectors made from one encoder's hidden states.
    """

    calibration: Tensor

    def __init__(self, vector_size: int = 0) -> None:
        super().__init__()
        self.vector_size = vector_size
        self.standard_keywords = Standardise(KEYWORD_FEATURES)
        self.standard_chunks = Standardise(CHUNK_FEATURES)
        self.standard_spans = Standardise(SPAN_FEATURES)
        self.position_weights = nn.Parameter(torch.zeros(POSITIONS))
        self.first_state = nn.Sequential(nn.Linear(KEYWORD_FEATURES, 2 * STATE_SIZE), nn.Tanh())
        self.lstm = nn.LSTMCell(CHUNK_FEATURES + PROFILE_CHANNELS + 1 + vector_size, STATE_SIZE)
        self.holds_answer = nn.Linear(STATE_SIZE, 1)
        self.none_of_them = nn.Linear(STATE_SIZE, 1)
        self.from_span = nn.Linear(SPAN_FEATURES, HIDDEN)
        self.from_chunk = nn.Linear(
            CHUNK_FEATURES + PROFILE_CHANNELS + KEYWORD_FEATURES + vector_size, HIDDEN
        )
        self.merit = nn.Sequential(nn.GELU(), nn.Dropout(0.1), nn.Linear(HIDDEN, 1))
        self.plain_merit = nn.Linear(SPAN_FEATURES, 1)
        nn.init.zeros_(self.plain_merit.weight)
        self.review = Review()
        # The slope and bias that turn the log-odds of expected overlap into those of being right.
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]))

    def ablate(self, keywords: bool, position_weights: bool) -> None:
        """Do without the parts that are False."""
        if not keywords:
            self.standard_keywords.spread.fill_(torch.inf)
        if not position_weights:
            self.position_weights.requires_grad_(False).zero_()

    def forward(
        self,
        keywords: Tensor,  # (batch, KEYWORD_FEATURES)
        chunks: Tensor,  # (batch, read, CHUNK_FEATURES)
        profiles: Tensor,  # (batch, read, POSITIONS, PROFILE_CHANNELS)
        spans: Tensor,  # (batch, read, CANDIDATES, SPAN_FEATURES)
        details: Tensor,  # (batch, read, CANDIDATES, DETAILS)
        real: Tensor,  # (batch, read, CANDIDATES)
        agreement: Tensor,  # (batch, candidate, candidate)
        vectors: Tensor | None = None,  # (batch, read, vector_size)
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """After each read: the candidates' scores, q, the chance of "none", and the state."""
        keywords, spans = self.standard_keywords(keywords) / 2, self.standard_spans(spans)
        weighted = POSITIONS * self.position_weights.softmax(dim=0) @ profiles  # (batch, read, *)
        chunks = torch.cat([self.standard_chunks(chunks), weighted], dim=-1)
        own = [vectors] if vectors is not None and self.vector_size else []
        context = torch.cat([chunks, keywords[:, None].expand(-1, MEMORY, -1), *own], dim=-1)
        closer = self.review.from_details(self.review.standard_details(details))
        hidden = self.from_span(spans) + self.from_chunk(context)[:, :, None] + closer[..., 1:]
        hidden = self.merit[1](self.merit[0](hidden))  # (batch, read, slot, HIDDEN)
        merits = self.merit[-1](hidden) + 3 * (self.plain_merit(spans) + closer[..., :1])
        merits = merits[..., 0].masked_fill(real == 0, NEVER)  # (batch, read, slot)
        best_merits = merits.amax(dim=-1, keepdim=True).clamp(min=-10) / 5
        states = self._recur(keywords, torch.cat([chunks, best_merits, *own], dim=-1))

        read_of = torch.arange(MEMORY * CANDIDATES, device=real.device) // CANDIDATES
        so_far = read_of <= torch.arange(MEMORY, device=real.device)[:, None]  # (read, candidate)
        rivals = merits.flatten(1)[:, None].masked_fill(~so_far, NEVER)  # (batch, read, candidate)
        shares = torch.cat([rivals, 3 * self.none_of_them(states)], dim=-1).softmax(dim=-1)
        overlap = (shares[..., :-1] @ agreement).clamp(1e-6, 1 - 1e-6)
        slope, bias = self.calibration
        change = self.review(hidden.flatten(1, 2), shares[..., :-1], overlap)
        scores = (slope * ((overlap / (1 - overlap)).log() + change) + bias).sigmoid()
        scores = scores * so_far * real.flatten(1)[:, None]
        return scores, (3 * self.holds_answer(states)[..., 0]).sigmoid(), shares[..., -1], states

    def _recur(self, keywords: Tensor, chunks: Tensor) -> Tensor:
        hidden, cell = self.first_state(keywords).chunk(2, dim=-1)
        states = []
        for chunk in chunks.unbind(dim=1):
            hidden, cell = self.lstm(chunk, (hidden, cell))
            states.append(hidden)
        return torch.stack(states, dim=1)  # (batch, read, STATE_SIZE)
