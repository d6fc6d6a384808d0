"""Run an exported network on NumPy arrays, without importing PyTorch."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from chunker.arrays import Array, Floats

Network = Callable[..., list[Floats]]
"""Takes a module's inputs by name and returns its outputs, on either runtime."""


@cache
def usable_cores() -> int:
    """Physical cores, within this process's affinity and its container's quota."""
    import loky

    return int(loky.cpu_count(only_physical_cores=True))


def onnx_session(file: Path, threads: int | None, options: Any = None) -> Any:
    import onnxruntime  # Here, so that `chunker --help` and refusals of bad input do without it.

    options = options or onnxruntime.SessionOptions()
    # Left to choose, it counts the machine's cores and pins a thread to each, ours or not.
    options.intra_op_num_threads = threads or usable_cores()
    # Idle threads would otherwise spin, and take the cores from the work between two reads.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        file,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Its kernel is slower than the two it joins.
    )


def onnx_network(file: Path, threads: int | None) -> Network:
    session = onnx_session(file, threads)
    names = [graph_input.name for graph_input in session.get_inputs()]

    def run(**inputs: Array) -> list[Floats]:
        outputs: list[Floats] = session.run(None, {name: inputs[name] for name in names})
        return outputs

    return run
