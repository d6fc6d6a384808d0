"""The CPU path: an exported encoder in ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

from chunker.arrays import Floats
from chunker.runtime import onnx_network
from chunker.text.tokenizer import EncoderInput


class OnnxEncoder:
    def __init__(self, file: Path, threads: int | None) -> None:
        self._network = onnx_network(file, threads)

    def logits(self, inputs: Sequence[EncoderInput]) -> list[Floats]:
        # One at a time: int8 scales depend on the whole input, so batch mates would move a score.
        return [
            self._network(input_ids=given.ids[None], token_type_ids=given.type_ids[None])[0][0]
            for given in inputs
        ]
