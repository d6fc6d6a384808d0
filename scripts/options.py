"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from chunker.effort import Effort

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILES...",
        help="Text, Markdown, PDF, Office, HTML, EPUB, CSV or mail files, or folders.",
    ),
]
Model = Annotated[
    str | None,
    typer.Option(help="An extractive checkpoint (Hub name or folder), or a folder from `train`."),
]
EffortLevel = Annotated[Effort, typer.Option(help="How much to read. `full` reads every window.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda or cuda:N. By default, CUDA if it works.")
]
Precision = Annotated[
    str | None, typer.Option(help="fp32, or the default: int8 on a CPU, fp16 on CUDA.")
]
Threads = Annotated[int | None, typer.Option(min=1, help="CPU threads. By default, one a core.")]
Data = Annotated[Path, typer.Argument(help="A benchmark's file, or your own CSV or JSON Lines.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Take a seeded sample of this size.")]
Seed = Annotated[int, typer.Option(min=0, help="For all that is drawn at random.")]
Cache = Annotated[bool, typer.Option(help="Keep reads on disk, so that a second run resumes.")]
RayAddress = Annotated[str | None, typer.Option(help="Join this Ray cluster: HOST:PORT or auto.")]
