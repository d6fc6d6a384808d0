"""Teach the value network, by supervision, which candidates and windows hold the answer."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from chunker.arrays import Array
from chunker.data.metrics import RIGHT_F1
from chunker.navigator.value_network import ValueNetwork
from chunker.reading.assessment import INPUT_SHAPES, MEMORY, value_inputs
from chunker.reading.read import Read
from chunker.reading.spans import CANDIDATES
from chunker_agents.supervised import Table, batches, fit, to_table
from chunker_envs.tasks import Task

Memory = tuple[Task, list[Read]]
"""What the value network is shown."""

_SPAN_WEIGHT = 4.0
"""From scratch, the choice of the best candidate would otherwise settle before scores are right."""


def train_value(
    network: ValueNetwork,
    tasks: Sequence[Task],
    epochs: int,
    rng: random.Random,
    continued_rate: float | None = None,
) -> None:
    """Learn from the reads that each task already has, in several orders.

    With a `continued_rate`, which multiplies the learning rate, the features keep their scales.
    """
    table = to_table(labelled_row(task, reads) for task in tasks for reads in _orders(task, rng))
    if continued_rate is None:
        network.standard_keywords.fit(table["keywords"])
        network.standard_chunks.fit(table["chunks"][table["weights"] > 0])
        network.standard_spans.fit(table["spans"][table["real"] > 0])
        network.review.standard_details.fit(table["details"][table["real"] > 0])
    fit(
        network,
        lambda batch: value_loss(value_outputs(network, batch), batch, _SPAN_WEIGHT).mean(),
        table,
        epochs=epochs,
        batch_size=128,
        learning_rate=1e-2 * (continued_rate or 1),
        weight_decay=0.5,
        title="Training the value network",
    )


def calibrate(network: ValueNetwork, memories: Sequence[Memory]) -> None:
    """Platt scaling: make the best candidate's score the probability that it is right."""
    scores, overlaps, weights = _best_after_each_read(network, memories)
    log_odds, right = scores.logit(1e-6), (overlaps >= RIGHT_F1).float()

    change = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.Adam([change], lr=0.03)
    for _ in range(200):
        optimiser.zero_grad()
        calibrated = (change[0].exp() * log_odds + change[1]).sigmoid()
        # The penalty keeps a handful of questions from bending the scores far.
        loss = binary_cross_entropy(calibrated, right, weights, reduction="sum")
        loss = loss + change.square().sum()
        torch.autograd.backward(loss)
        optimiser.step()
    slope, bias = network.calibration * change[0].exp()
    network.calibration = torch.stack([slope, bias + change[1]]).detach()


@torch.no_grad()
def _best_after_each_read(network: ValueNetwork, memories: Sequence[Memory]) -> list[Tensor]:
    """The best candidate's score and F1, and a weight that makes each question count once."""
    table = to_table(labelled_row(*memory) for memory in memories)
    parts = []
    for batch in batches(table, 256):
        best, candidate = value_outputs(network, batch)[0].max(dim=-1)  # (batch, read)
        columns = torch.stack([best, batch["f1"].gather(1, candidate), batch["weights"]])
        parts.append(columns[:, batch["weights"] > 0])
    return list(torch.cat(parts, dim=1))


def _orders(task: Task, rng: random.Random) -> list[list[Read]]:
    """As scouted, as a policy that only jumps would read, and at random, as others may.

    Where jumps lead to digests, it must still know plain regions, for the recipes that start here.
    """
    scouted, ranks = list(task.reads.values()), range(MEMORY)
    jumps = [task.reads[w] for w in map(task.search.jump, ranks) if w in task.reads]
    plain = [task.reads[r,] for r in map(task.search.region, ranks) if r and (r,) in task.reads]
    others = plain if rng.random() < 0.6 else rng.sample(scouted, len(scouted))
    return [jumps, scouted if rng.random() < 0.5 else others]


def labelled_row(task: Task, reads: Sequence[Read]) -> dict[str, Array]:
    reads = reads[:MEMORY]
    overlaps, holds = np.zeros((MEMORY, CANDIDATES)), np.zeros(MEMORY)
    for number, read in enumerate(reads):
        overlaps[number, : len(read.spans)] = [task.f1(read, span) for span in read.spans]
        holds[number] = bool(task.answers_in(read.window))
    weights = (np.arange(MEMORY) < len(reads)) / len(reads)  # So that each question counts once.
    inputs = {name: rows[0] for name, rows in value_inputs([(task.search, reads)]).items()}
    return {**inputs, "f1": overlaps.ravel(), "holds": holds, "weights": weights}


def value_outputs(network: ValueNetwork, batch: Table) -> tuple[Tensor, ...]:
    return network.forward(*(batch[name] for name in (*INPUT_SHAPES, "vectors")))


def value_loss(outputs: tuple[Tensor, ...], batch: Table, span_weight: float = 1.0) -> Tensor:
    """For each row."""
    scores, holds, _, _ = outputs
    overlaps = batch["f1"][:, None] * (scores > 0)  # (batch, read, candidate)
    span_errors = binary_cross_entropy(scores, overlaps, reduction="none").sum(dim=-1) / CANDIDATES
    chunk_errors = binary_cross_entropy(holds, batch["holds"], reduction="none")
    errors = ((span_weight * span_errors + 0.3 * chunk_errors) * batch["weights"]).sum(dim=1)
    return errors + choice_loss(outputs, batch)


def choice_loss(outputs: tuple[Tensor, ...], batch: Table) -> Tensor:
    """Only the best candidate is given, so a soft choice of it earns its F1 directly."""
    scores = outputs[0]
    earned = (6 * (scores + 1e-12).log()).softmax(dim=-1) * batch["f1"][:, None] * (scores > 0)
    return -(earned.sum(dim=-1) * batch["weights"]).sum(dim=1)
