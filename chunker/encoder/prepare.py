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
from chunker.encoder.module import SpanEncoder
from chunker.encoder.prepared import GRAPH, SETTINGS, TOKENIZER, open_encoder
from chunker.encoder.probes import measure_scale, probe_inputs
from chunker.errors import ModelError, first_line
from chunker.text.tokenizer import Tokenizer
from chunker.torch_runtime import quiet

log = logging.getLogger(__name__)


def prepare(checkpoint: Checkpoint, hardware: Hardware, folder: Path) -> None:
    module = SpanEncoder(
        checkpoint, attention="eager"
    )  # Eager attention exports to plain products.
    try:
        with quiet():
            original = transformers.AutoTokenizer.from_pretrained(
                checkpoint.folder, trust_remote_code=False
            )
        original.backend_tokenizer.save(str(folder / TOKENIZER))
    except Exception as error:
        raise ModelError(
            f"cannot open the tokenizer of {checkpoint.name}: {first_line(error)}"
        ) from error

    tokenizer = Tokenizer(folder / TOKENIZER)
    # RoBERTa's table has two positions that no token can take.
    positions = getattr(module.model.config, "max_position_embeddings", 514) - 2
    longest = min(positions, original.model_max_length) - tokenizer.special_count
    if hardware.device == "cpu":
        try:
            if hardware.precision == "int8":
                export_int8(module, probe_inputs(tokenizer, longest, related=True), folder / GRAPH)
            else:
                export_fp32(module, folder / GRAPH)
        except torch.onnx.OnnxExporterError:
            log.warning("%s cannot be exported, so it runs in PyTorch, in fp32.", checkpoint.name)

    scale = measure_scale(open_encoder(checkpoint, hardware, folder), tokenizer, longest)
    settings = {"unknown_id": original.unk_token_id, "longest": longest, "scale": asdict(scale)}
    (folder / SETTINGS).write_text(json.dumps(settings))
