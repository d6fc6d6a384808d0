"""A question as the encoder and the keyword scorer take it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import regex

from chunker.arrays import Floats, Ints
from chunker.errors import UnaskableError
from chunker.keywords.history import History, recent_turns
from chunker.text.index import Index
from chunker.text.language import has_english_word, is_surely_foreign
from chunker.text.tokenizer import Tokenizer
from chunker.text.tokens import Mark
from chunker.text.words import WORD, mend, to_terms

MAX_QUESTION_TOKENS = 128
QUESTION_ROOM = 60
"""What a sequence length keeps for the question. History fills what the question leaves of it."""

_MAX_CHARACTERS_PER_TOKEN = 32
_ENOUGH_OCCURRENCES = 1000

KINDS = {
    "count": r"how (many|much|long|old|far|big|large|often)|percent|number of",
    "time": r"^when|\bwhen (is|was|were|did|does|do|will)\b|(what|which) (year|date|day|century)",
    "person": r"^who|\bwhom\b|\bwho\?",
    "place": r"^where|\bwhere\?|(what|which) (city|country|state|place|region)",
    "reason": r"\bwhy\b|reason|purpose|cause",
    "manner": r"^how (?!many|much|long|old|far|big|large|often)",
    "feeling": r"\bfe(el|lt)\b",
    "event": r"happen|^what .*\bdo\b(?! (you|we|the))",
    "name": r"\b(name|named|called|term|known as)\b",
    "definition": r"^what (is|are|was|were)\b",
    "choice": r"\bwhich\b",
    "thing": r"\bwhat\b",
}
"""What a question asks for. Several kinds may fit, or none."""

_KIND_PATTERNS = [re.compile(pattern) for pattern in KINDS.values()]
_YES_OR_NO = re.compile(
    r"^(?:[^,]{1,80}, )?(?:(?:is|are|was|were|do|does|did|has|have|had|[cw]ould|should)(?:n.t)?"
    r"|must|am|can|can.t|will|won.t|may|might|shall) "
)
_CHINESE_YES_OR_NO = re.compile("是否|是不是|能否|有没有|吗.?$")
_OPEN = re.compile(
    r"^(?:who|whom|whose|what|which|when|where|why|how)\b|\b(?:who|whom|when|where|why)\W*$"
    r"|\b(?:what|how (?:many|much|long))\b|^(?:will|may) .*\bwhich\b|\bwhich(?: \w+){0,2}\W*$"
)
_NOT_CLOSED = re.compile(r"\bor\b(?! not)|^\w+ you (?:tell|know|name|list|say|find|give|show)|还是")


@dataclass(frozen=True)
class Question:
    text: str
    ids: Ints
    words: list[str]
    terms: list[str]
    kinds: Floats
    is_english: bool
    """If not, the patterns for English do not apply: in German, "Was" means "what"."""
    earlier: tuple["Question", ...] = ()
    """The conversation's recent turns, each with its answer."""

    @property
    def wants_yes_or_no(self) -> bool:
        """Not so "Is it red or blue?", "Can you say who won?" or "Was it in what year?"."""
        text = self.text.lower()
        is_closed = (self.is_english and _YES_OR_NO.search(text)) or _CHINESE_YES_OR_NO.search(text)
        return bool(is_closed) and not (_OPEN.search(text) or _NOT_CLOSED.search(text))

    @classmethod
    def parse(
        cls, typed: str, index: Index, tokenizer: Tokenizer, history: History = ()
    ) -> "Question":
        check_question(typed, tokenizer)
        text = _as_written(" ".join(mend(typed).split()), index)
        question = cls._of(text, tokenizer, in_english := _is_english(text, index, tokenizer))
        if not (turns := recent_turns(history)):
            return question
        # The last turn goes after the question. Put first, it is what an encoder would answer.
        aside = tokenizer.encode(f" ({turns[-1]})")[0][: max(QUESTION_ROOM - len(question.ids), 0)]
        earlier = tuple(cls._of(turn, tokenizer, in_english) for turn in turns)
        return replace(question, ids=np.concatenate([question.ids, aside]), earlier=earlier)

    @classmethod
    def _of(cls, text: str, tokenizer: Tokenizer, is_english: bool) -> "Question":
        words = WORD.findall(text)
        kinds = [is_english and bool(pattern.search(text.lower())) for pattern in _KIND_PATTERNS]
        ids, _ = tokenizer.encode(text)
        return cls(text, ids, words, to_terms(words), np.array(kinds, np.float32), is_english)


def check_not_empty(typed: str) -> None:
    if not WORD.search(typed):
        raise UnaskableError("the question is empty: it needs at least one word")


def check_question(typed: str, tokenizer: Tokenizer) -> None:
    check_not_empty(typed)
    if (
        len(typed) > MAX_QUESTION_TOKENS * _MAX_CHARACTERS_PER_TOKEN
        or len(tokenizer.encode(" ".join(mend(typed).split()))[0]) > MAX_QUESTION_TOKENS
    ):
        raise UnaskableError(f"the question is over the limit of {MAX_QUESTION_TOKENS} tokens")


def _is_english(text: str, index: Index, tokenizer: Tokenizer) -> bool:
    """A question is too short to judge alone, so in doubt it is in its documents' language."""
    if has_english_word(text):
        return True
    if index.languages.is_mostly_foreign:
        return False
    return tokenizer.is_english_only or not is_surely_foreign(text)


def _as_written(text: str, index: Index) -> str:
    """Give a hastily typed question the case and the question mark that encoders learned from."""

    def cased(match: regex.Match[str]) -> str:
        return _usual_case(match[0], index)

    if text.isupper() or text[1:].islower():
        text = WORD.sub(cased, text.lower())
    text = text[0].upper() + text[1:]
    return text if text.endswith(("?", "\uff1f")) else text.rstrip(". ") + "?"


def _usual_case(word: str, index: Index) -> str:
    """`word` with capitals, if the documents mostly write it so inside their sentences."""
    rows = index.word_rows[index.occurrences(to_terms([word])[0])]
    rows = rows[:: len(rows) // _ENOUGH_OCCURRENCES + 1]
    rows = rows[rows != index.sentences.edges[index.sentences.of_token[rows]]]
    capitalised = rows[index.tokens[rows].marked(Mark.CAPITAL | Mark.MONTH)]
    if 2 * len(capitalised) <= len(rows):
        return word
    row = int(capitalised[len(capitalised) // 2])
    start = int(index.tokens.starts[row])
    written = index.texts[index.document_at(row)][start : start + len(word)]
    return written if written.lower() == word else word.capitalize()
