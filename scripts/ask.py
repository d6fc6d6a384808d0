"""`chunker ask`"""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from chunker import Document, Reader
from chunker.keywords.question import check_not_empty

from . import options
from .terminal import show_result


def ask(
    files: Annotated[list[Path], typer.Argument(help="Text or Markdown files, asked as one.")],
    questions: Annotated[list[str], typer.Option("--question", "-q", help="May be repeated.")],
    effort: options.EffortLevel = "balanced",
    top_k: Annotated[int, typer.Option(min=1, help="The most candidates to give.")] = 3,
    as_json: options.Json = False,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Answer questions about files."""
    # Bad input is reported before a model is fetched.
    documents = [Document.load(file) for file in files]
    for question in questions:
        check_not_empty(question)
    reader = Reader.load(model, device=device, precision=precision, threads=threads)
    console = Console()
    for number, result in enumerate(
        reader.ask_many(questions, documents, top_k=top_k, effort=effort)
    ):
        if as_json:
            print(json.dumps(result.to_dict()))
        else:
            console.line(min(number, 1))
            show_result(result, console, several_files=len(files) > 1)
