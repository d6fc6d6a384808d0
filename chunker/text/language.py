"""Tell English from other languages. Counting words settles most texts, and a detector the rest."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from chunker.text.words import WORD, to_terms

_ENGLISH_WORDS = frozenset(
    "the and that with which what who whom whose when where why how does did this from you your "
    "were they their there have been not would should could it by or".split()
)
"""A fifth of English prose, and next to nothing of any other language."""

ENGLISH_TERMS = frozenset(to_terms(_ENGLISH_WORDS - {"does"}))  # Its stem is the Dutch "doe".

_MOSTLY_ENGLISH, _PARTLY_ENGLISH = 0.1, 0.02
_FEWEST_WORDS = 4
_SURE = 0.9
_NO_LANGUAGE = "zxx"


@dataclass(frozen=True)
class Languages:
    is_mostly_foreign: bool = False
    has_english: bool = True
    """Enough to ask about, as in a manual in six languages."""

    @classmethod
    def of(cls, words: int, english_terms: int, samples: Iterable[str]) -> "Languages":
        if words < _FEWEST_WORDS or english_terms >= _MOSTLY_ENGLISH * words:
            return cls()
        verdicts = list(map(is_surely_foreign, samples))
        return cls(2 * sum(verdicts) > len(verdicts), english_terms >= _PARTLY_ENGLISH * words)


def has_english_word(text: str) -> bool:
    return not _ENGLISH_WORDS.isdisjoint(WORD.findall(text.lower()))


def is_surely_foreign(text: str) -> bool:
    """Two languages may share the detector's vote, as Danish and Norwegian do."""
    likeliest = dict(_detector().rank(" ".join(WORD.findall(text[:2000])))[:2])
    return bool(sum(p for name, p in likeliest.items() if name not in ("en", _NO_LANGUAGE)) > _SURE)


@cache
def _detector() -> Any:
    from py3langid import langid  # It takes a second to load.

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE, norm_probs=True)
