"""A knowledge base: triples, names and embeddings, and the folder that stores them."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from chunker_knowledge.errors import KnowledgeError
from chunker_knowledge.graph import Graph
from chunker_knowledge.names import Ints, Names
from chunker_knowledge.strings import Strings

FORMAT = 1
SETTINGS, ARRAYS = "knowledge.json", "knowledge.safetensors"

_PARTS = {"ids": Strings, "labels": Strings, "relations": Strings, "spellings": Strings}
_NELL_CATEGORY = "generalizations"


@dataclass(frozen=True)
class KnowledgeBase:
    """Entities and relations go by their numbers, which index `ids` and `relations`."""

    ids: Strings
    labels: Strings
    relations: Strings
    triples: Ints
    spellings: Strings
    """Every name as it was given. `spelled` has the entity of each."""
    spelled: Ints
    names: Names
    vectors: NDArray[np.float16]
    relation_vectors: NDArray[np.float16]
    """Those that ask for a tail, and then those that ask for a head."""
    record: dict[str, Any]

    @classmethod
    def of(
        cls,
        graph: Graph,
        triples: Ints,
        vectors: NDArray[Any],
        relation_vectors: NDArray[Any],
        record: dict[str, Any],
    ) -> "KnowledgeBase":
        return cls(
            ids=Strings.of(graph.entities),
            labels=Strings.of(graph.labels.get(n, "") for n in graph.entities.values()),
            relations=Strings.of(graph.relations),
            triples=triples.astype(np.int32),
            spellings=Strings.of(name for name, _ in graph.names),
            spelled=np.array([entity for _, entity in graph.names], np.int32),
            names=Names.of(graph.names),
            vectors=vectors.astype(np.float16),
            relation_vectors=relation_vectors.astype(np.float16),
            record=record,
        )

    @classmethod
    def load(cls, folder: Path) -> "KnowledgeBase":
        if not (folder / SETTINGS).is_file():
            raise KnowledgeError(
                f"{folder} is not a knowledge folder: make one with `chunker knowledge build`"
            )
        try:
            settings = json.loads((folder / SETTINGS).read_bytes())
            if settings["format"] == FORMAT:
                arrays: dict[str, Any] = load_file(folder / ARRAYS)
                for name, kind in (_PARTS | {"names": Names}).items():
                    arrays[name] = kind(*(arrays.pop(f"{name}.{f.name}") for f in fields(kind)))
                return cls(**arrays, record=settings["record"])
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise KnowledgeError(f"the knowledge in {folder} is damaged: {error}") from error
        raise KnowledgeError(
            f"{folder} has format {settings['format']}, which needs a later release of Chunker"
        )

    def save(self, folder: Path) -> None:
        arrays = {name: part for name, part in vars(self).items() if name != "record"}
        for name in (*_PARTS, "names"):
            arrays |= {f"{name}.{key}": array for key, array in vars(arrays.pop(name)).items()}
        (folder / ARRAYS).write_bytes(save(arrays))
        settings = {"format": FORMAT, "record": self.record}
        (folder / SETTINGS).write_text(json.dumps(settings, indent=2) + "\n")

    def label(self, entity: int) -> str:
        return self.labels[entity] or self.ids[entity]

    def relation_name(self, relation: int) -> str:
        """Without its namespace."""
        return re.split("[/#:]", self.relations[relation])[-1].lstrip("_")

    def linked(self, *relation_names: str) -> dict[int, list[int]]:
        """Each head's tails, under the relations of these names."""
        wanted = [n for n in range(len(self.relations)) if self.relation_name(n) in relation_names]
        tails = defaultdict(list)
        for head, _, tail in self.triples[np.isin(self.triples[:, 1], wanted)].tolist():
            tails[head].append(tail)
        return tails

    def concepts(self) -> tuple[Names, NDArray[np.float16]]:
        """What a reader attends over: an entity of NELL's stands for its categories."""
        categories = self.linked(_NELL_CATEGORY)
        names = self.names
        if categories:
            named = zip(self.spellings, self.spelled.tolist(), strict=True)
            names = Names.of((name, c) for name, e in named for c in categories.get(e, [e]))
        used, concepts = np.unique(names.concepts, return_inverse=True)
        return Names(names.keys, names.first, concepts.astype(np.int32)), self.vectors[used]
