"""The likeliest sentences, word by word: the word scorer's input."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from chunker.arrays import Array, Floats, Ints, highest
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import MAX_TERMS, TERM_FEATURES, Matches
from chunker.keywords.question import KINDS, Question
from chunker.text.index import Index
from chunker.text.tokens import Mark

SENTENCES, WORDS = 16, 320
"""The most that a shortlist has, so it costs the same on a document of any length."""

LINKS = ("same", "related", "synonym", "derived")
"""How a word of the text may stand to a term of the question."""

_SHAPES = np.array([Mark.CAPITAL, Mark.NUMBER, Mark.YEAR, Mark.MONTH, Mark.CAUSE])
WORD_FEATURES = len(_SHAPES) + 4
INPUTS = {
    "rows": (WORDS,),
    "words": (WORDS, WORD_FEATURES),
    "links": (WORDS, len(LINKS)),
    "strengths": (WORDS, len(LINKS)),
    "owners": (WORDS,),
    "priors": (SENTENCES,),
    "term_rows": (MAX_TERMS,),
    "terms": (MAX_TERMS, TERM_FEATURES),
    "kinds": (len(KINDS),),
}
"""`owners` counts a word's sentence from 1, so that 0 is padding."""

INTEGERS = ("rows", "links", "owners", "term_rows")

_IMPLIED = {"who": "person", "whom": "person", "where": "locat"}
_ASKS_FOR_A_KIND = frozenset({"what", "which", "mani"})
_REACH_OF_ASKING = 5


@dataclass(frozen=True)
class Shortlist:
    sentences: Ints
    tokens: Ints
    """The first token of each word."""
    inputs: dict[str, Array]


def shortlist(
    question: Question, index: Index, lexicon: Lexicon, matches: Matches, scores: Floats
) -> Shortlist:
    best = highest(scores, SENTENCES)
    lows, highs = np.searchsorted(index.word_rows, index.sentences.edges[[best, best + 1]])
    fits = np.flatnonzero((np.cumsum(highs - lows) <= WORDS) & (highs > lows))
    fits = fits[np.argsort(best[fits])]  # In reading order, so neighbours lend their context.
    words = np.concatenate([lows[:0], *map(np.arange, lows[fits], highs[fits])])
    tokens, owners = index.word_rows[words], np.repeat(np.arange(len(fits)), (highs - lows)[fits])
    terms = [index.terms_by_id[number] for number in index.word_terms[words].tolist()]

    marks = index.tokens.marks
    features = [
        *(marks[tokens] & _SHAPES[:, None] > 0),
        marks[tokens - 1] & Mark.PAUSE.value > 0,
        np.diff(owners, prepend=-1),
        np.array([lexicon.rarity(term) for term in terms]),
        _is_asked_for(terms, question, lexicon),
    ]
    links, strengths = _links(terms, matches.terms, lexicon)
    given = {
        "rows": [lexicon.rows.get(term, 0) for term in terms],
        "words": np.stack(features, axis=1),
        "links": links,
        "strengths": strengths,
        "owners": owners + 1,
        "priors": scores[best[fits]] - scores.max(),
        "term_rows": [lexicon.rows.get(term, 0) for term in matches.terms],
        "terms": matches.term_features,
        "kinds": question.kinds,
    }
    inputs: dict[str, Array] = {}
    for name, shape in INPUTS.items():
        inputs[name] = np.zeros(shape, np.int64 if name in INTEGERS else np.float32)
        inputs[name][: len(given[name])] = given[name]
    return Shortlist(best[fits], tokens, inputs)


def _links(terms: list[str], asked: list[str], lexicon: Lexicon) -> tuple[Ints, Floats]:
    """For each word and kind of link: which of the `asked` terms it has it to, and how strongly."""
    linked: dict[str, list[tuple[int, int, float]]] = {}
    for number, term in reversed(list(enumerate(asked))):  # The rarest is first, and so wins.
        kin = [
            {term: 1.0},
            {other: 2 * similarity for other, similarity in lexicon.relatives(term).items()},
            dict.fromkeys(lexicon.synonyms.get(term, "").split(), 1.0),
            dict.fromkeys(lexicon.derivations.get(term, "").split(), 1.0),
        ]
        for kind, others in enumerate(kin):
            for other, strength in others.items():
                if not kind or other not in asked:
                    linked.setdefault(other, []).append((kind, number, strength))
    links = np.zeros((len(terms), len(LINKS)), np.int64)
    strengths = np.zeros(links.shape, np.float32)
    for word, term in enumerate(terms):
        for kind, number, strength in linked.get(term, ()):
            links[word, kind], strengths[word, kind] = number, strength
    return links, strengths


def _is_asked_for(terms: list[str], question: Question, lexicon: Lexicon) -> list[bool]:
    """Which words name a member of the category in "which city" or "who"."""
    members = _members(lexicon.members.get(asked_category(question, lexicon), ""))
    if not members:
        return [False] * len(terms)
    opens = [f"{term}_{following}" in members for term, following in pairwise([*terms, ""])]
    return [
        (term in members or opens[place] or opens[place - 1]) and term not in question.terms
        for place, term in enumerate(terms)
    ]


def asked_category(question: Question, lexicon: Lexicon) -> str:
    for place, term in enumerate(question.terms):
        if term in _IMPLIED:
            return _IMPLIED[term]
        if term in _ASKS_FOR_A_KIND:
            following = question.terms[place + 1 :][:_REACH_OF_ASKING]
            return next((other for other in following if other in lexicon.members), "")
    return ""


@lru_cache(maxsize=64)
def _members(listed: str) -> frozenset[str]:
    return frozenset(listed.split())
