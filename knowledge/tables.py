"""Tab-separated sources: NELL's dump, and files of triples."""

import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.files import lines
from chunker_knowledge.graph import Graph

DUMP_COLUMNS = 13

_ROLES = dict.fromkeys(("head", "subject", "entity"), 0) | {"relation": 1, "predicate": 1}
_ROLES |= dict.fromkeys(("tail", "object", "value"), 2)
_NELL = "concept:"
_NELL_995 = re.compile(r"concept_([^_]+)_")
_NELL_HOMONYM = re.compile(r"(?<=[a-z])0\d\d$")
_QUOTED = re.compile(r'"([^"]*)"')
_SPREADSHEET_CELL = re.compile(r'"((?:[^"]|"")*)"')


def read_table(file: Path, graph: Graph, min_probability: float) -> None:
    """The first row's width says which of the two it is."""
    is_dump, order = None, [0, 1, 2]
    for place, cells in _rows(file):
        if is_dump is None:
            is_dump = len(cells) == DUMP_COLUMNS and any(cells[3:])
        roles = [_ROLES.get(_unquoted(cell).lower(), -1) for cell in cells[:3]]
        if sorted(roles) == [0, 1, 2]:  # A header, which may put the relation last.
            order = [roles.index(role) for role in range(3)]
        elif is_dump:
            _add_belief(place, cells, graph, min_probability)
        else:
            _add_triple(place, cells, order, graph)


def _rows(file: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(lines(file), 1):
        if line.strip():  # The dump's quotes are not CSV's, so a CSV reader would join rows.
            yield f"{file}, line {number}", [cell.strip() for cell in line.split("\t")]


def _add_triple(place: str, cells: list[str], order: list[int], graph: Graph) -> None:
    if len(cells) < 3 or not all(cells[:3]) or any(cells[3:]):
        raise KnowledgeError(
            f"{place}: a row needs a head, a relation and a tail with tabs between them, "
            f"or the {DUMP_COLUMNS} columns of NELL's dump, and this has {sum(map(bool, cells))}"
        )
    head, relation, tail = (normalize("NFKC", _unquoted(cells[column])) for column in order)
    head, tail = (_NELL_995.sub(rf"{_NELL}\1:", entity, count=1) for entity in (head, tail))
    graph.add(head, relation, tail)
    for entity in (head, tail):
        if not entity.isdigit():  # Such as WN18RR's offsets, which name nothing.
            graph.name(entity, _name_in(entity))


def _add_belief(place: str, cells: list[str], graph: Graph, min_probability: float) -> None:
    if len(cells) != DUMP_COLUMNS:
        raise KnowledgeError(
            f"{place}: a row of NELL's dump has {DUMP_COLUMNS} columns, and this has {len(cells)}"
        )
    head, relation, tail = cells[:3]
    try:  # A candidate belief has a list, with one probability from each of its sources.
        probability = max(map(float, cells[4].strip("[]").split(",")))
    except ValueError:
        raise KnowledgeError(f"{place}: the probability {cells[4]!r} is not a number") from None
    if probability >= min_probability and tail.startswith(_NELL):  # Other values are literals.
        graph.add(head, relation, tail)
        for entity, spellings, best in ((head, cells[6], cells[8]), (tail, cells[7], cells[9])):
            for name in (best or _name_in(entity), *_QUOTED.findall(spellings)):
                graph.name(entity, name)


def _name_in(entity: str) -> str:
    if entity.startswith(_NELL):
        entity = _NELL_HOMONYM.sub("", entity.rpartition(":")[2])
    return entity.replace("_", " ")


def _unquoted(cell: str) -> str:
    match = _SPREADSHEET_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell
