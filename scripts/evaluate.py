"""`chunker evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from chunker import Reader

from . import options
from .terminal import show_figures


def evaluate(
    data: options.Data,
    predictions: Annotated[
        Path | None, typer.Option(help="Score this file, in the official format, and run no model.")
    ] = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    effort: options.EffortLevel = "balanced",
    as_json: options.Json = False,
    cache: options.Cache = True,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Score a model, or its predictions, with the benchmark's own metrics."""
    from chunker.data.dataset import Dataset
    from chunker.evaluation import score_predictions, score_reader

    dataset = Dataset(data, limit, seed)
    dataset.require_answers()
    if predictions:
        figures = score_predictions(dataset, dataset.benchmark.read_predictions(predictions))
    else:
        dataset.require_documents()
        reader = Reader.load(model, device=device, precision=precision, threads=threads)
        figures = score_reader(reader.for_data_sets(cache), dataset, effort)
    if as_json:
        print(json.dumps(figures))
    else:
        show_figures(figures, f"{len(dataset):,} questions, scored as {dataset.benchmark.name}")
