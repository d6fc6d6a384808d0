"""WordNet, through NLTK: synsets, their links, and the words that mean them."""

from collections import defaultdict
from typing import Any

from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.graph import Graph

SOURCE = "wordnet"

# Of two links that are each other's inverse, such as hypernym and hyponym, one is enough.
_SYNSET_LINKS = (
    "hypernym instance_hypernym member_meronym part_meronym substance_meronym topic_domain "
    "region_domain usage_domain attribute entailment cause also_see verb_group similar_to"
).split()
_LEMMA_LINKS = ("derivationally_related_form", "pertainym", "antonym")
_IRREGULAR_FILES = {"n": "noun.exc", "v": "verb.exc", "a": "adj.exc", "s": "adj.exc"}


def read_wordnet(graph: Graph) -> None:
    wordnet = _open()
    for synset in wordnet.all_synsets():
        graph.label(_id(synset), synset.lemma_names()[0].replace("_", " "))
        for link in _SYNSET_LINKS:
            for other in sorted(getattr(synset, f"{link}s")()):
                graph.add(_id(synset), f"{SOURCE}:{link}", _id(other))
        for link in _LEMMA_LINKS:
            others = (other for own in synset.lemmas() for other in getattr(own, f"{link}s")())
            for other in sorted({other.synset() for other in others} - {synset}):
                graph.add(_id(synset), f"{SOURCE}:{link}", _id(other))
    _add_names(wordnet, graph)


def _open() -> Any:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise KnowledgeError(
            "WordNet is not on this machine: run `python -m nltk.downloader wordnet omw-1.4`"
        ) from error
    return wordnet


def _add_names(wordnet: Any, graph: Graph) -> None:
    """The commonest senses first. Irregular forms are names too, since no rule undoes them."""
    with wordnet.open("cntlist.rev") as rows:  # `Lemma.count` would search this file each time.
        counts = {key: int(count) for key, _, count in map(str.split, rows)}
    irregular = defaultdict(list)
    for kind, file in _IRREGULAR_FILES.items():
        with wordnet.open(file) as rows:
            for form, *bases in map(str.split, rows):
                for base in bases:
                    irregular[kind, base].append(form)

    lemmas = [lemma for name in sorted(wordnet.all_lemma_names()) for lemma in wordnet.lemmas(name)]
    for lemma in sorted(lemmas, key=lambda lemma: -counts.get(lemma.key(), 0)):
        name, kind = lemma.name(), lemma.synset().pos()
        forms = [name, *irregular.get((kind, name), ())]
        if kind == "v" and "_" in name:
            verb, _, rest = name.partition("_")
            forms += [f"{form}_{rest}" for form in irregular.get((kind, verb), ())]
        for form in forms:
            graph.name(_id(lemma.synset()), form.replace("_", " "))


def _id(synset: Any) -> str:
    return f"{SOURCE}:{synset.name()}"
