"""Training data from several files, with some documents held out."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from chunker.data.dataset import load_examples
from chunker.data.examples import Example, sample


@dataclass(frozen=True)
class Corpus:
    """The files take turns in both lists, so that any prefix weighs them equally."""

    train: list[Example]
    held_out: list[Example]

    @classmethod
    def load(cls, files: Sequence[Path], held_out_share: float, seed: int) -> "Corpus":
        train, held_out = [], []
        for file in files:
            examples = sample([e for e in load_examples(file) if e.is_askable], None, seed)
            collections = list(dict.fromkeys(example.sources for example in examples))
            random.Random(seed).shuffle(collections)
            held = set(collections[: round(held_out_share * len(collections))])
            train.append([example for example in examples if example.sources not in held])
            held_out.append([example for example in examples if example.sources in held])
        # With too few documents to spare one, the training questions must serve for both.
        return cls(_in_turns(train), _in_turns(held_out) or _in_turns(train))


def _in_turns(lists: list[list[Example]]) -> list[Example]:
    return [example for turn in zip_longest(*lists) for example in turn if example is not None]
