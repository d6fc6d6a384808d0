"""DistMult embeddings: a triple's score is `s · diag(r) · o`."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from chunker_knowledge.graph import Triples

DIMENSIONS = 100

_BATCH, _RIVALS = 1024, 1024
_MIN_STEPS = 200
_LEARNING_RATE = 0.7
_PENALTY = 0.1
_SCORES_AT_ONCE = 20_000_000


class DistMult(nn.Module):
    """Each relation has a second vector, which asks for its head. One alone would be symmetric."""

    def __init__(self, entities: int, relations: int) -> None:
        super().__init__()
        self.entities = nn.Embedding(entities, DIMENSIONS, sparse=True)
        self.relations = nn.Embedding(2 * relations, DIMENSIONS)
        nn.init.normal_(self.entities.weight, std=0.01)
        nn.init.normal_(self.relations.weight, std=0.01)

    def queries(self, triples: Triples) -> Tensor:
        """Each triple forwards and backwards, as (given entity, relation vector, wanted entity)."""
        backwards = triples[:, ::-1] + [0, self.relations.num_embeddings // 2, 0]
        return torch.from_numpy(np.concatenate([triples, backwards]))

    def loss(self, queries: Tensor) -> Tensor:
        """Cross-entropy against a sample of rivals that the batch shares, and an N3 penalty."""
        count = self.entities.num_embeddings
        rivals = torch.randint(count, (_RIVALS,)) if count > _RIVALS else torch.arange(count)
        given, wanted, others = self.entities(
            torch.cat([queries[:, 0], queries[:, 2], rivals])
        ).split([len(queries), len(queries), len(rivals)])
        relation = self.relations(queries[:, 1])
        asked = given * relation  # (query, dimension)
        right = (asked * wanted).sum(dim=1)
        wrong = (asked @ others.T).masked_fill(queries[:, 2:] == rivals, -1e4).logsumexp(dim=1)
        # An entity is its own likeliest wrong answer, and a sample would seldom hold it.
        itself = (asked * given).sum(dim=1).masked_fill(queries[:, 0] == queries[:, 2], -1e4)
        total = torch.stack([right, itself, wrong + np.log(count / len(rivals))]).logsumexp(dim=0)
        penalty = torch.stack([given, relation, wanted]).abs().pow(3).sum() / len(queries)
        loss: Tensor = (total - right).mean() + _PENALTY * penalty
        return loss


def step_count(triples: Triples, epochs: int) -> int:
    return max(epochs * -(-2 * len(triples) // _BATCH), _MIN_STEPS)


def train(model: DistMult, triples: Triples, steps: int, advance: Callable[[int], None]) -> None:
    queries = model.queries(triples)
    optimiser = torch.optim.Adagrad(model.parameters(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, steps)
    batches: list[Tensor] = []
    for _ in range(steps):
        batches = batches or list(torch.randperm(len(queries)).split(_BATCH))
        optimiser.zero_grad()
        torch.autograd.backward(model.loss(queries[batches.pop()]))
        with torch.sparse.check_sparse_tensor_invariants(False):  # Or else PyTorch warns.
            optimiser.step()
        schedule.step()
        advance(1)


@dataclass(frozen=True)
class Ranking:
    triples: int
    mrr: float
    hits_at_10: float


@torch.no_grad()
def rank(model: DistMult, test: Triples, known: Triples) -> Ranking:
    """Filtered ranks of both heads and tails among all entities. Ties share their places."""
    queries, table = model.queries(test), model.entities.weight
    everything = model.queries(known)
    answers = defaultdict(list)
    for given, relation, wanted in everything[torch.isin(everything[:, 0], queries[:, 0])].tolist():
        answers[given, relation].append(wanted)

    ranks = []
    for batch in queries.split(max(_SCORES_AT_ONCE // len(table), 1)):
        scores = (table[batch[:, 0]] * model.relations(batch[:, 1])) @ table.T  # (query, entity)
        right = scores.gather(1, batch[:, 2:])
        for row, (given, relation, wanted) in zip(scores, batch.tolist(), strict=True):
            row[[wanted, *answers[given, relation]]] = -torch.inf
        ranks.append(1 + ((scores > right).sum(dim=1) + (scores >= right).sum(dim=1)) / 2)
    places = torch.cat(ranks)
    return Ranking(len(test), float((1 / places).mean()), float((places <= 10).float().mean()))
