"""What an encoder may say of a window besides its span logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from chunker.arrays import Floats

Kind = Literal["span", "yes", "no"]

KIND = "kind"
KINDS: tuple[Kind, ...] = get_args(Kind)
YES_OR_NO: dict[str, Kind] = {"yes": "yes", "no": "no"}
"""The answers that are a kind of their own."""

ASKS = "asks"
"""The label for the question's type, which goes by its question word."""

CONCEPTS_A_TOKEN = 8
MAX_WORDS, MAX_ELEMENTS, MAX_SENTENCES = 160, 80, 32
"""A window's graphs have at most this many nodes."""

SYNTAX_COLUMNS = ("word", "parent", "part_of_speech", "element", "string")

ElementEdge = Literal["sentence", "string", "similarity", "dependency"]
WordEdge = Literal["dependency", "part_of_speech"]


@dataclass(frozen=True)
class Heads:
    """Which heads are on, and which of their parts."""

    evidence: bool = False
    """Score sentences as evidence, and so read in hops."""
    element_hops: int = 0
    """Over the element graph, before that. With none, there is no graph."""
    element_edges: tuple[ElementEdge, ...] = get_args(ElementEdge)
    sketchy: bool = False
    """The evidence has an encoder of its own."""
    self_attention: bool = False
    rcnn: bool = False
    """With either, yes and no have a head of their own."""
    layers: int = 1
    """How many of the encoder's last layers those heads see."""
    syntax: bool = False
    """Bi-attention, and with any `word_edges` the graph over words."""
    word_edges: tuple[WordEdge, ...] = get_args(WordEdge)
    dependency_hops: int = 5
    parser: str | None = None
    """A spaCy model's name or folder."""

    def __post_init__(self) -> None:
        if min(self.layers, self.dependency_hops) < 1 or self.element_hops < 0:
            raise ValueError("layers and dependency_hops start at 1, and element_hops at 0")

    @property
    def decides_against_spans(self) -> bool:
        return self.self_attention or self.rcnn

    @property
    def needs_parses(self) -> bool:
        return bool((self.evidence and self.element_hops) or (self.syntax and self.word_edges))


@dataclass(frozen=True)
class Extras:
    """The layout of `Output.extras`: the labels' logits, the chunk vector, and any evidence."""

    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each label's name, and the values that it can take."""
    vector_size: int = 0
    identity: str | None = None
    """Names the training run, since a chunk vector means nothing to another run's networks."""
    concepts: Sequence[int] = ()
    """For each knowledge base that the knowledge head attends over, how many concepts it has."""
    heads: Heads = Heads()

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Extras":
        given = stored.get("heads", {}).items()
        heads: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in given}
        return replace(cls(**stored), heads=Heads(**heads))

    def notes(self) -> dict[str, slice]:
        """The columns of the tokens' notes, by the annotator that fills them."""
        widths = {
            "concepts": CONCEPTS_A_TOKEN * len(self.concepts),
            "sentence": int(self.heads.evidence),
            "syntax": len(SYNTAX_COLUMNS) * self.heads.needs_parses,
        }
        return _side_by_side({name: width for name, width in widths.items() if width})

    @property
    def vector(self) -> slice:
        return slice(self.label_count, self.label_count + self.vector_size)

    @property
    def label_count(self) -> int:
        return sum(map(len, self.labels.values()))

    def places(self) -> dict[str, slice]:
        # Transformers stores its keys sorted.
        return _side_by_side({name: len(self.labels[name]) for name in sorted(self.labels)})

    def likeliest(self, extras: Floats) -> dict[str, str]:
        return {
            name: self.labels[name][int(extras[at].argmax())] for name, at in self.places().items()
        }


def _side_by_side(widths: Mapping[str, int]) -> dict[str, slice]:
    places, start = {}, 0
    for name, width in widths.items():
        places[name] = slice(start, start := start + width)
    return places
