"""The PyTorch path: a GPU, or a model that cannot be exported."""

from collections.abc import Sequence

import numpy as np
import torch

from chunker.encoder.module import SpanEncoder
from chunker.encoder.protocol import Output
from chunker.text.tokenizer import EncoderInput
from chunker.torch_runtime import torch_network

BATCH = 64
_DTYPES = {"fp32": torch.float32, "fp16": torch.float16}


class TorchEncoder:
    def __init__(self, module: SpanEncoder, device: str, precision: str) -> None:
        self._network = torch_network(module.to(device, _DTYPES[precision]))
        self._padding_id = module.model.config.pad_token_id or 0

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        batches = (inputs[first : first + BATCH] for first in range(0, len(inputs), BATCH))
        return [output for batch in batches for output in self._read_padded(batch)]

    def _read_padded(self, batch: Sequence[EncoderInput]) -> list[Output]:
        lengths = np.array([len(given.ids) for given in batch])
        real = np.arange(lengths.max()) < lengths[:, None]
        ids, types = np.full(real.shape, self._padding_id), np.zeros(real.shape, np.int64)
        ids[real] = np.concatenate([given.ids for given in batch])
        types[real] = np.concatenate([given.type_ids for given in batch])
        (logits,) = self._network(
            input_ids=ids, token_type_ids=types, attention_mask=real.astype(np.int64)
        )
        return [Output(row[:length]) for row, length in zip(logits, lengths, strict=True)]
