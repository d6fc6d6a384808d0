"""`chunker predict`"""

from pathlib import Path
from typing import Annotated

import typer

from chunker import InputError, Reader
from chunker.storage import check_writable, write_atomically

from . import options
from .terminal import printable


def predict(
    data: options.Data,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")],
    limit: options.Limit = None,
    seed: options.Seed = 0,
    effort: options.EffortLevel = "balanced",
    cache: options.Cache = True,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Write a model's answers in the benchmark's official format."""
    from chunker import evaluation
    from chunker.data.dataset import Dataset

    dataset = Dataset(data, limit, seed)
    dataset.require_documents()
    if out.exists() and out.samefile(data):
        raise InputError(f"{out} is the data itself, and holds no predictions")
    if out.exists() and out.stat().st_size:
        try:
            dataset.benchmark.read_predictions(out)
        except InputError as error:
            raise InputError(f"{out} exists and holds no predictions: choose another") from error
    check_writable(out.parent)
    reader = Reader.load(model, device=device, precision=precision, threads=threads)
    predictions = evaluation.predict(reader.for_data_sets(cache), dataset, effort)
    write_atomically(out, dataset.benchmark.format_predictions(predictions).encode())
    print(
        printable(f"Wrote {len(dataset):,} answers to {out}, as {dataset.benchmark.name} has them.")
    )
