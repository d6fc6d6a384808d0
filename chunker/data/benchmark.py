"""What a benchmark defines beside its layout: its metrics, and its file of predictions."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from chunker.data.examples import Example, Fact
from chunker.data.layout import explain
from chunker.data.records import read_json
from chunker.data.tally import Tally
from chunker.errors import InputError

T = TypeVar("T")

Marks = dict[str, float]
"""One question's scores, from 0 to 1. Every benchmark gives `em` and `f1`."""

Figures = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Prediction:
    text: str
    facts: tuple[Fact, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)


class Benchmark:
    """By default, predictions are one JSON object of question ids and answers."""

    name: ClassVar[str]
    no_answer: ClassVar[str] = ""
    """What is predicted when the documents do not say."""
    has_unanswerable: ClassVar[bool | None] = False
    """None if that depends on the file."""

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        raise NotImplementedError

    def groups(self, example: Example) -> Iterable[Hashable]:
        """The groups of the tally that `figures` needs."""
        return ()

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        """The official scorer's output. `matched` questions had one of the `predicted` answers."""
        raise NotImplementedError

    def read_predictions(self, path: Path) -> dict[str, Prediction]:
        texts, *more = self._read(path, list[dict[str, str]])
        if more:
            raise InputError(f"{path} must be one JSON object of question ids and answers")
        return {key: Prediction(text) for key, text in texts.items()}

    def format_predictions(self, predictions: Iterable[tuple[Example, Prediction]]) -> str:
        return json.dumps({example.id: given.text for example, given in predictions}) + "\n"

    def references(self, example: Example) -> tuple[str, ...]:
        return example.answers or (self.no_answer,)

    def _read(self, path: Path, shape: type[list[T]]) -> list[T]:
        """The file's top-level values: one, unless it is JSON Lines."""
        adapter = TypeAdapter(shape, config=ConfigDict(coerce_numbers_to_str=True))
        try:
            return adapter.validate_python(list(read_json(path)))
        except ValidationError as error:
            raise InputError(
                f"{path} is not in {self.name}'s prediction format: {explain(error)}"
            ) from error
