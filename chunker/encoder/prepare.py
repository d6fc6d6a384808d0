"""The work done on a checkpoint's first use: export it, quantise it and measure its logits."""

import json
import logging
from dataclasses import asdict
from pathlib import Path

import tokenizers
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

_USUAL_LENGTH = 512
_UNLIKELY = -10_000.0


def open_inputs(module: SpanEncoder) -> Inputs:
    checkpoint = module.checkpoint
    try:
        with quiet():
            original = transformers.AutoTokenizer.from_pretrained(
                checkpoint.folder, trust_remote_code=False
            )
    except Exception as error:
        raise ModelError(
            f"cannot open the tokenizer of {checkpoint.name}: {first_line(error)}"
        ) from error
    if not hasattr(original, "backend_tokenizer"):
        raise ModelError(
            f"{checkpoint.name} is not supported: its {type(original).__name__} is written in "
            "Python, and does not say where in the text a token stands"
        )
    tokenizer = Tokenizer(_definition(original.backend_tokenizer), original.unk_token_id)
    # RoBERTa's table has two positions that no token can take. Other models have no table.
    positions = getattr(module.model.config, "max_position_embeddings", -1)
    longest = min(positions - 2 if positions > 0 else _USUAL_LENGTH, original.model_max_length)
    layout = original("a", "a")["input_ids"]
    if original.cls_token_id in layout and layout[0] != original.cls_token_id:
        raise ModelError(
            f"{checkpoint.name} is not supported: {module.model.config.model_type} models "
            'do not give "no answer" on their first token'
        )
    return Inputs(tokenizer, longest - tokenizer.special_count, module.annotators)


def _definition(backend: tokenizers.Tokenizer) -> str:
    """SentencePiece's special tokens are also pieces, and must lose to any other way to spell."""
    definition = json.loads(backend.to_str())
    if definition["model"]["type"] == "Unigram":
        special = {token["content"] for token in definition["added_tokens"] if token["special"]}
        for piece in definition["model"]["vocab"]:
            piece[1] = _UNLIKELY if piece[0] in special else piece[1]
    return json.dumps(definition, ensure_ascii=False)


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
