"""Find names in a text, with their inflections, in time that is linear in its length."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]

MAX_WORDS = 12
STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be been before being between both but by can "
    "could did do does each for from had has have he her here him his how i if in into is it its "
    "me more most much my no nor not of off on once only or other our out over s she should so "
    "some such t than that the their them then there these they this those through to too under "
    "up us very was we were what when where which while who whom whose why will with would you "
    "your".split()
)

# Marks that part two phrases count as words, so no name reaches across one that it lacks itself.
_WORD = regex.compile(
    r"\p{Han}|(?:(?!\p{Han})[\p{L}\p{N}\p{M}\u00ad])+"
    r"|[,;:!?()\u3002\uff0c]|(?<=\p{Ll}{3})\.|\n\s*\n"
)
_RULES = (
    "s> ses>s xes>x zes>z ches>ch shes>sh oes>o ies>y ves>f ves>fe men>man dren>d mice>mouse "
    "eese>oose feet>foot teeth>tooth people>person ied>y ed>e ed> ing>e ing> ying>ie"
)
_ENDINGS = [rule.split(">") for rule in _RULES.split()]
_DOUBLED = regex.compile(r"(.+([b-df-hj-np-tv-z]))\2(?:ed|ing)")
_SHORTEST_BASE, _MOST_FORMS = 3, 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Mentions(NamedTuple):
    """Equally long columns. The longest names come first, and exact ones before inflected ones."""

    starts: Ints
    ends: Ints
    entries: Ints


@dataclass(frozen=True)
class Names:
    """A trie in three arrays, which load without being parsed.

    `keys` holds the sorted hashes of each name and of its first words. The name at entry `n` means
    `concepts[first[n]:first[n + 1]]`.
    """

    keys: NDArray[np.uint64]
    first: Ints
    concepts: Ints

    @classmethod
    def of(cls, meanings: Iterable[tuple[str, int]]) -> "Names":
        """A name's concepts keep the order in which they are given."""
        keys, multiplier = set(), int(_MULTIPLIER)
        pairs: dict[tuple[int, int], None] = {}
        for name, concept in meanings:
            words, key = _WORD.findall(name), 0
            while words and not words[-1][0].isalnum():  # The stop of "Acme Corp.".
                words.pop()
            if 0 < len(words) <= MAX_WORDS:
                for word in words:
                    keys.add(key := (key * multiplier + _hash(fold(word))) % 2**64)
                pairs[key, concept] = None
        owners = np.array([key for key, _ in pairs], np.uint64)
        order, table = np.argsort(owners, kind="stable"), np.array(sorted(keys), np.uint64)
        first = np.append(np.searchsorted(owners[order], table), len(owners)).astype(np.int32)
        return cls(table, first, np.array([concept for _, concept in pairs], np.int32)[order])

    def meanings(self, entry: int) -> Ints:
        return self.concepts[self.first[entry] : self.first[entry + 1]]

    def find(self, text: str) -> Mentions:
        numbers: dict[str, int] = {}
        rows = ((*m.span(), numbers.setdefault(m[0], len(numbers))) for m in _WORD.finditer(text))
        starts, ends, words = np.fromiter(rows, np.dtype((np.int32, 3))).T
        forms = np.zeros((len(numbers), _MOST_FORMS), np.uint64)
        for row, word in zip(forms, numbers, strict=True):
            hashes = [_hash(form) for form in _forms(fold(word))][:_MOST_FORMS]
            row[: len(hashes)] = hashes
        may_stand_alone = np.array([not _is_stop_word(word) for word in numbers], bool)[words]

        # Each round adds a word to every match so far that some name begins with.
        found = [Mentions(starts[:0], ends[:0], words[:0])]
        firsts = np.arange(len(words) if len(self.keys) else 0)
        keys, changes = np.zeros(len(firsts), np.uint64), np.zeros(len(firsts), np.int8)
        for added in range(MAX_WORDS):
            options = forms[words[firsts[firsts + added < len(words)] + added]]
            kept, form = np.nonzero(options)
            keys = keys[kept] * _MULTIPLIER + options[kept, form]
            entries = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            known = self.keys[entries] == keys
            firsts, changes = firsts[kept][known], (changes[kept] + (form > 0))[known]
            keys, entries = keys[known], entries[known]
            whole = self.first[entries + 1] > self.first[entries]
            named = np.flatnonzero(whole & (may_stand_alone[firsts] | (added > 0)))
            named = named[np.argsort(changes[named], kind="stable")]
            found.append(
                Mentions(starts[firsts[named]], ends[firsts[named] + added], entries[named])
            )
            if not len(firsts):
                break
        return Mentions(*map(np.concatenate, zip(*reversed(found), strict=True)))

    def candidates(self, text: str, token_starts: Ints, most: int) -> Ints:
        """(tokens, most): the concepts of the names that each token is part of, and then -1."""
        starts, ends, entries = self.find(text)
        firsts = (np.searchsorted(token_starts, starts, side="right") - 1).clip(0)
        mention, tokens = _ranges(firsts, np.searchsorted(token_starts, ends) - firsts)
        lows = self.first[entries[mention]]
        pair, places = _ranges(lows, np.minimum(self.first[entries[mention] + 1] - lows, most))
        tokens, concepts = tokens[pair], self.concepts[places]

        _, distinct = np.unique(tokens << 32 | concepts, return_index=True)
        distinct = distinct[np.lexsort((distinct, tokens[distinct]))]
        tokens, concepts = tokens[distinct], concepts[distinct]
        slots = np.arange(len(tokens)) - np.searchsorted(tokens, tokens)
        table = np.full((len(token_starts), most), -1, np.int32)
        table[tokens[slots < most], slots[slots < most]] = concepts[slots < most]
        return table


def fold(word: str) -> str:
    """Without case, accents or soft hyphens."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.replace("\u00ad", "")).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _forms(word: str) -> list[str]:
    """The word, and what it may be an inflection of."""
    if word in STOP_WORDS or word.endswith("ss"):
        return [word]
    bases = [word.removesuffix(ending) + base for ending, base in _ENDINGS if word.endswith(ending)]
    bases += [doubled[1]] if (doubled := _DOUBLED.fullmatch(word)) else []
    return [word, *(b for b in bases if len(b) >= _SHORTEST_BASE and b not in STOP_WORDS)]


def _is_stop_word(word: str) -> bool:
    return word.lower() in STOP_WORDS and not (len(word) > 1 and word.isupper())  # "WHO", "US"


def _hash(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest())


def _ranges(firsts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Ranges laid end to end: for each number, which range it is in, and the number."""
    owners = np.repeat(np.arange(len(firsts)), lengths)
    return owners, np.arange(len(owners)) + (firsts - (np.cumsum(lengths) - lengths))[owners]
