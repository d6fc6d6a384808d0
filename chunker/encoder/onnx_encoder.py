"""The CPU path: an exported encoder in ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

from chunker.encoder.protocol import Output, padded
from chunker.runtime import onnx_network
from chunker.text.tokenizer import EncoderInput


class OnnxEncoder:
    def __init__(self, file: Path, threads: int | None) -> None:
        self.file, self.threads = file, threads
        self._network = onnx_network(file, threads)

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        # One at a time: int8 scales depend on the whole input, so batch mates would move a score.
        rows = (self._network(**padded([given])) for given in inputs)
        return [Output(*(output[0] for output in outputs)) for outputs in rows]
