"""Options that several commands share."""

from typing import Annotated

import typer

from chunker.effort import Effort

Model = Annotated[
    str | None,
    typer.Option(help="An extractive checkpoint (Hub name or folder), or a folder from `train`."),
]
EffortLevel = Annotated[Effort, typer.Option(help="How much to read. `full` reads every window.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda or cuda:N. By default, CUDA if present.")
]
Precision = Annotated[
    str | None, typer.Option(help="fp32, or the default: int8 on a CPU, fp16 on CUDA.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads. By default, one a core.")]
