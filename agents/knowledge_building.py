"""From sources to a knowledge folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch

from chunker.cache import cached_folder
from chunker.progress import progress_bar
from chunker.storage import atomic_folder, check_output, check_writable
from chunker_knowledge import distmult, wordnet
from chunker_knowledge.base import FORMAT, KnowledgeBase
from chunker_knowledge.sources import read_sources

log = logging.getLogger(__name__)


def build_knowledge(
    sources: Sequence[str], out: Path, epochs: int, min_probability: float, seed: int
) -> KnowledgeBase:
    check_output(out, is_folder=True)
    check_writable(out.resolve().parent)  # The draft lies beside it.
    base = _learn(sources, epochs, min_probability, seed)
    with atomic_folder(out.resolve()) as draft:
        base.save(draft)
    return base


def open_knowledge(name: str, epochs: int) -> KnowledgeBase:
    """A knowledge folder. The word `wordnet` stands for one in the cache, built on first use."""
    folder = Path(name).expanduser()
    if name == wordnet.SOURCE and not folder.is_dir():
        folder = cached_folder(
            f"knowledge/{name}-{FORMAT}-{epochs}",
            lambda draft: _learn([name], epochs, 0.0, 0).save(draft),
        )
    return KnowledgeBase.load(folder)


def _learn(sources: Sequence[str], epochs: int, min_probability: float, seed: int) -> KnowledgeBase:
    log.info("Reading %s.", ", ".join(sources))
    splits = read_sources(sources, min_probability, seed)
    torch.manual_seed(seed)
    model = distmult.DistMult(len(splits.graph.entities), len(splits.graph.relations))
    steps = distmult.step_count(splits.train, epochs)
    with progress_bar("Training embeddings", steps) as advance:
        distmult.train(model, splits.train, steps, advance)
    ranking = distmult.rank(model, splits.test, splits.known) if len(splits.test) else None
    record = {
        "sources": [Path(source).name for source in sources],
        "epochs": epochs,
        "min_probability": min_probability,
        "seed": seed,
        "held_out": asdict(ranking) if ranking else None,
    }
    tables = (table.weight.detach().numpy() for table in (model.entities, model.relations))
    return KnowledgeBase.of(splits.graph, splits.known, next(tables), next(tables), record)
