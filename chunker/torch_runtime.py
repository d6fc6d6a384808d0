"""Run a PyTorch module as a `Network`, or export it for ONNX Runtime."""

import logging
import warnings
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import nn

from chunker.arrays import Array, Floats
from chunker.runtime import Network, usable_cores

_EXAMPLE_LENGTH = 23


def keep_to_usable_cores() -> None:
    """PyTorch does not know of a container's quota."""
    torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))


def torch_network(module: nn.Module) -> Network:
    """`module` must return a tuple of tensors."""
    device = next(module.parameters()).device
    module.eval()

    @torch.inference_mode()
    def run(**inputs: Array) -> list[Floats]:
        tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
        return [output.float().cpu().numpy() for output in module(**tensors)]

    return run


def export(
    module: nn.Module,
    inputs: Mapping[str, tuple[int | None, ...]],
    file: Path,
    integers: Container[str] = (),
) -> None:
    """Write `module` as ONNX. In the shapes of its `inputs`, None is an axis of any length."""
    example = {
        name: torch.ones(
            [size or _EXAMPLE_LENGTH for size in shape],
            dtype=torch.int64 if name in integers else None,
        )
        for name, shape in inputs.items()
    }
    shapes = {
        name: {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(shape) if size is None}
        for name, shape in inputs.items()
    }
    with quiet():
        program = torch.onnx.export(
            module.eval(), kwargs=example, dynamic_shapes=shapes, verbose=False
        )
    assert program is not None
    program.save(file)


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the exporter's and the quantiser's advice, which is meant for a model's author."""
    before = logging.root.manager.disable
    # With no handler, the quantiser's `logging.warning` would configure the user's root logger.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.removeHandler(placeholder)
