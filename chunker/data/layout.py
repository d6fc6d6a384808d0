"""What the layouts share. A layout is a model of one record, which turns itself into examples."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from chunker.data.examples import Example
from chunker.data.records import read_json
from chunker.errors import InputError

PARAGRAPH_BREAK = "\n\n"


@dataclass
class Origin:
    """The file that is being read, how far, and what has been mended in it."""

    path: Path
    record: int = 0
    realigned: int = 0
    absent: int = 0

    def locate(self, answer: str, stated: int, context: str) -> int | None:
        """The occurrence nearest to the stated offset, which real data sets often get wrong."""
        if stated >= 0 and context.startswith(answer, stated):
            return stated
        starts = (match.start() for match in re.finditer(re.escape(answer), context))
        nearest = min(starts, key=lambda start: abs(start - stated), default=None)
        self.absent += nearest is None
        self.realigned += nearest is not None
        return nearest

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: record {self.record}: {cause}")

    @cached_property
    def domain(self) -> Any:
        """TriviaQA states it after its records."""
        return next(read_json(self.path, "Domain"), None)


class Fields(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def parse(cls, record: object, origin: Origin) -> Self:
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            raise origin.error(explain(error)) from error


class Layout(Fields):
    @classmethod
    def read(cls, records: Iterable[object], origin: Origin) -> Iterator[Example]:
        for layout in cls.parse_all(records, origin):
            yield from layout.examples(origin)

    @classmethod
    def parse_all(cls, records: Iterable[object], origin: Origin) -> Iterator[Self]:
        for origin.record, record in enumerate(records, 1):
            yield cls.parse(record, origin)

    def examples(self, origin: Origin) -> Iterator[Example]:
        raise NotImplementedError


def explain(error: ValidationError) -> str:
    """The first fault, such as "qas.2.question: Field required"."""
    fault = error.errors()[0]
    if fault["type"] == "model_type":
        fault["msg"] = "Input should be an object"
    cause = fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, fault['loc']))}: {cause}" if fault["loc"] else cause


def rows(columns: Any) -> Any:
    """The Hub keeps a list of objects as an object of lists. This turns it back."""
    if not isinstance(columns, Mapping) or not all(isinstance(c, list) for c in columns.values()):
        return columns
    if len({len(column) for column in columns.values()}) > 1:
        raise ValueError(f"the lists {', '.join(columns)} differ in length")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
