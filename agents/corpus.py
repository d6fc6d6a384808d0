"""Training data from several files, with some documents held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from chunker.data.dataset import load_examples
from chunker.data.examples import Example, sample
from chunker.errors import InputError

_MOST_HELD_OUT = 2000
"""Collections of documents, from each file."""


@dataclass(frozen=True)
class Corpus:
    """The files take turns in both lists, so that any prefix weighs them equally."""

    train: list[Example]
    held_out: list[Example]
    shares_documents: bool = False
    """There were too few to spare one, so questions were held out instead."""

    @classmethod
    def load(cls, files: Sequence[Path], held_out_share: float, seed: int) -> "Corpus":
        examples = [sample([e for e in load_examples(f) if e.has_words], None, seed) for f in files]
        held = set()
        for of_file in examples:
            collections = list(dict.fromkeys(example.sources for example in of_file))
            count = min(round(held_out_share * len(collections)), _MOST_HELD_OUT)
            held.update(sample(collections, count, seed))
        train = _in_turns([[e for e in of_file if e.sources not in held] for of_file in examples])
        # TriviaQA's questions share pages, and a page that was trained on is not held out.
        seen = {source for example in train for source in example.sources}
        held_out = _in_turns([[e for e in part if seen.isdisjoint(e.sources)] for part in examples])
        if train and held_out:
            return cls(train, held_out)
        return cls(*_split_questions(_in_turns(examples), held_out_share), shares_documents=True)


def _split_questions(examples: list[Example], share: float) -> tuple[list[Example], list[Example]]:
    """A question that is there twice stays on one side, and so does a dialogue if there are two."""
    by_dialogue = len({example.dialogue for example in examples}) > 1
    keys = [(by_dialogue and e.dialogue) or (e.question, e.sources) for e in examples]
    if len(distinct := list(dict.fromkeys(keys))) < 2:
        raise InputError("training needs two questions that can be asked, so that one is held out")
    held = set(distinct[: min(max(round(share * len(distinct)), 1), len(distinct) - 1)])
    train = [example for example, key in zip(examples, keys, strict=True) if key not in held]
    return train, [example for example, key in zip(examples, keys, strict=True) if key in held]


def _in_turns(lists: list[list[Example]]) -> list[Example]:
    return [example for turn in zip_longest(*lists) for example in turn if example is not None]
