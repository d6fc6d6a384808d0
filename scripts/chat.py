"""`chunker chat`"""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress

import typer
from rich.console import Console

from chunker import Reader
from chunker.errors import InputError
from chunker.escaping import printable
from chunker.keywords.question import check_question

from . import options
from .files import STANDARD_INPUT, Files
from .terminal import show_result

NEW_SUBJECT = "/new"


def chat(
    paths: options.Files,
    effort: options.EffortLevel = "balanced",
    as_json: options.Json = False,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Ask questions one after another, each in the light of those before."""
    if STANDARD_INPUT in paths:
        raise typer.BadParameter("chat takes its questions from standard input, so name a file")
    documents = (files := Files(paths)).all()
    reader = Reader.load(model, device=device, precision=precision, threads=threads)
    console, history = Console(), list[tuple[str, str | None]]()
    for question in _questions():
        if question == NEW_SUBJECT:
            history.clear()
            continue
        try:
            check_question(question, reader.loop.head.tokenizer)
        except InputError as error:
            print(f"chunker: {printable(str(error))}", file=sys.stderr)
            continue
        result = reader.ask(question, documents, effort=effort, history=history)
        history.append((question, result.answer.text if result.answer else None))
        if as_json:
            print(json.dumps(result.to_dict()), flush=True)
        else:
            show_result(result, console, len(documents) > 1, with_question=not sys.stdin.isatty())
            console.line()
    files.finish()


def _questions() -> Iterator[str]:
    """Lines of standard input, until it ends."""
    is_typed = sys.stdin.isatty() and sys.stdout.isatty()
    if is_typed:
        with suppress(ImportError):
            import readline  # noqa: F401  Importing it gives `input` line editing.
        print(f"Ask away. {NEW_SUBJECT} forgets the conversation, and Ctrl-D ends it.")
    with suppress(EOFError):
        while True:
            if line := input("> " if is_typed else "").strip():
                yield line
