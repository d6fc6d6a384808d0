"""The answer head: reads windows with any extractive checkpoint."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chunker.arrays import Floats
from chunker.cache import cache_root, cached_folder
from chunker.encoder import prepared
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.inputs import Inputs, annotators
from chunker.encoder.labels import Extras
from chunker.encoder.probes import LogitScale
from chunker.encoder.protocol import Encoder
from chunker.encoder.read_cache import CachedEncoder
from chunker.errors import ModelError
from chunker.storage import digest
from chunker.text.tokenizer import EncoderInput, Tokenizer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpanLogits:
    """For each token of a window, its logit as an answer's start and end; and for no answer."""

    starts: Floats
    ends: Floats
    null_start: float
    null_end: float
    labels: Mapping[str, str]
    """What the encoder's other heads say of the window, such as its `kind` of answer."""
    vector: Floats
    evidence: Floats
    """For each token, its sentence's logit as evidence. Empty, if there is no such head."""


@dataclass(frozen=True)
class AnswerHead:
    inputs: Inputs
    encoder: Encoder
    scale: LogitScale
    folder: Path
    """Where the prepared model lies. Its name stands for the weights and the precision."""
    extras: Extras

    @classmethod
    def load(cls, checkpoint: Checkpoint, hardware: Hardware) -> "AnswerHead":
        def build(draft: Path) -> None:
            log.warning("Preparing %s for this machine. This happens once.", checkpoint.name)
            from chunker.encoder.prepare import prepare

            prepare(checkpoint, hardware, draft)

        on_cpu = hardware.device == "cpu"
        key = digest(prepared.VERSION, checkpoint.fingerprint, on_cpu, hardware.precision)
        folder = cached_folder(f"encoders/{key}", build)
        settings = json.loads((folder / prepared.SETTINGS).read_text())
        definition = (folder / prepared.TOKENIZER).read_text("utf-8")
        tokenizer = Tokenizer(definition, settings["unknown_id"])
        extras = Extras.of(settings.get("extras", {}))
        return cls(
            Inputs(tokenizer, settings["longest"], annotators(extras, checkpoint.folder)),
            prepared.open_encoder(checkpoint, hardware, folder),
            LogitScale(**settings["scale"]),
            folder,
            extras,
        )

    @property
    def tokenizer(self) -> Tokenizer:
        return self.inputs.tokenizer

    def with_read_cache(self) -> "AnswerHead":
        file = cache_root() / "reads" / f"{self.folder.name}.sqlite"
        return replace(self, encoder=CachedEncoder(self.encoder, file))

    def read(self, inputs: Sequence[EncoderInput]) -> list[SpanLogits]:
        outputs = self.encoder.read(inputs)
        if not all(output.is_finite for output in outputs):
            raise ModelError("the model gives scores that are not numbers: its weights are spoilt")
        return [
            SpanLogits(
                starts=spans[given.text, 0],
                ends=spans[given.text, 1],
                null_start=float(spans[0, 0]),
                null_end=float(spans[0, 1]),
                labels=self.extras.likeliest(extras),
                vector=extras[self.extras.vector],
                evidence=extras[self.extras.vector.stop :][given.text],
            )
            for given, (spans, extras) in zip(inputs, outputs, strict=True)
        ]
