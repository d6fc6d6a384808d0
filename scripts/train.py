"""`chunker train`"""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from chunker.errors import InputError

from . import options
from .terminal import show_figures


def train(
    recipe: Annotated[Literal["policy"], typer.Argument(help="What to train.")],
    data: Annotated[list[Path], typer.Option(help="One or more data files.")],
    out: Annotated[Path, typer.Option(help="A new folder for the model.")],
    steps: Annotated[
        int | None, typer.Option(min=1, help="Environment steps. A few hundred make a quick trial.")
    ] = None,
    questions: Annotated[
        int | None, typer.Option(min=1, help="How many questions the encoder reads for.")
    ] = None,
    window: Annotated[int | None, typer.Option(help="Tokens of text in one read.")] = None,
    agent: Literal["ppo", "reinforce"] = "ppo",
    actions: Literal["skim", "strides"] = "skim",
    seed: Annotated[int, typer.Option(min=0)] = 0,
    model: options.Model = None,
) -> None:
    """Train where to read and when to stop, on a frozen encoder."""
    if not all(map(find_spec, ("gymnasium", "sb3_contrib"))):
        raise InputError('training needs an extra: in a clone of Chunker, pip install ".[train]"')
    from agents.policy_recipe import PolicyRecipe, train_policy

    sizes = {"steps": steps, "questions": questions, "window": window}
    given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
    settings = PolicyRecipe(model=model, agent=agent, actions=actions, seed=seed, **given)
    figures = train_policy(settings, data, out)
    show_figures(figures, f"Wrote {out}. On held-out documents:")
