"""Training questions made from others, for the cases that reading-comprehension sets lack."""

import random
from collections.abc import Sequence
from dataclasses import replace

from chunker.data.examples import Example
from chunker.keywords.lexicon import Lexicon
from chunker.text.document import Document
from chunker.text.words import WORD, to_terms

REWORDED, CROPPED, UNRELATED = 0.12, 0.06, 0.09
"""The share of questions that get each variation."""

SHORT_MISSES = 0.12
"""Extra questions, as a share, that are put to a few sentences which do not answer them."""

_RARE = 0.45


def vary(
    examples: Sequence[Example], lexicon: Lexicon, rng: random.Random, unrelated: bool
) -> list[Example]:
    """`examples`, with some replaced by a variation."""
    spellings = _spellings(examples)
    varied = []
    for example in examples:
        draw = rng.random()
        if draw < REWORDED:
            example = reword(example, lexicon, spellings, rng)
        elif draw < REWORDED + CROPPED and example.spans:
            example = crop(example, rng)
        elif draw < REWORDED + CROPPED + UNRELATED and unrelated:
            example = misplace(example, rng.choice(examples))
        varied.append(example)
    return varied


def short_misses(examples: Sequence[Example], rng: random.Random) -> list[Example]:
    """Without these, every short text in training would hold its question's answer.

    Half of the texts come from the question's own document, and so are on its subject.
    """
    located = [example for example in examples if example.spans]
    misses = []
    for example in rng.sample(located, min(round(SHORT_MISSES * len(examples)), len(located))):
        siblings = [e for e in located if e.sources == example.sources and e is not example]
        other = rng.choice(siblings if siblings and rng.random() < 0.5 else located)
        misses.append(misplace(example, crop(other, rng)))
    return [miss for miss in misses if not miss.answers]


def reword(
    example: Example, lexicon: Lexicon, spellings: dict[str, str], rng: random.Random
) -> Example:
    """As typed by someone who has not seen the passage: fewer of its words, and other ones.

    Substitutes are the encoder's nearest words, so these questions are model-labelled.
    """
    words = WORD.findall(example.question.lower())
    terms = to_terms(words)
    rare = [place for place, term in enumerate(terms) if place and lexicon.rarity(term) > _RARE]
    for place in rng.sample(rare, len(rare) // 2):
        substitutes = [spellings[t] for t in lexicon.relatives(terms[place]) if t in spellings]
        words[place] = rng.choice([*substitutes[:2], ""])
    return replace(example, question=" ".join(filter(None, words)))


def crop(example: Example, rng: random.Random) -> Example:
    """Cut the document down to a sentence or a few around the answer."""
    number, start, end = example.spans[0]
    text = example.documents[number].text
    before, after = (rng.choice([0, 0, 150, 600]) for _ in range(2))
    stop_before = text.rfind(". ", 0, max(start - before, 0))
    first = stop_before + 2 if stop_before >= 0 else 0
    last = text.find(". ", end + after - 1) + 1 or len(text)
    return replace(
        example, sources=(Document(text[first:last]),), offsets=((0, start - first, end - first),)
    )


def misplace(example: Example, other: Example) -> Example:
    """Put the question to `other`'s documents, where it has no answer unless they hold its text."""
    if any(answer in d.text for answer in example.answers for d in other.documents):
        return example
    return replace(example, sources=other.sources, answers=(), offsets=(), kind="span")


def _spellings(examples: Sequence[Example]) -> dict[str, str]:
    """For each term of the questions, its shortest word."""
    found = {word for example in examples for word in WORD.findall(example.question.lower())}
    words = sorted(found, key=lambda word: (-len(word), word))
    return dict(zip(to_terms(words), words, strict=True))
