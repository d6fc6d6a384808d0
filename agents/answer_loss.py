"""The cross-entropy of the span and of the labels, for the windows read for one question."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from chunker.encoder.labels import KIND, Extras
from chunker.text.index import Window, window_rows
from envs.tasks import Task


class Reading(NamedTuple):
    """One window's outputs, with their gradients."""

    spans: Tensor
    """(1 + tokens of text, 2): the logits of "no answer", and then of each token."""
    extras: Tensor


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
        if answers or not task.example.answers:
            label_losses.append(_label_loss(task, reading.extras, layout))

    if hits and task.example.offsets is None:
        # Most occurrences of an alias are beside the point, so any one of them will do.
        hits = [torch.stack(hits).logsumexp(dim=0) - torch.tensor(len(hits)).log()]
    zero = next(iter(readings.values())).spans.sum() * 0
    span_loss = -sum(hits + misses, zero) / (2 * max(len(hits + misses), 1))
    return span_loss + sum(label_losses, zero) / max(len(label_losses), 1)


def _label_loss(task: Task, extras: Tensor, layout: Extras) -> Tensor:
    known = {**task.example.tags, **({KIND: task.example.kind} if task.example.answers else {})}
    losses = (
        -extras[place].log_softmax(dim=0)[layout.labels[name].index(known[name])]
        for name, place in layout.places().items()
        if known.get(name) in layout.labels[name]
    )
    return sum(losses, extras.new_zeros(()))
