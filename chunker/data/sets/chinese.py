"""CMRC 2018 and DuReader-robust, which score the longest run of shared characters."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example
from chunker.data.layout import Fields, Layout, Origin
from chunker.data.metrics import run_overlap
from chunker.data.sets import squad
from chunker.data.tally import Tally
from chunker.text.document import Document

_MARKS = ":_`\uff0c。\uff1a\uff1f\uff01“”\uff1b\u2019《》·、「」\uff08\uff09\uff0d\uff5e『』"


class Passages(squad.Article):
    """DuReader-robust has all its unrelated passages in one article, so they are not joined."""

    def examples(self, origin: Origin) -> Iterator[Example]:
        for paragraph in self.paragraphs:
            yield from _none_unanswerable(squad.Article(paragraphs=[paragraph]).examples(origin))


class HubRow(squad.HubRow):
    @classmethod
    def read(cls, records: Iterable[object], origin: Origin) -> Iterator[Example]:
        def untitled(row: object) -> object:
            return row | {"title": None} if isinstance(row, dict) else row

        return _none_unanswerable(super().read(map(untitled, records), origin))


class Query(Fields):
    query_id: str
    query_text: str
    answers: list[str] = []


class CmrcContext(Layout):
    """CMRC 2018's first layout, which has no offsets."""

    context_text: str
    qas: list[Query]

    def examples(self, origin: Origin) -> Iterator[Example]:
        sources = (Document(self.context_text),)
        return _none_unanswerable(
            Example(q.query_id, q.query_text, sources, tuple(q.answers)) for q in self.qas
        )


def _none_unanswerable(examples: Iterable[Example]) -> Iterator[Example]:
    """In these sets a question lacks an answer only because it is from a test file."""
    return (replace(example, is_labelled=bool(example.answers)) for example in examples)


class DuReader(Benchmark):
    name = "DuReader-robust"
    _ignored = str.maketrans("", "", _MARKS + "(),|")
    _character = re.compile(
        "([=\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002ceaf\U0002f800-\U0002fa1f])"
    )

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        given, *references = map(self._normal, (prediction.text, *example.answers))
        best = max(run_overlap(self._units(given), self._units(text)).f1 for text in references)
        return {"em": given in references, "f1": best}

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        means = tally.all
        scores = {"F1": means.percent("f1"), "EM": means.percent("em")}
        return {**scores, "TOTAL": means.count, "SKIP": means.count - matched}

    def _normal(self, text: str) -> str:
        return text.lower().translate(self._ignored)

    def _units(self, text: str) -> list[str]:
        """Each Chinese character, and each stretch between them."""
        return [unit for unit in self._character.split(text) if unit]


class Cmrc(DuReader):
    name = "CMRC 2018"
    _ignored = str.maketrans("", "", _MARKS + "-*^/\\~+=")
    _character = re.compile("([\u4e00-\u9fa5])")

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        figures = super().figures(tally, matched, predicted)
        return {"AVERAGE": (figures["F1"] + figures["EM"]) / 2, **figures}

    def _normal(self, text: str) -> str:
        return super()._normal(text.strip())

    def _units(self, text: str) -> list[str]:
        from nltk import word_tokenize

        # The official scorer first splits a stretch into sentences, which needs a download.
        return [
            word
            for unit in super()._units(text)
            for word in ([unit] if unit.isalnum() else word_tokenize(unit, preserve_line=True))
        ]
