"""Write a knowledge base's triples and names as RDF."""

import re
from urllib.parse import quote

import rdflib
from rdflib.namespace import RDFS, SKOS
from rdflib.term import BNode, Literal, URIRef

from chunker_knowledge.base import KnowledgeBase

_NAMESPACE = "urn:chunker:entity/"
_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|\\^`]*')


def to_rdf(base: KnowledgeBase, syntax: str) -> bytes:
    nodes, relations = list(map(_node, base.ids)), list(map(_node, base.relations))
    graph, labels = rdflib.Graph(), list(base.labels)
    for head, relation, tail in base.triples.tolist():
        graph.add((nodes[head], relations[relation], nodes[tail]))
    for name, entity in zip(base.spellings, base.spelled.tolist(), strict=True):
        naming = RDFS.label if name == labels[entity] else SKOS.altLabel
        graph.add((nodes[entity], naming, Literal(name)))
    return graph.serialize(format=syntax, encoding="utf-8")


def _node(name: str) -> URIRef | BNode:
    if re.fullmatch(r"_:b\d+", name):
        return BNode(name[2:])
    return URIRef(name if _IRI.fullmatch(name) else _NAMESPACE + quote(name.replace(" ", "_"), ""))
