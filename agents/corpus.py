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
        if not train and not held_out:
            raise InputError("the data has no question that can be asked")
        # With too few documents to spare one, the same questions must serve for both.
        return cls(train or held_out, held_out or train)


def _in_turns(lists: list[list[Example]]) -> list[Example]:
    return [example for turn in zip_longest(*lists) for example in turn if example is not None]
