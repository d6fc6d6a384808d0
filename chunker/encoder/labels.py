"""What an encoder may say of a window besides its span logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from chunker.arrays import Floats

Kind = Literal["span", "yes", "no"]

KIND = "kind"
KINDS: tuple[Kind, ...] = get_args(Kind)
YES_OR_NO: dict[str, Kind] = {"yes": "yes", "no": "no"}
"""The answers that are a kind of their own."""

CONCEPTS_A_TOKEN = 8


@dataclass(frozen=True)
class Extras:
    """The layout of `Output.extras`: each label's logits, and then the chunk vector."""

    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each label's name, and the values that it can take."""
    vector_size: int = 0
    identity: str | None = None
    """Names the training run, since a chunk vector means nothing to another run's networks."""
    concepts: Sequence[int] = ()
    """For each knowledge base that the knowledge head attends over, how many concepts it has."""

    @property
    def note_columns(self) -> int:
        return CONCEPTS_A_TOKEN * len(self.concepts)

    @property
    def label_count(self) -> int:
        return sum(map(len, self.labels.values()))

    def places(self) -> dict[str, slice]:
        places, start = {}, 0
        for name, values in sorted(self.labels.items()):  # Transformers stores its keys sorted.
            places[name] = slice(start, start := start + len(values))
        return places

    def likeliest(self, extras: Floats) -> dict[str, str]:
        return {
            name: self.labels[name][int(extras[at].argmax())] for name, at in self.places().items()
        }
