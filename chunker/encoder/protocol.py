"""What the answer head needs of an encoder, wherever that runs."""

from collections.abc import Sequence
from typing import Protocol

from chunker.arrays import Floats
from chunker.text.tokenizer import EncoderInput


class Encoder(Protocol):
    def logits(self, inputs: Sequence[EncoderInput]) -> list[Floats]:
        """For each input, each token's start and end logit: (tokens, 2)."""
