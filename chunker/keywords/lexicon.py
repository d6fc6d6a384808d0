"""What is known of words before any document is seen: how common they are, and their relatives."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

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
    synonyms: dict[str, str] = field(default_factory=dict)
    derivations: dict[str, str] = field(default_factory=dict)
    members: dict[str, str] = field(default_factory=dict)
    """For a category such as "city", its members. A name of several words is its first_two."""

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each term's row among the word vectors. Row 0 is for all the others."""
        return {term: row for row, term in enumerate(self.rarities, 1)}

    def rarity(self, term: str) -> float:
        """From near 0 for "the" to 1 for a term that training never met."""
        return self.rarities.get(term, 100) / 100

    def relatives(self, term: str) -> dict[str, float]:
        fields = self.relations.get(term, "").split()
        return {term: int(s) / 100 for term, s in zip(fields[::2], fields[1::2], strict=True)}

    def extended(self, other: "Lexicon") -> "Lexicon":
        """With `other`'s new terms. Its own keep their values and their rows."""
        rarities = self.rarities | other.rarities | self.rarities
        return replace(self, rarities=rarities, relations=other.relations | self.relations)

    @classmethod
    def build(cls, indexes: Iterable[Index], vectors: dict[str, Floats]) -> "Lexicon":
        """Count terms in `indexes`, and relate them through their `term_vectors`."""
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
        return cls(rarities, _relate(vectors, counts))


def term_vectors(vocabulary: list[str], table: Floats) -> dict[str, Floats]:
    """For the terms of a tokenizer's whole words: their mean embedding, centred, of length 1."""
    words = {
        row: token.strip()
        for row, token in enumerate(vocabulary[: len(table)])
        if token.startswith(" ") and token.strip().isalnum()
    }
    rows_of: defaultdict[str, list[int]] = defaultdict(list)
    for row, term in zip(words, to_terms(words.values()), strict=True):
        rows_of[term].append(row)
    if not rows_of:
        return {}
    vectors = np.stack([table[rows].mean(axis=0) for rows in rows_of.values()])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return dict(zip(rows_of, vectors, strict=True))


def _relate(by_term: dict[str, Floats], counts: Counter[str]) -> dict[str, str]:
    terms = sorted(by_term, key=lambda term: -counts[term])[:_MAX_RELATED_TERMS]
    vectors = np.array([by_term[term] for term in terms])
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
