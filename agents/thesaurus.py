"""Boil knowledge bases down to the small tables of terms that the word scorer reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from chunker.keywords.lexicon import Lexicon
from chunker.text.words import WORD, to_terms
from chunker_knowledge.base import KnowledgeBase
from chunker_knowledge.names import STOP_WORDS

_DERIVED = ("derivationally_related_form", "pertainym", "attribute", "sameAs", "related")
_IS_A = "hypernym instance_hypernym generalizations type subClassOf broader is_a P31 P279".split()
_SENSES, _MOST_KIN, _DEPTH = 3, 6, 6
_FEWEST_MEMBERS, _MOST_MEMBERS = 3, 20_000
_NO_CATEGORY = frozenset(to_terms([*STOP_WORDS, "kind", "type", "sort", "name", "thing", "one"]))
_SMALL_BASE = 20_000
"""A base with more names than this keeps only those that the lexicon has met."""

Table = defaultdict[str, dict[str, None]]


def with_knowledge(lexicon: Lexicon, bases: Sequence[KnowledgeBase]) -> Lexicon:
    synonyms, derivations, members = (Table(dict) for _ in range(3))
    for base in bases:
        words = _Words(base, lexicon)
        derived = base.linked(*_DERIVED)
        for head, tails in [(head, list(tails)) for head, tails in derived.items()]:
            for tail in tails:
                derived[tail].append(head)
        parents = base.linked(*_IS_A)
        for term, senses in words.senses.items():
            for category in words.commonest(_ancestors(senses[:2], parents), most=1):
                members[category][term] = None
            if "_" not in term:
                synonyms[term] |= dict.fromkeys(words.commonest(senses, _MOST_KIN))
                kin = (other for sense in senses for other in derived.get(sense, ()))
                derivations[term] |= dict.fromkeys(words.commonest(kin, most=2))
    askable = {
        category: terms
        for category, terms in members.items()
        if _FEWEST_MEMBERS <= len(terms) <= _MOST_MEMBERS and category not in _NO_CATEGORY
    }
    return replace(
        lexicon,
        synonyms=_listed(synonyms, _MOST_KIN),
        derivations=_listed(derivations, _MOST_KIN),
        members=_listed(askable, _MOST_MEMBERS),
    )


class _Words:
    """A base's names as terms, each with its likeliest senses."""

    def __init__(self, base: KnowledgeBase, lexicon: Lexicon) -> None:
        self.senses: defaultdict[str, list[int]] = defaultdict(list)
        self._terms: defaultdict[int, list[str]] = defaultdict(list)
        keeps_all = len(base.spellings) <= _SMALL_BASE
        for name, entity in zip(base.spellings, base.spelled.tolist(), strict=True):
            terms = to_terms(WORD.findall(name))
            is_met = all(term in lexicon.rarities or term in lexicon.relations for term in terms)
            is_name = len(terms) == 1 or keeps_all or (len(terms) == 2 and name.istitle())
            if terms and is_name and (keeps_all or is_met) and name.lower() not in STOP_WORDS:
                senses = self.senses[key := "_".join(terms[:2])]
                if len(senses) < _SENSES and entity not in senses:
                    senses.append(entity)
                    self._terms[entity] += [key] if len(terms) == 1 else []

    def commonest(self, entities: Iterable[int], most: int) -> Iterator[str]:
        """Up to `most` one-word terms of each."""
        return (term for entity in entities for term in self._terms.get(entity, [])[:most])


def _ancestors(entities: list[int], parents: dict[int, list[int]]) -> list[int]:
    found: dict[int, None] = {}
    for _ in range(_DEPTH):
        entities = [p for e in entities for p in parents.get(e, ()) if p not in found]
        found |= dict.fromkeys(entities)
    return list(found)


def _listed(table: dict[str, dict[str, None]], most: int) -> dict[str, str]:
    others = {term: [o for o in table[term] if o != term][:most] for term in sorted(table)}
    return {term: " ".join(listed) for term, listed in others.items() if listed}
