"""`chunker evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from chunker import Reader
from chunker.data.examples import sample
from chunker.data.squad import load_predictions, load_squad
from chunker.evaluation import answer_all, score_results, squad_scores

from . import options
from .terminal import show_figures


def evaluate(
    data: Annotated[Path, typer.Argument(help="SQuAD 1.1 or 2.0 layout, as .json or .json.gz.")],
    predictions: Annotated[
        Path | None, typer.Option(help="Score this JSON file of id: answer, and run no model.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Take a seeded sample.")] = None,
    seed: Annotated[int, typer.Option(help="The sample's seed.")] = 0,
    effort: options.EffortLevel = "balanced",
    as_json: options.Json = False,
    model: options.Model = None,
    device: options.Device = None,
    precision: options.Precision = None,
    threads: options.Threads = None,
) -> None:
    """Score a model on labelled questions, with each article's paragraphs joined."""
    examples = sample(load_squad(data), limit, seed)
    if predictions:
        figures = squad_scores(examples, load_predictions(predictions, examples))
    else:
        reader = Reader.load(model, device=device, precision=precision, threads=threads)
        figures = score_results(examples, answer_all(reader, examples, effort))
    if as_json:
        print(json.dumps(figures))
    else:
        show_figures(figures)
