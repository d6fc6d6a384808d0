"""Run the benchmark's parts, and print each as a Markdown table."""

import os
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import accuracy, loading, policies, rollouts, service, speed
from benchmarks.common import Setup, print_markdown

PARTS = {
    "retrieval": accuracy.against_retrieval,
    "peers": accuracy.against_all_peers,
    "abstention": accuracy.abstention,
    "typing": accuracy.hasty_typing,
    "precision": accuracy.precision,
    "checkpoints": accuracy.other_checkpoints,
    "policies": policies.policies,
    "actions": policies.actions,
    "speed": speed.speed,
    "later": speed.later_questions,
    "keywords": speed.keyword_cost,
    "scaling": speed.scaling,
    "pipeline": accuracy.against_the_old_pipeline,
    "service": service.latency_and_throughput,
    "soak": service.soak,
    "loading": loading.loading,
    "rollouts": rollouts.uncached,
    "steps": rollouts.cached,
    "simulation": rollouts.simulated_gpu,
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
    checkpoint_questions: int = 30,
    timed_questions: int = 2,
    bf16_full_reads: Annotated[
        bool, typer.Option(help="Minutes each, on a CPU without bf16.")
    ] = False,
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"there is no part {', '.join(unknown)}")
    sizes = questions, full_read_questions, checkpoint_questions, timed_questions
    setup = Setup(data, peer_python, threads, *sizes, bf16_full_reads)
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        print_markdown(PARTS[part](setup))


typer.run(main)
