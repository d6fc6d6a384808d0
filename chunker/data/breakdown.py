"""Sort questions into groups, to see where a reader does well."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from chunker.data.benchmark import Figures
from chunker.data.examples import Example
from chunker.data.tally import Tally
from chunker.text.words import WORD

_ASKING = {
    "what": "what|什么|何",
    "which": "which|哪[^里儿]",
    "who": "who[m]?|whose|谁",
    "when": "when|什么时候|何时",
    "where": "where|哪[里儿]|何[处地]|什么地方",
    "why": "why|为什么|为何",
    "how": "how|怎[么样]|如何|多[少久长大]|几",
}
_ASKING_WORD = re.compile(
    "|".join(
        rf"(?P<{name}>(?<![a-z])(?:{pattern})(?![a-z]))"
        for name, pattern in reversed(_ASKING.items())
    )
)
_ANSWER_WORDS, _DOCUMENT_WORDS = (1, 3, 10), (500, 2000, 8000, 32000)
_NO_ANSWER, _YES_OR_NO, _ABSENT = "no answer", "yes or no", "not in the text"
POSITIONS = [f"{start}-{start + 20}%" for start in range(0, 100, 20)]


def _ranges(tops: Sequence[int]) -> list[str]:
    lows = [1, *(top + 1 for top in tops)]
    closed = [
        str(top) if low == top else f"{low}-{top}" for low, top in zip(lows, tops, strict=False)
    ]
    return [*closed, f"{lows[-1]} or more"]


FACETS = {
    "answer_length": [*_ranges(_ANSWER_WORDS), _YES_OR_NO, _NO_ANSWER],
    "question_word": [*_ASKING, "other"],
    "document_length": _ranges(_DOCUMENT_WORDS),
    "answer_position": [*POSITIONS, _ABSENT, _NO_ANSWER],
}
"""Each facet's groups, in order. Lengths are in words, and a Chinese character counts as one."""


def classify(example: Example, with_documents: bool = True) -> dict[str, str]:
    """The example's group in each facet."""
    groups = {
        "answer_length": _answer_length(example),
        "question_word": question_word(example.question),
    }
    if with_documents:
        place = bisect_left(_DOCUMENT_WORDS, sum(map(_count_words, example.texts)))
        groups["document_length"] = FACETS["document_length"][place]
        groups["answer_position"] = _answer_position(example)
    return groups


def question_word(question: str) -> str:
    asking = _ASKING_WORD.search(question.lower())
    return (asking and asking.lastgroup) or "other"


def breakdown(tally: Tally) -> Figures:
    """From a tally whose groups are the items of `classify`."""
    facets = {
        facet: {
            name: {"total": means.count, "em": means.percent("em"), "f1": means.percent("f1")}
            for name in names
            if (means := tally.groups.get((facet, name)))
        }
        for facet, names in FACETS.items()
    }
    return {facet: groups for facet, groups in facets.items() if groups}


def _answer_length(example: Example) -> str:
    if not example.answers:
        return _NO_ANSWER
    if example.kind != "span":
        return _YES_OR_NO
    return FACETS["answer_length"][
        bisect_left(_ANSWER_WORDS, len(WORD.findall(example.answers[0])))
    ]


def _answer_position(example: Example) -> str:
    """How far into the documents, laid end to end, the answer first stands."""
    if not (spans := example.spans):
        return _ABSENT if example.answers else _NO_ANSWER
    (document, start, _), lengths = min(spans), [len(text) for text in example.texts]
    return POSITIONS[len(POSITIONS) * (sum(lengths[:document]) + start) // sum(lengths)]


@lru_cache(maxsize=4)
def _count_words(text: str) -> int:
    return len(WORD.findall(text))
