"""What is known of words before any document is seen: how common they are, and their relatives."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chunker.arrays import Floats
from chunker.text.index import Index
from chunker.text.words import to_terms

_RELATIVES = 8
_MIN_SIMILARITY = 0.3
_MAX_RELATED_TERMS = 12_000
_MIN_DOCUMENTS = 3


@dataclass(frozen=True)
class Lexicon:
    """Keyed by term, so it serves any tokenizer. Values are whole percentages."""

    rarities: dict[str, int]
    relations: dict[str, str]
    """As "term similarity term similarity ...": one string a term loads ten times faster."""

    def rarity(self, term: str) -> float:
        """From near 0 for "the" to 1 for a term that training never met."""
        return self.rarities.get(term, 100) / 100

    def relatives(self, term: str) -> dict[str, float]:
        fields = self.relations.get(term, "").split()
        return {term: int(s) / 100 for term, s in zip(fields[::2], fields[1::2], strict=True)}

    @classmethod
    def build(cls, indexes: Iterable[Index], vocabulary: list[str], table: Floats) -> "Lexicon":
        """Count terms in `indexes`, and relate them through an encoder's embedding `table`."""
        counts: Counter[str] = Counter()
        documents: Counter[str] = Counter()
        for index in indexes:
            counts.update({term: len(index.occurrences(term)) for term in index.terms})
            documents.update(index.terms)
        ceiling = math.log(max(counts.values(), default=1) + 1)
        rarities = {
            term: round(100 * (1 - math.log(count) / ceiling))
            for term, count in sorted(counts.items())
            if documents[term] >= _MIN_DOCUMENTS
        }
        return cls(rarities, _relate(vocabulary, table, counts))


def _relate(vocabulary: list[str], table: Floats, counts: Counter[str]) -> dict[str, str]:
    words = {
        row: token.strip()
        for row, token in enumerate(vocabulary[: len(table)])
        if token.startswith(" ") and token.strip().isalnum()
    }
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row, term in zip(words, to_terms(words.values()), strict=True):
        rows_of[term].append(row)
    terms = sorted(rows_of, key=lambda term: -counts[term])[:_MAX_RELATED_TERMS]
    if not terms:
        return {}
    vectors = np.stack([table[rows_of[term]].mean(axis=0) for term in terms])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9

    relations = {}
    for first in range(0, len(terms), 1000):  # In slices, to bound the similarity matrix.
        for own, similarity in enumerate(vectors[first : first + 1000] @ vectors.T, first):
            close = np.flatnonzero(similarity >= _MIN_SIMILARITY)
            close = close[close != own]
            if best := close[np.argsort(-similarity[close])[:_RELATIVES]].tolist():
                relations[terms[own]] = " ".join(
                    f"{terms[other]} {round(100 * similarity[other])}" for other in best
                )
    return relations
