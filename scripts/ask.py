"""`chunker ask`"""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from chunker import Document, Reader, Result
from chunker.errors import UnaskableError
from chunker.escaping import printable
from chunker.formats.extraction import DELIMITED
from chunker.keywords.question import check_not_empty, check_question
from chunker.progress import track
from chunker.storage import check_output

from . import options
from .answer_table import is_answer_table, write_table
from .files import Files
from .terminal import show_result

Answered = Iterator[tuple[Path | None, Result]]
"""Each result, with the one file that was asked, if `--each` was given."""


def ask(
    paths: options.Files,
    question: Annotated[
        list[str] | None, typer.Option("--question", "-q", help="May be repeated.")
    ] = None,
    questions: Annotated[Path | None, typer.Option(help="A file with one question a line.")] = None,
    each: Annotated[bool, typer.Option("--each", help="Ask every file separately.")] = False,
    table: Annotated[
        Path | None, typer.Option("--csv", help="Write the answers to this table.")
    ] = None,
    cache: Annotated[
        bool, typer.Option("--cache", help="Keep the files' text on disk, for the next run.")
    ] = False,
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
    asked, files = _questions(question or [], questions), Files(paths, cache)
    if table and as_json:
        raise typer.BadParameter("choose --csv or --json")
    if table:
        if table.is_file() and is_answer_table(table):
            files.leave_out_of_folders(table)
        check_output(table, [*files.paths, *filter(None, [questions])], is_answer_table)
    documents = [] if each else files.all()
    reader = Reader.load(model, device=device, precision=precision, threads=threads)
    for text in asked:
        check_question(text, reader.loop.head.tokenizer)

    def answer(documents: Sequence[Document]) -> list[Result]:
        return reader.ask_many(asked, documents, top_k=top_k, effort=effort)

    if each:
        reader = reader.for_data_sets(cache_reads=False)
        answered = _each(files, answer, with_bar=bool(table))
    else:
        answered = ((None, result) for result in answer(documents))
    if table:
        write_table(table, answered)
    elif as_json:
        for file, result in answered:
            print(json.dumps(({"file": file and str(file)} if each else {}) | result.to_dict()))
    else:
        _show(answered, several_files=len(documents) > 1)
    files.finish()


def _questions(typed: list[str], file: Path | None) -> list[str]:
    lines = _lines_of(file) if file else []
    if not (asked := [*typed, *filter(None, map(str.strip, lines))]):
        raise typer.BadParameter("give a question with -q, or a file of them with --questions")
    for text in asked:
        check_not_empty(text)
    return asked


def _lines_of(file: Path) -> list[str]:
    if file.suffix.lower() not in DELIMITED:
        return Document.load(file).text.splitlines()
    from chunker.data.question_table import question_records, read_text

    if (records := question_records(file)) is None:
        return read_text(file).splitlines()
    return [record.get("question", "") for record in records]


def _each(
    files: Files, answer: Callable[[list[Document]], list[Result]], with_bar: bool
) -> Answered:
    for document in track(files, "Asking") if with_bar else files:
        try:
            yield from ((document.file, result) for result in answer([document]))
        except UnaskableError as error:
            files.report(f"{document.file}: {error}")


def _show(answered: Answered, several_files: bool) -> None:
    console, last = Console(), None
    for number, (file, result) in enumerate(answered):
        console.line(min(number, 1))
        if file != last:
            console.print(Text(printable(str(last := file)), "underline"))
        show_result(result, console, several_files)
