"""What the answer head needs of an encoder, wherever that runs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from chunker.arrays import Floats, Ints
from chunker.text.tokenizer import EncoderInput


class Output(NamedTuple):
    spans: Floats
    """(tokens, 2): each token's logit as an answer's start and end."""
    extras: Floats = np.zeros(0, np.float32)
    """A few numbers about the whole window, from the encoder's other heads."""

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.spans).all() and np.isfinite(self.extras).all())


class Encoder(Protocol):
    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]: ...


def padded(inputs: Sequence[EncoderInput], padding_id: int = 0) -> dict[str, Ints]:
    """A batch, as the arguments of `SpanEncoder.forward`."""
    shape = (len(inputs), max(len(given.ids) for given in inputs))
    ids = np.full(shape, padding_id, np.int64)
    types, text, real = np.zeros((3, *shape), np.int64)
    for row, given in enumerate(inputs):
        length = len(given.ids)
        ids[row, :length], types[row, :length] = given.ids, given.type_ids
        text[row, given.text] = real[row, :length] = 1
    batch: dict[str, Ints] = {"input_ids": ids, "token_type_ids": types}
    batch |= {"text_mask": text, "attention_mask": real}
    if tables := [given.notes for given in inputs if given.notes is not None]:
        batch["notes"] = np.zeros((*shape, tables[0].shape[1]), np.int64)
        batch["notes"][real > 0] = np.concatenate(tables)
    return batch
