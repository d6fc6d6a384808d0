"""Run the benchmark's parts, and print each as a Markdown table."""

import os
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import accuracy, policies, speed
from benchmarks.common import Row, Setup

PARTS = {
    "retrieval": accuracy.against_retrieval,
    "peers": accuracy.against_all_peers,
    "abstention": accuracy.abstention,
    "precision": accuracy.precision,
    "checkpoints": accuracy.other_checkpoints,
    "policies": policies.policies,
    "actions": policies.actions,
    "speed": speed.speed,
    "later": speed.later_questions,
    "scaling": speed.scaling,
}


def main(
    data: Annotated[Path, typer.Option(envvar="CHUNKER_DATA")],
    peer_python: Annotated[Path, typer.Option(help="The Python of the peers' environment.")],
    parts: Annotated[list[str] | None, typer.Argument(help=f"Of: {', '.join(PARTS)}.")] = None,
    threads: int = os.cpu_count() or 1,
    questions: Annotated[int, typer.Option(help="From each dev set.")] = 150,
    full_read_questions: Annotated[
        int, typer.Option(help="From each set, at least. Stored scores are not taken again.")
    ] = 17,
    checkpoint_questions: int = 15,
    timed_questions: int = 2,
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"there is no part {', '.join(unknown)}")
    sizes = questions, full_read_questions, checkpoint_questions, timed_questions
    setup = Setup(data, peer_python, threads, *sizes)
    for part in parts or PARTS:
        print(f"## {part}\n\n{markdown(list(PARTS[part](setup)))}\n", flush=True)


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[str(row.get(column, "")) for column in columns] for row in rows]
    return "\n".join(
        f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *cells]
    )


typer.run(main)
