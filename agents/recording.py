"""Run the reading loop on an encoder that is being trained."""

from collections.abc import Sequence

import torch

from chunker.encoder.module import SpanEncoder
from chunker.encoder.protocol import Output, padded
from chunker.encoder.read_cache import input_key
from chunker.text.tokenizer import EncoderInput
from chunker_agents.answer_loss import Reading


class RecordingEncoder:
    """An `Encoder` that keeps each read's graph, so that losses can later pass through it."""

    def __init__(self, module: SpanEncoder, autocast: torch.dtype | None) -> None:
        self._module, self._autocast = module, autocast
        self._readings: dict[bytes, Reading] = {}
        self._frozen = [part for part in module.modules() if _is_frozen(part)]

    def read(self, inputs: Sequence[EncoderInput]) -> list[Output]:
        model = self._module.train().model
        for part in self._frozen:
            part.eval()  # On a CPU, dropout would be two fifths of a frozen layer's time.
        batch = padded(inputs, model.config.pad_token_id or 0)
        with torch.autocast(model.device.type, self._autocast, enabled=self._autocast is not None):
            outputs = self._module(
                **{k: torch.from_numpy(v).to(model.device) for k, v in batch.items()}
            )
        spans, extras = (output.float() for output in outputs)
        for given, logits, extra in zip(inputs, spans, extras, strict=True):
            self._readings[input_key(given)] = Reading(
                torch.cat([logits[:1], logits[given.text]]),
                extra,
                extra[self._module.extras.vector.stop :][given.text],
            )
        arrays = (output.detach().cpu().numpy() for output in (spans, extras))
        return [Output(s[: len(given.ids)], e) for given, s, e in zip(inputs, *arrays, strict=True)]

    def reading(self, given: EncoderInput) -> Reading:
        return self._readings[input_key(given)]


def _is_frozen(part: torch.nn.Module) -> bool:
    return {weight.requires_grad for weight in part.parameters()} == {False}
