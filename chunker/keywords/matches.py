"""How each term of a question matches each sentence: the keyword scorer's input."""

from dataclasses import dataclass

import numpy as np

from chunker.arrays import Floats, Ints
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.question import Question
from chunker.text.index import Index
from chunker.text.outline import NONE

MAX_TERMS = 20
"""A longer question keeps its rarest terms."""

CHANNELS = (
    "here",
    "repeated",
    "phrase",
    "near_another",
    "same_prefix",
    "related",
    "one_before",
    "two_before",
    "one_after",
    "related_beside",
    "in_paragraph",
    "in_heading",
    "within_5",
    "density",
)
TERM_FEATURES = 8

_PREFIX_LETTERS = 4
_MAX_PREFIX_TERMS = 16
_NEAR_WORDS = 3
_CONTENT_RARITY = 0.3
_ASKING_WORDS = frozenset({"what", "which", "who", "whom", "whose", "when", "where", "whi", "how"})


@dataclass(frozen=True)
class Matches:
    terms: list[str]
    channels: Floats  # (channels, terms, sentences)
    term_features: Floats  # (terms, TERM_FEATURES)
    weights: Floats
    """Each term's share of the question's information. They sum to 1."""
    rows: list[Ints]
    """The tokens at which each term occurs."""

    @property
    def coverage(self) -> Floats:
        """The share of the question that each sentence repeats."""
        return np.asarray(self.weights @ self.channels[0])


def match(question: Question, index: Index, lexicon: Lexicon) -> Matches:
    distinct = list(dict.fromkeys(question.terms))
    terms = sorted(distinct, key=lexicon.rarity, reverse=True)[:MAX_TERMS]
    channels = np.zeros((len(CHANNELS), len(terms), len(index.sentences)), np.float32)
    named = dict(zip(CHANNELS, channels, strict=True))
    _match_words(named, terms, question, index, lexicon)
    _match_surroundings(named, index)

    sentence_count, holding = len(index.sentences), named["here"].sum(axis=1)
    idf = np.log((sentence_count + 1) / (holding + 0.5))
    rarity = np.array([lexicon.rarity(term) for term in terms])
    places = np.array([question.terms.index(term) for term in terms])
    columns = [
        idf / 5,
        idf / np.log(2 * sentence_count + 2),
        rarity,
        holding == 0,
        [term in _ASKING_WORDS for term in terms],
        [place > 0 and question.terms[place - 1] in _ASKING_WORDS for place in places],
        [place > 0 and not question.words[place].islower() for place in places],
        places / len(question.terms),
    ]
    weights = (rarity**2 + 0.01) * [0.01 if term in _ASKING_WORDS else 1 for term in terms]
    return Matches(
        terms,
        channels,
        np.array(columns, np.float32).T,
        (weights / weights.sum()).astype(np.float32),
        [index.word_rows[index.occurrences(term)] for term in terms],
    )


def _match_words(
    channels: dict[str, Floats],
    terms: list[str],
    question: Question,
    index: Index,
    lexicon: Lexicon,
) -> None:
    def sentences_of(words: Ints) -> Ints:
        return index.sentences.of_token[index.word_rows[words]]

    # Which of `terms` each word of the text is, with a margin so that neighbours always exist.
    term_at = np.full(len(index.word_rows) + 2 * _NEAR_WORDS, -1, np.int8)
    for number, term in enumerate(terms):
        term_at[index.occurrences(term) + _NEAR_WORDS] = number
    is_content = np.array([*(lexicon.rarity(term) > _CONTENT_RARITY for term in terms), False])
    follows = np.zeros((len(terms) + 1, len(terms) + 1), bool)
    for left, right in zip(question.terms, question.terms[1:], strict=False):
        if left in terms and right in terms:
            follows[terms.index(left), terms.index(right)] = True

    for number, term in enumerate(terms):
        words = index.occurrences(term)
        holders = sentences_of(words)
        around = term_at[words[:, None] + np.arange(2 * _NEAR_WORDS + 1)]
        before, after = around[:, _NEAR_WORDS - 1], around[:, _NEAR_WORDS + 1]
        near_another = (is_content[around] & (around != number)).any(axis=1)
        channels["here"][number, holders] = 1
        channels["repeated"][number, holders[1:][np.diff(holders) == 0]] = 1
        channels["phrase"][number, holders[follows[before, number] | follows[number, after]]] = 1
        channels["near_another"][number, holders[near_another]] = 1

        if len(term) >= _PREFIX_LETTERS and term.isalpha():
            prefix = term[: max(_PREFIX_LETTERS, len(term) * 2 // 3)]
            for other in index.terms_starting(prefix)[:_MAX_PREFIX_TERMS]:
                channels["same_prefix"][number, sentences_of(index.occurrences(other))] = 1
        for other, similarity in reversed(lexicon.relatives(term).items()):  # The closest wins.
            if other not in terms:
                channels["related"][number, sentences_of(index.occurrences(other))] = 2 * similarity
    for inexact in ("same_prefix", "related"):
        channels[inexact] *= 1 - channels["here"]


def _match_surroundings(channels: dict[str, Floats], index: Index) -> None:
    """What a sentence lacks but its surroundings supply: a pronoun's referent, the topic."""
    here, sentences = channels["here"], index.sentences
    channels["one_before"][:, 1:] = here[:, :-1]
    channels["two_before"][:, 2:] = here[:, :-2]
    channels["one_after"][:, :-1] = here[:, 1:]
    inexact = np.maximum(channels["related"], channels["same_prefix"])
    beside = channels["related_beside"]
    beside[:, 1:] = inexact[:, :-1]
    np.maximum(beside[:, :-1], inexact[:, 1:], out=beside[:, :-1])

    in_paragraph = np.zeros((len(here), sentences.paragraph[-1] + 1), np.float32)
    terms, holders = np.nonzero(here)
    in_paragraph[terms, sentences.paragraph[holders]] = 1
    channels["in_paragraph"][:] = in_paragraph[:, sentences.paragraph]
    channels["in_heading"][:] = np.maximum(
        here[:, sentences.heading], _in_path(here, sentences.parent)
    )
    channels["within_5"][:] = _count_within(here, 5) > 0
    channels["density"][:] = np.sqrt(_count_within(here, 15) / 8)
    lacking = 1 - here
    for name in CHANNELS[CHANNELS.index("one_before") : CHANNELS.index("density")]:
        channels[name] *= lacking


def _in_path(here: Floats, parent: Ints) -> Floats:
    """Whether a term is in any heading or lead-in above each sentence."""
    parents, of_sentence = np.unique(parent, return_inverse=True)  # They are few.
    found, above = np.zeros((len(here), len(parents)), np.float32), parents
    while (is_real := above != NONE).any():
        np.maximum(found, here[:, above] * is_real, out=found)
        above = np.where(is_real, parent[above], NONE)
    return found[:, of_sentence]


def _count_within(here: Floats, reach: int) -> Floats:
    totals = np.cumsum(np.pad(here, ((0, 0), (reach + 1, reach))), axis=1)
    return totals[:, 2 * reach + 1 :] - totals[:, : -2 * reach - 1]
