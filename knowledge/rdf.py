"""RDF as a source, with labels as names. Nothing that a file refers to is ever fetched."""

import json
import logging
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote
from xml.parsers import expat

import rdflib
from rdflib.namespace import FOAF, OWL, RDFS, SDO, SKOS
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.store import Store
from rdflib.term import BNode, Literal, Node, URIRef

from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.files import lines, open_bytes, suffix
from chunker_knowledge.graph import Graph

log = logging.getLogger(__name__)

FORMATS = {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".owl": "xml", ".xml": "xml"}
FORMATS |= {".jsonld": "json-ld", ".json": "json-ld"}

_NAMING = (SKOS.prefLabel, RDFS.label, FOAF.name, SDO.name, URIRef("http://schema.org/name"))
_NAMING_TOO = (SKOS.altLabel, SKOS.hiddenLabel)
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")

Statement = tuple[Node, Node, Node]


class _Collector(Store):
    """Keeps statements in the file's order, so that the same file gives the same embeddings."""

    context_aware = graph_aware = True

    def __init__(self) -> None:
        super().__init__()
        self.statements: list[Statement] = []

    def add(self, triple: Statement, context: Any, quoted: bool = False) -> None:
        self.statements.append(triple)

    def add_graph(self, graph: rdflib.Graph) -> None:
        pass


def read_rdf(file: Path, graph: Graph) -> None:
    blanks: dict[Node, str] = {}
    linked: dict[Node, None] = {}
    first_blank = len(graph.entities)
    names: list[tuple[tuple[bool, bool], str, str]] = []

    def entity(node: Node) -> str:
        if isinstance(node, BNode):
            return blanks.setdefault(node, f"_:b{first_blank + len(blanks)}")
        return str(node)

    for head, relation, tail in _parse(file):
        if relation == OWL.imports:
            log.warning("%s imports %s, which is not fetched: add it as a source.", file, tail)
        elif not isinstance(tail, Literal):
            graph.add(entity(head), str(relation), entity(tail))
            linked |= {node: None for node in (head, tail) if isinstance(node, URIRef)}
        elif relation in _NAMING or relation in _NAMING_TOO:
            is_foreign = not (tail.language or "en").lower().startswith("en")
            names.append(((relation in _NAMING_TOO, is_foreign), entity(head), str(tail)))
    for _, named, name in sorted(names, key=lambda row: row[0]):
        graph.name(named, name)
    for iri in map(str, linked):
        if graph.entities[iri] not in graph.labels:
            graph.name(iri, _WORD_BREAK.sub(" ", unquote(re.split("[/#:]", iri.rstrip("/#"))[-1])))


def _parse(file: Path) -> list[Statement]:
    syntax, store = FORMATS[suffix(file)], _Collector()
    content: Any
    if syntax == "xml":
        with open_bytes(file) as stream:
            content = stream.read()
    else:
        content = "".join(lines(file))
    if not content.strip():
        return []
    try:
        if syntax == "xml":
            _check_xml(file, content)
        elif syntax == "json-ld":
            json.loads(content, object_pairs_hook=lambda pairs: _check_context(file, pairs))
        # N-Triples is Turtle too, and that parser says on which line it fails.
        parser = "turtle" if syntax == "nt" else syntax
        rdflib.Graph(store).parse(
            data=content, format=parser, publicID=f"file:///{quote(file.name)}"
        )
    except KnowledgeError:
        raise
    except Exception as error:  # rdflib lets many kinds through, IndexError among them.
        raise KnowledgeError(f"{file}{_explain(error, content)}") from error
    return store.statements


def _check_context(file: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, value in pairs:
        if key in ("@context", "@import") and (address := _address_in(value)) is not None:
            raise KnowledgeError(
                f"{file} refers to the context {address}, and nothing is fetched: "
                "put that context's content in its place"
            )
    return dict(pairs)


def _address_in(context: Any) -> str | None:
    if isinstance(context, list):
        return next((a for a in map(_address_in, context) if a is not None), None)
    return context if isinstance(context, str) else None


def _check_xml(file: Path, content: bytes) -> None:
    """rdflib would leave an external entity's text out, and say nothing."""

    def refuse(_context: str, _base: str | None, address: str | None, _id: str | None) -> int:
        raise KnowledgeError(
            f"{file}, line {parser.CurrentLineNumber}: it refers to {address}, "
            "and nothing is fetched: put that content in its place"
        )

    parser = expat.ParserCreate()
    parser.ExternalEntityRefHandler = refuse
    parser.Parse(content, True)


def _explain(error: Exception, content: str | bytes) -> str:
    message = str(error)
    match error:
        case BadSyntax():
            why = re.search(r"Bad syntax \((.*)\) at \^", message)
            return f", line {error.lines + 1}: {why[1] if why else 'bad syntax'}"
        case json.JSONDecodeError():
            return f", line {error.lineno}: {error.msg}"
        case expat.ExpatError():
            return f", line {error.lineno}: {expat.ErrorString(error.code)}"
        case IndexError() | AssertionError() if isinstance(content, str):
            return f", line {len(content.splitlines())}: it ends in the middle of a statement"
    if located := re.match(r".*?:(\d+):\d+: (.*)", message):
        return f", line {located[1]}: {located[2]}"
    return f" is not valid RDF: {message.partition(chr(10))[0] or type(error).__name__}"
