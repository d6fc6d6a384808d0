"""Show results in a terminal. Users' text is never taken for markup or escape codes."""

import re
from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chunker.result import Answer, Result

_CONTEXT_CHARACTERS = 160
_WORTH_SHOWING = 0.1
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """On one line, with control and direction-changing characters made harmless."""
    return _CONTROL.sub("\ufffd", re.sub(r"\s+", " ", text))


def show_result(result: Result, console: Console, several_files: bool) -> None:
    def place(answer: Answer) -> str:
        return printable(f"{answer.file}:{answer.line}") if several_files else f"line {answer.line}"

    def indented(text: Text) -> None:
        for line in text.wrap(console, console.width - 2):
            line.rstrip()
            console.print(Text("  ") + line)

    console.print(Text(printable(result.question), "bold"))
    if answer := result.answer:
        indented(Text(printable(answer.text), "bold green"))
        indented(_in_context(answer))
        verdict = f"{place(answer)}, probability {answer.score:.0%}"
    else:
        indented(Text("No answer found.", "yellow"))
        verdict = "nothing was likely enough"
    reads = f"{len(result.trail)} window{'s' * (len(result.trail) != 1)}"
    share = f"{result.share_read:.1%}" if result.share_read >= 0.001 else "under 0.1%"
    indented(Text(f"{verdict}; read {reads}, {share} of the text", "dim"))
    for other in result.answers:
        if other is not answer and other.score >= _WORTH_SHOWING:
            guess = f"{printable(other.text)} ({place(other)}, {other.score:.0%})"
            indented(Text(f"{'or' if answer else 'perhaps'}: {guess}", "dim"))


def show_figures(figures: Mapping[str, float]) -> None:
    table = Table(box=None, show_header=False)
    table.add_column()
    table.add_column(justify="right")
    for name, figure in figures.items():
        digits = 0 if isinstance(figure, int) else 3 if name.endswith("error") else 1
        table.add_row(name, f"{figure:.{digits}f}")
    Console().print(table)


def _in_context(answer: Answer) -> Text:
    before = printable(answer.context[: answer.start - answer.context_start])
    after = printable(answer.context[answer.end - answer.context_start :])
    if len(before) > _CONTEXT_CHARACTERS:
        before = "..." + before[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + "..."
    return Text.assemble('"', before, (printable(answer.text), "underline green"), after, '"')
