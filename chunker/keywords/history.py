"""What the earlier turns of a conversation add to a question."""

from collections.abc import Iterable, Sequence

import numpy as np

from chunker.arrays import Floats
from chunker.errors import InputError
from chunker.text.words import WORD, mend

History = tuple[tuple[str, str | None], ...]
"""Earlier questions with their answers, oldest first. None stands for no answer."""

_TURNS, _TURN_CHARACTERS, _ANSWER_WORDS = 2, 300, 12
_REACH = 40
_DISTANCES = np.abs(np.arange(-_REACH, _REACH + 1))
_KERNEL = np.exp(-_DISTANCES / 2) / 8 + np.exp(-_DISTANCES / 10) / 40
_ELSEWHERE, _MOST_SENTENCES = 0.2, 400


def as_history(turns: Iterable[Sequence[str | None]]) -> History:
    history = []
    for turn in turns:
        match turn:
            case [str(question), str() | None as answer]:
                history.append((question, answer))
            case _:
                raise InputError("history is a list of (question, answer) pairs of strings")
    return tuple(history)


def recent_turns(history: History) -> list[str]:
    """Each as a short "question: answer", oldest first."""
    turns = []
    for question, answer in history[-_TURNS:]:
        asked = " ".join(mend(question[:_TURN_CHARACTERS]).split()).rstrip("?")
        said = " ".join(mend((answer or "")[:_TURN_CHARACTERS]).split()[:_ANSWER_WORDS])
        turns.append(f"{asked}: {said.rstrip('. ')}" if said else asked)
    return [turn for turn in turns if WORD.search(turn)]


def nearness(turns: Sequence[Floats]) -> Floats:
    """A weight for each sentence, from where the recent turns probably stand.

    A follow-up is mostly answered nearby. Far sentences keep a floor, which does not sink with the
    document's length, so that a question on a new subject still finds its place.
    """
    spread = np.convolve(np.mean(turns, axis=0), _KERNEL)[_REACH:-_REACH]
    weights: Floats = spread + _ELSEWHERE / min(len(spread), _MOST_SENTENCES)
    return weights
