"""Export an encoder to ONNX, for one unpadded window at a time."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from chunker.encoder.module import SpanEncoder
from chunker.encoder.protocol import padded
from chunker.text.tokenizer import EncoderInput
from chunker.torch_runtime import export, quiet


def export_fp32(encoder: SpanEncoder, file: Path) -> None:
    export(encoder, shapes := _shapes(encoder), file, integers=shapes)


def export_int8(encoder: SpanEncoder, samples: Sequence[EncoderInput], file: Path) -> None:
    """Per-channel weights, and activations scaled anew for each input. Changes `encoder`."""
    _smooth_outliers(encoder, samples)
    export_fp32(encoder, file)
    graph = onnx.load(file)
    del graph.graph.value_info[:]  # The quantiser infers shapes anew, and trips over these.
    with quiet():
        # Without VNNI, x86 adds pairs of products in 16 bits. Seven-bit weights keep such a sum
        # within 2 * 255 * 64, so it cannot saturate.
        quantize_dynamic(
            graph,
            file,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            use_external_data_format=True,  # Mapped, so only the embeddings in use are loaded.
        )


def _shapes(encoder: SpanEncoder) -> dict[str, tuple[int | None, ...]]:
    columns = max((at.stop for at in encoder.extras.notes().values()), default=0)
    plain = dict.fromkeys(("input_ids", "token_type_ids", "text_mask"), (1, None))
    return {**plain, "notes": (1, None, columns)} if columns else {**plain}


@torch.no_grad()
def _smooth_outliers(encoder: SpanEncoder, samples: Sequence[EncoderInput]) -> None:
    """Shrink each layer's outsize input channels and grow their weights to match (SmoothQuant).

    A few channels run twenty times larger than the rest, and would use up most of the 256 levels.
    """
    peaks: dict[nn.Linear, Tensor] = {}

    def record(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().flatten(end_dim=-2).amax(dim=0)
        peaks[layer] = peaks.get(layer, peak).maximum(peak)

    layers = [layer for layer in encoder.eval().modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record) for layer in layers]
    for sample in samples:
        encoder(**{name: torch.from_numpy(padded([sample])[name]) for name in _shapes(encoder)})
    for hook in hooks:
        hook.remove()

    for layer, peak in peaks.items():
        factor = (peak / peak.median().clamp(min=1e-3)).clamp(min=1).sqrt()
        layer.weight *= factor
        layer.register_buffer("shrink", 1 / factor)
        layer.register_forward_pre_hook(lambda layer, inputs: inputs[0] * layer.shrink)
