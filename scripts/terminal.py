"""Show results in a terminal. Users' text is never taken for markup or escape codes."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chunker.escaping import printable
from chunker.result import Answer, Result

_CONTEXT_CHARACTERS = 160
_WORTH_SHOWING = 0.1
_NEVER_SQUEEZED = 1000
"""A table may be wider than the terminal, since Rich would otherwise cut its figures short."""


def show_result(
    result: Result, console: Console, several_files: bool, with_question: bool = True
) -> None:
    def place(answer: Answer) -> str:
        if answer.page:
            return printable(f"{answer.file}, " * several_files + f"page {answer.page}")
        return printable(f"{answer.file}:{answer.line}") if several_files else f"line {answer.line}"

    def indented(text: Text) -> None:
        for line in text.wrap(console, console.width - 2):
            line.rstrip()
            console.print(Text("  ") + line)

    if with_question:
        console.print(Text(printable(result.question), "bold"))
    if answer := result.answer:
        if answer.kind == "passage":
            indented(Text("This model cannot say yes or no. The passage that decides it:", "dim"))
        indented(Text(printable(answer.text), "bold green"))
        if answer.kind != "passage":
            indented(_in_context(answer))
        for sentence in answer.evidence:
            indented(Text(f'evidence, {place(sentence)}: "{printable(sentence.text)}"', "dim"))
        verdict = f"{place(answer)}, probability {answer.score:.0%}"
    else:
        indented(Text("No answer found.", "yellow"))
        verdict = "nothing was likely enough"
    reads = f"{result.reads} window{'s' * (result.reads != 1)}"
    share = f"{result.share_read:.1%}" if result.share_read >= 0.001 else "under 0.1%"
    indented(Text(f"{verdict}; read {reads}, {share} of the text", "dim"))
    for other in result.answers:
        if other is not answer and other.score >= _WORTH_SHOWING:
            guess = f"{printable(other.text)} ({place(other)}, {other.score:.0%})"
            indented(Text(f"{'or' if answer else 'perhaps'}: {guess}", "dim"))


def show_figures(figures: Mapping[str, Any], title: str) -> None:
    """Plain figures as a list, and each group of like figures as a table."""
    print(printable(title))
    plain = {name: figure for name, figure in figures.items() if not isinstance(figure, dict)}
    # HotpotQA's scores run from 0 to 1, and need more digits than percentages do.
    digits = 3 if "joint_f1" in figures else 1
    rows = [
        {"name": name, "figure": _number(figure, 3 if name.endswith("error") else digits)}
        for name, figure in plain.items()
    ]
    show_table(rows, with_headings=False)
    domains = {name: figures[name] for name in figures if name not in (*plain, "breakdown")}
    for heading, groups in {"domain": domains, **figures.get("breakdown", {})}.items():
        if groups:
            print()
            show_table(
                [
                    {heading.replace("_", " "): name, **{k: _number(v, 1) for k, v in row.items()}}
                    for name, row in groups.items()
                ]
            )


def show_table(rows: Sequence[Mapping[str, str]], with_headings: bool = True) -> None:
    table = Table(box=None, show_header=with_headings, pad_edge=False)
    for number, heading in enumerate(rows[0]):
        table.add_column(heading, justify="right" if number else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row.values()))
    Console(width=_NEVER_SQUEEZED).print(table)


def _number(figure: float, digits: int) -> str:
    return str(figure) if isinstance(figure, int) else f"{figure:.{digits}f}"


def _in_context(answer: Answer) -> Text:
    marked = answer.context[answer.start - answer.context_start : answer.end - answer.context_start]
    before = printable(answer.context[: answer.start - answer.context_start])
    after = printable(answer.context[answer.end - answer.context_start :])
    if len(before) > _CONTEXT_CHARACTERS:
        before = "..." + before[-_CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + "..."
    return Text.assemble('"', before, (printable(marked), "underline green"), after, '"')
