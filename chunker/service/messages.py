"""The bodies of requests and responses."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from chunker.effort import Effort
from chunker.result import Result

TopK = Annotated[int, Field(ge=1, le=100)]


class Asking(BaseModel):
    """Give `question` or `questions`, and `text` or `document`."""

    model_config = ConfigDict(extra="forbid")

    question: str | None = None
    questions: Annotated[list[str], Field(min_length=1)] | None = None
    text: str | None = None
    document: Annotated[str | None, Field(description="A handle from an earlier response.")] = None
    history: Annotated[list[tuple[str, str | None]], Field(max_length=1000)] = []
    effort: Effort = "balanced"
    top_k: TopK = 3

    @model_validator(mode="after")
    def _has_one_of_each(self) -> Self:
        for first, second in (("question", "questions"), ("text", "document")):
            if (getattr(self, first) is None) == (getattr(self, second) is None):
                raise ValueError(f"give either {first} or {second}")
        return self


class Stored(BaseModel):
    document: str
    characters: int
    pages_without_text: tuple[int, ...]
    left_out: tuple[str, ...]


class Answered(Stored):
    results: list[Result]


class Excerpt(BaseModel):
    start: int
    text: str


class HubInputs(BaseModel):
    question: str
    context: str


class HubParameters(BaseModel):
    """Those that concern windows are accepted, and change nothing."""

    top_k: TopK | None = None
    max_answer_len: Annotated[int, Field(ge=1)] | None = None
    handle_impossible_answer: bool | None = None


class HubAsking(BaseModel):
    inputs: HubInputs
    parameters: HubParameters = HubParameters()
