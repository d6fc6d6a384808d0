"""TriviaQA: several pages a question, kept in files of their own, and answers by alias."""

import string
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_pascal

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example, LazyDocument
from chunker.data.layout import Fields, Layout, Origin, rows
from chunker.data.metrics import bag_overlap, words
from chunker.data.tally import Tally
from chunker.errors import InputError
from chunker.text.document import Document

_PUNCTUATION_AS_SPACE = dict.fromkeys(map(ord, string.punctuation + "\u2018\u2019\u00b4"), " ")
_EITHER_CASE = ConfigDict(alias_generator=to_pascal, validate_by_name=True)
"""The download has `QuestionId` where the Hub has `question_id`."""


class Aliases(Fields):
    model_config = _EITHER_CASE

    value: str = ""
    normalized_aliases: list[str]
    human_answers: list[str] = []


class Page(Fields):
    model_config = _EITHER_CASE

    filename: str | None = None
    """A search result that could not be fetched has none."""
    doc_part_of_verified_eval: bool = True


class Trivia(Layout):
    model_config = _EITHER_CASE

    question_id: str
    question: str
    answer: Aliases | None = None

    def _example(self, key: str, sources: tuple[Document | LazyDocument, ...]) -> Example:
        given = self.answer
        aliases = [*given.normalized_aliases, *given.human_answers] if given else []
        # The value as written comes first, if it is one of the aliases that are scored.
        if given and _words(given.value) in map(_words, aliases):
            aliases.insert(0, given.value)
        return Example(key, self.question.strip(), sources, tuple(aliases), None, bool(aliases))


class Entry(Trivia):
    """A Wikipedia question is asked of all its pages, and a web one of each page separately."""

    entity_pages: list[Page] = []
    search_results: list[Page] = []
    question_part_of_verified_eval: bool = True

    def examples(self, origin: Origin) -> Iterator[Example]:
        if not self.question_part_of_verified_eval:
            return
        pages = [
            (page, _evidence(origin, folder, page.filename))
            for folder, listed in (("wikipedia", self.entity_pages), ("web", self.search_results))
            for page in listed
            if page.filename
        ]
        if origin.domain in ("Wikipedia", None):
            yield self._example(self.question_id, tuple(source for _, source in pages))
            return
        by_name = {p.filename: source for p, source in pages if p.doc_part_of_verified_eval}
        for name, source in by_name.items():
            yield self._example(f"{self.question_id}--{name}", (source,))


class WikipediaText(Fields):
    text: str = Field(validation_alias="wiki_context")


class WebText(Fields):
    text: str = Field(validation_alias="search_context")


class HubRow(Trivia):
    """It holds its pages' text and does not say its domain, so all its pages are asked as one."""

    entity_pages: Annotated[list[WikipediaText], BeforeValidator(rows)] = []
    search_results: Annotated[list[WebText], BeforeValidator(rows)] = []

    def examples(self, origin: Origin) -> Iterator[Example]:
        pages: list[WikipediaText | WebText] = [*self.entity_pages, *self.search_results]
        yield self._example(self.question_id, tuple(Document(page.text) for page in pages))


def _evidence(origin: Origin, folder: str, name: str) -> LazyDocument:
    if (relative := Path(name)).is_absolute() or ".." in relative.parts:
        raise origin.error(f"the page {name} lies outside the evidence folder")
    return LazyDocument(_evidence_folder(origin.path.absolute()) / folder / name, _load_page)


@lru_cache(maxsize=1)
def _evidence_folder(questions: Path) -> Path:
    beside = questions.with_name("evidence")
    return beside if beside.is_dir() else questions.parent.parent / "evidence"


def _load_page(file: Path) -> Document:
    """Pages are scraped, so some are empty or hold stray bytes. That must not end a run."""
    try:
        return Document(file.read_text("utf-8-sig", errors="replace"), file)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error


def _words(text: str) -> list[str]:
    return words(text.translate(_PUNCTUATION_AS_SPACE))


class TriviaQa(Benchmark):
    name = "TriviaQA"

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        given, *aliases = map(_words, (prediction.text, *example.answers))
        return {"em": given in aliases, "f1": max(bag_overlap(given, a).f1 for a in aliases)}

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        means = tally.all
        return {
            "exact_match": means.percent("em"),
            "f1": means.percent("f1"),
            "common": matched,
            "denominator": means.count,
            "pred_len": predicted,
            "gold_len": means.count,
        }
