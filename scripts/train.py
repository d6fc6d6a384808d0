"""`chunker train`"""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from chunker.errors import InputError

from . import options
from .terminal import show_figures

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
    figures = training.train(name, chosen, data, out, where)
    show_figures(figures, f"Wrote {out}. On held-out documents:")


def _assignment(given: str) -> tuple[str, Any]:
    """The value is TOML, or else a bare string."""
    key, equals, value = given.partition("=")
    if not equals:
        raise typer.BadParameter(f"{given} is not KEY=VALUE", param_hint="--set")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value
