"""`chunker predict`"""

from pathlib import Path
from typing import Annotated

import typer

from chunker import InputError, Reader
from chunker.escaping import printable
from chunker.storage import check_output, write_atomically

from . import options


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

    def holds_its_predictions(file: Path) -> bool:
        """Any flat JSON object has the format of predictions, so its keys decide."""
        try:
            predicted = dataset.benchmark.read_predictions(file)
        except InputError:
            return False
        return predicted.keys() <= {example.id for example in Dataset(data)}

    check_output(out, [data], holds_its_predictions)
    reader = Reader.load(model, device=device, precision=precision, threads=threads)
    predictions = evaluation.predict(reader.for_data_sets(cache), dataset, effort)
    write_atomically(out, dataset.benchmark.format_predictions(predictions).encode())
    print(
        printable(f"Wrote {len(dataset):,} answers to {out}, as {dataset.benchmark.name} has them.")
    )
