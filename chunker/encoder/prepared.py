"""The cache folder of a checkpoint that has been prepared for this machine."""

from pathlib import Path

from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.onnx_encoder import OnnxEncoder
from chunker.encoder.protocol import Encoder

VERSION = 1
"""Raise this when preparing changes, so that old folders and their cached reads go unused."""

GRAPH, TOKENIZER, SETTINGS = "encoder.onnx", "tokenizer.json", "settings.json"


def open_encoder(checkpoint: Checkpoint, hardware: Hardware, folder: Path) -> Encoder:
    if (folder / GRAPH).exists():
        return OnnxEncoder(folder / GRAPH, hardware.threads)

    from chunker.encoder.module import SpanEncoder
    from chunker.encoder.torch_encoder import TorchEncoder
    from chunker.torch_runtime import keep_to_usable_cores

    keep_to_usable_cores()
    precision = "fp32" if hardware.device == "cpu" else hardware.precision
    return TorchEncoder(SpanEncoder(checkpoint), hardware.device, precision)
