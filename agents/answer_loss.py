"""The cross-entropy of the span, the labels and the evidence, on the windows of one question."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from chunker.data.breakdown import question_word
from chunker.encoder.labels import ASKS, KIND, Extras
from chunker.text.index import Window, window_rows
from chunker_envs.tasks import Task


class Reading(NamedTuple):
    """One window's outputs, with their gradients."""

    spans: Tensor
    """(1 + tokens of text, 2): the logits of "no answer", and then of each token."""
    extras: Tensor
    evidence: Tensor = torch.zeros(0)
    """For each token of text, its sentence's logit."""


def answer_loss(task: Task, readings: Mapping[Window, Reading], layout: Extras) -> Tensor:
    """A window without the answer learns "no answer". One that cuts it in two learns nothing."""
    hits, misses, label_losses = [], [], []
    for window, reading in readings.items():
        log_odds, rows = reading.spans.log_softmax(dim=0), window_rows(window).tolist()
        if answers := task.answers_in(window):
            starts = [1 + rows.index(answer.start) for answer in answers]
            ends = [1 + rows.index(answer.end - 1) for answer in answers]
            hits.append((log_odds[starts, 0] + log_odds[ends, 1]).logsumexp(dim=0))
        elif not task.touches_answer(window):
            misses.append(log_odds[0].sum())
        # A yes or no must lose to the spans of every window, however weak they are.
        is_rival = layout.heads.decides_against_spans and task.example.kind == "span"
        if answers or is_rival or not task.example.answers:
            label_losses.append(_label_loss(task, reading.extras, layout))

    if hits and task.example.offsets is None:
        # Most occurrences of an alias are beside the point, so any one of them will do.
        hits = [torch.stack(hits).logsumexp(dim=0) - torch.tensor(len(hits)).log()]
    zero = next(iter(readings.values())).spans.sum() * 0
    span_loss = -sum(hits + misses, zero) / (2 * max(len(hits + misses), 1))
    return span_loss + sum(label_losses, zero) / max(len(label_losses), 1)


def evidence_loss(task: Task, readings: Mapping[Window, Reading]) -> Tensor:
    """Binary cross-entropy, summed over a window's sentences. A stump of one learns nothing."""
    sentences, losses = task.search.index.sentences, []
    for window, reading in readings.items():
        numbers, firsts, lengths = np.unique(
            sentences.of_token[window_rows(window)], return_index=True, return_counts=True
        )
        logits = reading.evidence[firsts]
        wanted = logits.new_tensor([number in task.evidence for number in numbers.tolist()])
        shown = logits.new_tensor(
            2 * lengths > sentences.edges[numbers + 1] - sentences.edges[numbers]
        )
        losses.append(binary_cross_entropy_with_logits(logits, wanted, shown, reduction="sum"))
    return torch.stack(losses).mean()


def _label_loss(task: Task, extras: Tensor, layout: Extras) -> Tensor:
    known = {**task.example.tags, **({KIND: task.example.kind} if task.example.answers else {})}
    known[ASKS] = question_word(task.example.question)
    losses = (
        -extras[place].log_softmax(dim=0)[layout.labels[name].index(known[name])]
        for name, place in layout.places().items()
        if known.get(name) in layout.labels[name]
    )
    return sum(losses, extras.new_zeros(()))
