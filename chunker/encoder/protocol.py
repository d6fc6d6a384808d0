"""What the answer head needs of an encoder, wherever that runs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from chunker.arrays import Floats
from chunker.text.tokenizer import EncoderInput


class Output(NamedTuple):
    spans: Floats
    """(tokens, 2): each token's logit as an answer's start and end."""
    extras: Floats = np.zeros(0, np.float32)
    """A few numbers about the whole window, from the encoder's other heads."""


class Encoder(Protocol):
    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]: ...
