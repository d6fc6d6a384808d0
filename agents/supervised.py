"""The supervised loop that the keyword scorer and the value network share."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from chunker.arrays import Array
from chunker.progress import track

Table = dict[str, Tensor]
"""Named tensors with one row an example."""


def to_table(rows: Iterable[Mapping[str, Array]]) -> Table:
    """Stack rows, keeping floats in half precision to save memory."""
    columns: dict[str, list[Array]] = {}
    for row in rows:
        for name, array in row.items():
            small = array.astype(np.float16) if array.dtype.kind == "f" else array
            columns.setdefault(name, []).append(small)
    return {name: torch.from_numpy(np.stack(column)) for name, column in columns.items()}


def batches(table: Table, size: int, shuffle: bool = False) -> Iterable[Table]:
    count = len(next(iter(table.values())))
    for rows in (torch.randperm(count) if shuffle else torch.arange(count)).split(size):
        yield {
            name: column[rows].float() if column.is_floating_point() else column[rows]
            for name, column in table.items()
        }


def surprise(scores: Tensor, gold: Tensor) -> Tensor:
    """The mean cross-entropy, where any one of a row's `gold` places is right."""
    return -scores.log_softmax(dim=1).masked_fill(~gold, -torch.inf).logsumexp(dim=1).mean()


def fit(
    module: nn.Module,
    loss: Callable[[Table], Tensor],
    table: Table,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    weight_decay: float,
    title: str,
) -> None:
    """Minimise `loss` with AdamW and a one-cycle schedule."""
    steps = epochs * -(-len(next(iter(table.values()))) // batch_size)
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=weight_decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, total_steps=steps + 4)
    module.train()
    for _ in track(range(epochs), title):
        for batch in batches(table, batch_size, shuffle=True):
            optimiser.zero_grad()
            torch.autograd.backward(loss(batch))
            nn.utils.clip_grad_norm_(module.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    module.eval()
