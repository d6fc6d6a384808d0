"""`chunker train`"""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from chunker.errors import InputError
from chunker.escaping import printable

from . import options
from .terminal import show_table

if TYPE_CHECKING:
    from chunker_agents.before_after import Report

_NEEDED = ("gymnasium", "ray", "sb3_contrib", "tensorboardX")
_RECIPES = "policy, triviaqa, coqa, quac, knowledge, multitask, hierarchical, syntax-graph, pointer"


def train(
    recipe: Annotated[str, typer.Argument(help=f"{_RECIPES}, or a TOML file.")],
    data: Annotated[list[Path], typer.Option(help="One or more data files.")],
    out: Annotated[Path, typer.Option(help="A new folder, or that of a run to resume.")],
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Environment steps for policy, and else optimiser steps."),
    ] = None,
    size: Annotated[
        Literal["small", "paper"] | None, typer.Option(help="By default small, for a CPU.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any other settings.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Run on this many Ray workers.")
    ] = None,
    ray_address: options.RayAddress = None,
    storage: Annotated[
        str | None, typer.Option(help="A folder or URI for checkpoints, in place of --out.")
    ] = None,
    model: options.Model = None,
    device: options.Device = None,
    actions: Literal["skim", "strides"] | None = None,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    agent: Annotated[Literal["ppo", "reinforce"] | None, typer.Option(help="For policy.")] = None,
    questions: Annotated[
        int | None, typer.Option(min=1, help="For policy: how many the encoder reads for.")
    ] = None,
    window: Annotated[
        int | None, typer.Option(help="For policy: tokens of text in a read.")
    ] = None,
) -> None:
    """Train a policy on a frozen encoder, or a reader and its policy together."""
    if not all(map(find_spec, _NEEDED)):
        raise InputError('training needs an extra: in a clone of Chunker, pip install ".[train]"')
    from chunker_agents.recipes import load_recipe

    named = {"steps": steps, "size": size, "model": model, "actions": actions, "seed": seed}
    named |= {"agent": agent, "questions": questions, "window": window}
    overrides = {key: value for key, value in named.items() if value is not None}
    name, chosen = load_recipe(recipe, overrides | dict(map(_assignment, settings or ())))
    from chunker_agents import training  # After the settings are checked, since it takes seconds.

    where = training.Where(workers, ray_address, storage, device)
    _show(training.train(name, chosen, data, out, where), out)


def _show(report: "Report", out: Path) -> None:
    from chunker_agents.before_after import FEWEST_QUESTIONS, TRAINED

    about = "documents that were also trained on" if report.shares_documents else "other documents"
    print(
        f"On {report.questions:,} held-out question{'s' * (report.questions > 1)}, about {about}:"
    )
    show_table(
        [
            {"": name, "F1": f"{figures['f1']:.1f}", "Reads": f"{figures['reads']:.2f}"}
            for name, figures in (("Before", report.before), ("After", report.after))
            if figures
        ]
    )
    if report.before is None:
        print("There is no figure for before, since the starting model cannot answer them.")
    if not report.kept_start:
        print(printable(f"Wrote {out}."))
        return
    few = f", which takes {FEWEST_QUESTIONS} such questions" * (report.questions < FEWEST_QUESTIONS)
    print(printable(f"Training was not shown to help{few}. So {out} holds the starting model."))
    print(printable(f"The trained one is in {out / TRAINED}."))


def _assignment(given: str) -> tuple[str, Any]:
    """The value is TOML, or else a bare string."""
    key, equals, value = given.partition("=")
    if not equals:
        raise typer.BadParameter(f"{given} is not KEY=VALUE", param_hint="--set")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value
