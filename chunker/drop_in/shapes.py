"""The shapes of the old pipeline's results."""

from typing import Any, TypedDict

from chunker.result import Result
from chunker.text.tokenizer import Tokenizer
from chunker.text.words import mend

EVERY_CANDIDATE = 120


class Found(TypedDict):
    score: float
    start: int
    end: int
    answer: str


def nothing(score: float) -> Found:
    return Found(score=score, start=0, end=0, answer="")


def from_result(
    result: Result, context: str, tokenizer: Tokenizer, longest: int | None
) -> tuple[list[Found], float]:
    """The spans of up to `longest` tokens, and a score that ranks "no answer" as `ask` does."""
    spans = [
        Found(score=answer.score, start=answer.start, end=answer.end, answer=text)
        for answer in result.answers
        if (text := context[answer.start : answer.end])
        if longest is None or len(tokenizer.encode(mend(f" {text}"))[0]) <= longest
    ]
    best = result.answers[0].score if result.answers else 0.0
    return spans, min(1 - best, best) if result.answer else min(max(1 - best, best + 1e-6), 1)


def shaped(spans: list[Found], no_answer: float, top_k: int, may_decline: bool) -> Any:
    if may_decline:
        spans = sorted([*spans, nothing(no_answer)], key=lambda found: -found["score"])
    return alone_or_listed(spans[:top_k] or [nothing(0.0)])


def alone_or_listed(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
