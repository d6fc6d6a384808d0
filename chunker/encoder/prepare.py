"""The work done on a checkpoint's first use: export it, quantise it and measure its logits."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

import torch
import transformers

from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.export import export_fp32, export_int8
from chunker.encoder.hardware import Hardware
from chunker.encoder.inputs import Inputs
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepared import GRAPH, SETTINGS, TOKENIZER, open_encoder
from chunker.encoder.probes import measure_scale, probe_inputs
from chunker.errors import ModelError, first_line
from chunker.text.tokenizer import Tokenizer
from chunker.torch_runtime import quiet

log = logging.getLogger(__name__)


def open_inputs(module: SpanEncoder) -> Inputs:
    checkpoint = module.checkpoint
    try:
        with quiet():
            original = transformers.AutoTokenizer.from_pretrained(
                checkpoint.folder, trust_remote_code=False
            )
        tokenizer = Tokenizer(original.backend_tokenizer.to_str(), original.unk_token_id)
    except Exception as error:
        raise ModelError(
            f"cannot open the tokenizer of {checkpoint.name}: {first_line(error)}"
        ) from error
    # RoBERTa's table has two positions that no token can take.
    positions = getattr(module.model.config, "max_position_embeddings", 514) - 2
    longest = min(positions, original.model_max_length) - tokenizer.special_count
    return Inputs(tokenizer, longest, module.annotators)


def prepare(checkpoint: Checkpoint, hardware: Hardware, folder: Path) -> None:
    module = SpanEncoder(checkpoint, "eager")  # Eager attention exports to plain products.
    inputs = open_inputs(module)
    (folder / TOKENIZER).write_text(inputs.tokenizer.definition, "utf-8")
    if hardware.device == "cpu":
        try:
            if hardware.precision == "int8":
                export_int8(module, probe_inputs(inputs, related=True), folder / GRAPH)
            else:
                export_fp32(module, folder / GRAPH)
        except torch.onnx.OnnxExporterError:
            log.warning("%s cannot be exported, so it runs in PyTorch, in fp32.", checkpoint.name)

    scale = measure_scale(open_encoder(checkpoint, hardware, folder), inputs)
    settings = {
        "unknown_id": inputs.tokenizer.unknown_id,
        "longest": inputs.longest,
        "scale": asdict(scale),
        "extras": asdict(module.extras),
    }
    (folder / SETTINGS).write_text(json.dumps(settings))
