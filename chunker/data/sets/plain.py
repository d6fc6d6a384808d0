"""A user's own questions, one JSON object a line."""

import os
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from chunker.data.examples import Example, LazyDocument
from chunker.data.layout import Layout, Origin
from chunker.data.metrics import mixed_words
from chunker.data.sets.squad import Squad
from chunker.text.document import Document

_LONGEST_PATH = 1024


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [] if given is None else [given]


Strings = Annotated[list[str], BeforeValidator(_listed)]


class Line(Layout):
    id: str | None = None
    question: str
    document: Strings = Field([], validation_alias=AliasChoices("document", "context", "text"))
    path: Strings = Field([], validation_alias=AliasChoices("path", "file"))
    answers: Strings = Field([], validation_alias=AliasChoices("answers", "answer"))
    history: tuple[tuple[str, str | None], ...] = ()

    @classmethod
    def read(cls, records: Iterable[object], origin: Origin) -> Iterator[Example]:
        seen: set[str] = set()
        for example in super().read(records, origin):
            if example.id in seen:
                raise origin.error(f"an earlier record also has the id {example.id}")
            seen.add(example.id)
            yield example

    def examples(self, origin: Origin) -> Iterator[Example]:
        folder = origin.path.absolute().parent
        if not self.document and not self.path:
            raise origin.error("it needs a `document` (the text) or a `path` (a file)")
        for text in self.document:
            if len(text) < _LONGEST_PATH and os.path.isfile(folder / text):  # noqa: PTH113
                raise origin.error(f"`document` holds the text itself: give {text} as `path`")
        yield Example(
            self.id or str(origin.record),
            self.question.strip(),
            (*map(Document, self.document), *(LazyDocument(folder / name) for name in self.path)),
            tuple(answer for answer in self.answers if answer.strip()),
            is_labelled="answers" in self.model_fields_set,
            history=self.history,
        )


class AnyLanguage(Squad):
    """SQuAD's scores, in a file that may mix Chinese with other languages."""

    _words = staticmethod(mixed_words)
