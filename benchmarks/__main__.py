"""Run the benchmark's parts, and print each as a Markdown table."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks import (
    accuracy,
    files,
    interfaces,
    loading,
    matrix,
    policies,
    rollouts,
    service,
    speed,
)
from benchmarks.common import Setup, print_markdown
from chunker.runtime import usable_cores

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
    "paragraph": speed.one_paragraph,
    "process": interfaces.whole_process,
    "matrix": matrix.efficiency,
    "asking": interfaces.asking,
    "commands": interfaces.commands,
    "later": speed.later_questions,
    "keywords": speed.keyword_cost,
    "scaling": speed.scaling,
    "pipeline": accuracy.against_the_old_pipeline,
    "service": service.latency_and_throughput,
    "soak": service.soak,
    "loading": loading.loading,
    "files": files.files,
    "rollouts": rollouts.uncached,
    "steps": rollouts.cached,
    "simulation": rollouts.simulated_gpu,
}
_INSTRUCTION_SETS = (
    "avx2 avx_vnni avx512_f avx512_vnni avx512_bf16 amx_int8 amx_bf16 neon dot i8mm".split()
)


def main(
    data: Annotated[Path, typer.Option(envvar="CHUNKER_DATA")],
    peer_python: Annotated[Path, typer.Option(help="The Python of the peers' environment.")],
    parts: Annotated[list[str] | None, typer.Argument(help=f"Of: {', '.join(PARTS)}.")] = None,
    threads: int = usable_cores(),
    questions: Annotated[int, typer.Option(help="From each dev set.")] = 150,
    full_read_questions: Annotated[
        int, typer.Option(help="From each set, at least. Stored scores are not taken again.")
    ] = 80,
    checkpoint_questions: int = 100,
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"there is no part {', '.join(unknown)}")
    setup = Setup(data, peer_python, threads, questions, full_read_questions, checkpoint_questions)
    cpu = torch.cpu.get_capabilities()
    sets = [name for name in _INSTRUCTION_SETS if cpu.get(name)]
    print(f"{cpu['cpu_name']}, {threads} threads, with {', '.join(sets)}")
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        print_markdown(PARTS[part](setup))


typer.run(main)
