"""`chunker knowledge`"""

import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from chunker.escaping import printable
from chunker.storage import check_output, write_atomically

from . import options

app = typer.Typer(help="Build and inspect concept embeddings.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(help="A folder from `knowledge build`.")]


@app.command()
def build(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="The word wordnet, NELL's dump, files of triples, RDF files, "
            "or a benchmark's folder with train, valid and test files."
        ),
    ],
    out: Annotated[Path, typer.Option(help="A new folder.")],
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the triples.")] = 30,
    min_probability: Annotated[
        float, typer.Option(min=0, max=1, help="For the beliefs in NELL's dump.")
    ] = 0.9,
    seed: options.Seed = 0,
) -> None:
    """Read triples, train DistMult embeddings, and write a knowledge folder."""
    from chunker_agents.knowledge_building import build_knowledge

    base = build_knowledge(sources, out, epochs, min_probability, seed)
    counts = f"{len(base.ids):,} entities, {len(base.relations):,} relations"
    print(printable(f"Wrote {out}: {counts}, {len(base.triples):,} triples."))
    if held_out := base.record["held_out"]:
        figures = f"filtered MRR {held_out['mrr']:.3f}, Hits@10 {held_out['hits_at_10']:.3f}"
        print(f"On {held_out['triples']:,} held-out triples: {figures}.")
    else:
        print("There are too few triples to hold any out, so nothing was measured.")


@app.command()
def lookup(
    folder: Folder,
    phrase: list[str],
    most: Annotated[int, typer.Option(min=1, help="Concepts a name, and neighbours a kind.")] = 5,
    as_json: options.Json = False,
) -> None:
    """Show a phrase's concepts and their neighbours."""
    from chunker_knowledge.base import KnowledgeBase
    from chunker_knowledge.lookup import lookup as look_up

    concepts = look_up(KnowledgeBase.load(folder), " ".join(phrase), most)
    if as_json:
        print(json.dumps([asdict(concept) for concept in concepts]))
        return
    if not concepts:
        print("No concept has a name in that phrase.")
    for concept in concepts:
        neighbours = defaultdict(list)
        for link in concept.links:
            neighbours[f"{link.relation} {'->' if link.outgoing else '<-'}"].append(link.label)
        print(printable(f"{concept.phrase}: {concept.label} ({concept.id})"))
        for relation, labels in {**neighbours, "nearest:": concept.nearest}.items():
            print(" ", printable(f"{relation} {', '.join(labels)}"))


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="A new file: .ttl, .nt, .rdf or .jsonld.")],
) -> None:
    """Write a knowledge folder's triples and names as RDF."""
    from chunker_knowledge.base import KnowledgeBase
    from chunker_knowledge.export import to_rdf
    from chunker_knowledge.rdf import FORMATS

    if (syntax := FORMATS.get(out.suffix.lower())) is None:
        raise typer.BadParameter("it must end in .ttl, .nt, .rdf or .jsonld", param_hint="--out")
    check_output(out)
    write_atomically(out, to_rdf(KnowledgeBase.load(folder), syntax))
    print(printable(f"Wrote {out}."))
