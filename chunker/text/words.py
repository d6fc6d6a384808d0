"""What counts as a word, a search term and the end of a sentence."""

import re
import unicodedata
from collections.abc import Iterable

import regex
import Stemmer

INVISIBLE = "[\x01-\x08\x0e-\x1b\x7f\u00ad\u200b\u2060\ufeff]"
"""Characters that neither the encoder nor the keywords should see."""

_SOFT_HYPHEN = "\u00ad"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_ABBREVIATION = r"\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|No|Fig|Inc|Co|al|vs?|c|e\.g|i\.e"

_SYLLABIC = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer, Burmese and their kin.
_VOWELS_BEFORE, _VOWELS_AFTER = "\u0e40-\u0e44\u0ec0-\u0ec4", "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3"
_CLUSTER = rf"[{_VOWELS_BEFORE}]?[{_SYLLABIC}&&\p{{L}}][\p{{M}}{_VOWELS_AFTER}]*"
_SPACED = rf"[\p{{L}}\p{{N}}\p{{M}}{_SOFT_HYPHEN}]--[{_UNSPACED}{_SYLLABIC}]"

UNSPACED = regex.compile(f"[{_UNSPACED}]")
WORD = regex.compile(rf"(?V1)[{_UNSPACED}]|{_CLUSTER}|[\p{{L}}\p{{N}}][{_SPACED}]*")
"""In scripts without spaces, a word is one character, or one consonant with its vowels."""

SENTENCE_END = regex.compile(
    rf"""(?:\.(?<!\b(?:{_ABBREVIATION})\.)|[!?])["'\u201d\u2019)\]*_]*(?= |$)"""
    r"|[\u3002\uff01\uff1f]\u201d?"
)
NUMBER = re.compile(r"(?:(?<= )[-\u2212]\.?|(?<= )\.)?\d++(?:[.,:]\d+|\^[⁰¹²³⁴-⁹⁺⁻]+)*")
"""With its sign, separators and power. An answer takes all of one, or none."""

PAUSE = regex.compile(r"[,;:\u3001\uff0c\uff1a\uff1b]")

_WRAPPED_WORD = re.compile(r"-(?<=[^\W\d_]-)(?:\r\n?|\n)[ \t]*(?=[a-z])")
_UNENCODABLE = re.compile("[\x00\ud800-\udfff]")

BLOB_CHARACTERS, BLOB_LINES, BLOB_LINE_CHARACTERS = 256, 8, 60
_BASE64 = r"[A-Za-z0-9+/=_\\-]"  # With the backslash of JSON's escapes.
_BLOB = re.compile(
    rf"(?<!{_BASE64})(?:{_BASE64}{{{BLOB_CHARACTERS},}}+"
    rf"|(?:{_BASE64}{{{BLOB_LINE_CHARACTERS},}}+\s++){{{BLOB_LINES},}}+)"
)


def without_blobs(text: str) -> str:
    """Encoded data, such as an inline picture, becomes a paragraph break of the same length."""
    return _BLOB.sub(lambda match: "\f" * len(match[0]), text)


def mend(text: str) -> str:
    """Rejoin words that were hyphenated at line ends, and hide what no tokenizer accepts.

    Every character keeps its offset: what should go becomes an invisible soft hyphen.
    """
    text = _WRAPPED_WORD.sub(lambda match: _SOFT_HYPHEN * len(match[0]), text)
    return _UNENCODABLE.sub(_SOFT_HYPHEN, text)


def to_terms(words: Iterable[str]) -> list[str]:
    """The form under which words are matched: no case, no accents, stemmed."""
    folded = [word.lower() if word.isascii() else _fold(word) for word in words]
    # A stemmer is not thread-safe, and is cheap to make. Its cache is slower than stemming.
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(folded)
    return stems


def _fold(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", word.replace(_SOFT_HYPHEN, "")).casefold()
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))
