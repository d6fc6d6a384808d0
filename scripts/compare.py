"""`chunker compare`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.escaping import printable
from chunker.navigator.navigator import Navigator
from chunker.reader import find_model

from . import options
from .terminal import show_table


class SkimEffort(StrEnum):
    FAST = "fast"
    BALANCED = "balanced"
    THOROUGH = "thorough"


def compare(
    data: options.Data,
    policy: Annotated[
        list[str],
        typer.Option(
            help="Any of sliding, fixed-stride, top-k, threshold, random, oracle, skim, strides, "
            "a folder from `train`, and FILE.py:Class. Gaps are to the first."
        ),
    ],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the report.")],
    budget: Annotated[list[int] | None, typer.Option(min=1, help="Most reads to sweep.")] = None,
    length: Annotated[
        list[int] | None, typer.Option(help="Sequence lengths to sweep, such as 192 256 384 512.")
    ] = None,
    stride: Annotated[
        list[int] | None, typer.Option(min=1, help="For fixed-stride and sliding.")
    ] = None,
    confidence: Annotated[
        list[float] | None, typer.Option(min=0, max=1, help="Where threshold stops.")
    ] = None,
    effort: Annotated[list[SkimEffort] | None, typer.Option(help="For skim.")] = None,
    limit: options.Limit = None,
    seed: options.Seed = 0,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Run chunking policies side by side, on the same questions and reader."""
    from chunker.comparison.compare import compare as run
    from chunker.comparison.entrants import Sweeps, entrants
    from chunker.comparison.report import PAGE, check_report_folder, write_report
    from chunker.comparison.tables import readable_rows
    from chunker.comparison.trials import Referee
    from chunker.data.dataset import Dataset

    dataset = Dataset(data, limit, seed)
    dataset.require_answers()
    dataset.require_documents()
    hardware = Hardware.choose(device, precision, threads)
    checkpoint, folder = find_model(model)
    efforts: list[Any] = [level.value for level in effort or ()]
    sweeps = Sweeps(budget or (), length or (), stride or (), confidence or (), efforts, seed)
    field = entrants(policy, sweeps, Navigator.load(folder))
    check_report_folder(out, [data])
    referee = Referee(AnswerHead.load(checkpoint, hardware), hardware, dataset)
    comparison = run(field, dataset, referee, seed)
    about = {
        "data": f"{data.absolute().parent.name}/{data.name}",
        "benchmark": dataset.benchmark.name,
        "questions": len(dataset),
        "seed": seed,
        "model": model or checkpoint.name,
        **vars(hardware),
    }
    show_table(readable_rows(comparison.summaries))
    write_report(comparison, about, out)
    print(printable(f"Wrote {out / PAGE}, with JSON and CSV beside it."))
