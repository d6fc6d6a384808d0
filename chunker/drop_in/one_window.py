"""Answer from a context that fits one window, with Transformers 4.57's decoding."""

import numpy as np

from chunker.arrays import Ints, softmax
from chunker.drop_in.shapes import Found
from chunker.encoder.head import SpanLogits
from chunker.text.words import WORD

_CLOSE_CALL = 1.25
"""Under this ratio of the two best scores, rounding may have decided. Chosen on train questions."""

_POOLED, _CONSIDERED = 12, 400
"""The likeliest twelve spans pool their scores where they say the same, whatever `top_k` is."""


def decode(
    context: str, offsets: Ints, logits: SpanLogits, longest: int, whole_words: bool, top_k: int
) -> tuple[list[Found], float]:
    """The spans, best first, and the score of "no answer"."""
    starts = softmax(np.append(logits.null_start, logits.starts))
    ends = softmax(np.append(logits.null_end, logits.ends))
    scores = np.tril(np.triu(np.outer(starts[1:], ends[1:])), longest - 1)
    lefts, rights = _edges(context, offsets, whole_words)
    count = min(_CONSIDERED if top_k > 1 else _POOLED + 1, scores.size)
    best = np.argpartition(-scores.ravel(), count - 1)[:count]
    by_text: dict[object, Found] = {}
    for rank, flat in enumerate(best[np.argsort(-scores.flat[best], kind="stable")]):
        first, last = divmod(int(flat), len(scores))
        text = context[lefts[first] : rights[last]]
        if (score := float(scores[first, last])) > 0 and text.strip():
            start, text = int(lefts[first]) + len(text) - len(text.lstrip()), text.strip()
            new = Found(score=0.0, start=start, end=start + len(text), answer=text)
            found = by_text.setdefault(text.lower() if rank < _POOLED else rank, new)
            found["score"] = min(found["score"] + score, 1.0)
    return sorted(by_text.values(), key=lambda found: -found["score"]), float(starts[0] * ends[0])


def is_close_call(spans: list[Found], no_answer: float) -> bool:
    best, second = sorted([no_answer, 0.0, *(found["score"] for found in spans[:2])])[:-3:-1]
    return best < _CLOSE_CALL * second


def apart(spans: list[Found]) -> list[Found]:
    """Those that overlap no better one."""
    kept: list[Found] = []
    for found in spans:
        if all(found["end"] <= other["start"] or other["end"] <= found["start"] for other in kept):
            kept.append(found)
    return kept


def _edges(context: str, offsets: Ints, whole_words: bool) -> tuple[Ints, Ints]:
    """Where a span starts if it starts at each token, and where it ends if it ends there."""
    lefts = offsets
    rights = np.append(offsets, len(context))[np.searchsorted(offsets, offsets, side="right")]
    if whole_words:
        word_start, word_end = np.arange(len(context) + 1), np.arange(len(context) + 1)
        for word in WORD.finditer(context):
            inside = slice(word.start() + 1, word.end())
            word_start[inside], word_end[inside] = word.span()
        return word_start[lefts], word_end[rights]
    return lefts, rights
