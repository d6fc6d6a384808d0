"""The PyTorch path: a GPU, a model that cannot be exported, or one that is being trained."""

from collections.abc import Sequence
from functools import cached_property

import torch

from chunker.encoder.module import SpanEncoder
from chunker.encoder.protocol import Output, padded
from chunker.text.tokenizer import EncoderInput
from chunker.torch_runtime import torch_network

BATCH = 64
_DTYPES = {"fp32": torch.float32, "fp16": torch.float16}


class TorchEncoder:
    def __init__(self, module: SpanEncoder, device: str, precision: str) -> None:
        self._module, self._device, self._precision = module, device, precision
        self._network = torch_network(module.to(device, _DTYPES[precision]))
        self._padding_id = module.model.config.pad_token_id or 0

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        batches = (inputs[first : first + BATCH] for first in range(0, len(inputs), BATCH))
        outputs = [
            Output(spans[: len(given.ids)], *extras)
            for batch in batches
            for given, spans, *extras in zip(
                batch, *self._network(**padded(batch, self._padding_id)), strict=True
            )
        ]
        overflowed = [number for number, output in enumerate(outputs) if not output.is_finite]
        if overflowed and self._precision == "fp16":  # Some models pass its largest number.
            again = self._in_fp32.read([inputs[number] for number in overflowed])
            for number, output in zip(overflowed, again, strict=True):
                outputs[number] = output
        return outputs

    @cached_property
    def _in_fp32(self) -> "TorchEncoder":
        return TorchEncoder(SpanEncoder(self._module.checkpoint), self._device, "fp32")
