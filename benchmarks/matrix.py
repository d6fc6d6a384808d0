"""How near the encoder's matrix work comes to what one large product reaches."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import onnxruntime

from benchmarks.common import Row, Setup
from chunker.arrays import Array
from chunker.encoder.prepared import GRAPH
from chunker.encoder.protocol import padded
from chunker.runtime import onnx_session

_SIDE, _RUNS = 2048, 40


def efficiency(setup: Setup) -> Iterator[Row]:
    """Billions of operations a second in ONNX Runtime's int8 kernels, by its own profiler.

    The encoder's kernels also quantise their inputs and scale their outputs, which counts as time.
    """
    loop, inputs = setup.reader().loop, []
    for example in setup.sets["squad"][:_RUNS]:
        search = loop.search(example.question, example.texts)
        if search and (window := search.jump(0)):
            inputs.append(loop.head.inputs.of_window(search.question, search.index, window))
    graph, tokens = loop.head.folder / GRAPH, np.array([len(given.ids) for given in inputs])
    tables = onnx.load(graph, load_external_data=False).graph.initializer
    weights = sum(np.prod(t.dims) for t in tables if t.data_type == t.INT8 and len(t.dims) == 2)
    products, whole = _kernel_seconds(graph, [padded([given]) for given in inputs], setup.threads)

    with tempfile.TemporaryDirectory() as folder:
        rows = np.random.default_rng(0).integers(256, size=(_SIDE, _SIDE), dtype=np.uint8)
        _write_product(file := Path(folder) / "product.onnx", rows.astype(np.int8) // 2)
        large, _ = _kernel_seconds(file, [{"rows": rows}] * _RUNS, setup.threads)

    peak, ours = 2 * _SIDE**3 / median(large), median(2 * weights * tokens / products)
    yield {
        f"a product of {_SIDE} cubed": round(peak / 1e9),
        "the encoder's products": round(ours / 1e9),
        "%": round(100 * ours / peak),
        "their % of a read": round(100 * median(products / whole)),
    }


def _write_product(file: Path, weights: Array) -> None:
    model = onnx.parser.parse_model(
        f"""<ir_version: 10, opset_import: ["" : 18]>
        product (uint8[{_SIDE}, {_SIDE}] rows) => (int32[{_SIDE}, {_SIDE}] sums) {{
            sums = MatMulInteger(rows, weights)
        }}"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, file)


def _kernel_seconds(graph: Path, runs: Sequence[Mapping[str, Array]], threads: int) -> Array:
    """For each run: the time in int8 products, and in all kernels."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.enable_profiling, options.profile_file_prefix = True, f"{folder}/profile"
        session = onnx_session(graph, threads, options)
        for inputs in runs:
            session.run(None, {given.name: inputs[given.name] for given in session.get_inputs()})
        events = json.loads(Path(session.end_profiling()).read_text())
    times = defaultdict(list)
    for event in (event for event in events if event["cat"] == "Node"):
        is_product = any(word in event["args"]["op_name"] for word in ("Integer", "Quantize"))
        times[event["name"]].append((event["dur"] * is_product, event["dur"]))
    return np.asarray(np.sum(list(times.values()), axis=0).T / 1e6)
