"""SQuAD 1.1 and 2.0, and its layout. An article's paragraphs are joined into one document."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Annotated

from pydantic import BeforeValidator

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example, Span
from chunker.data.layout import PARAGRAPH_BREAK, Fields, Layout, Origin, rows
from chunker.data.metrics import word_f1, words
from chunker.data.tally import Tally
from chunker.text.document import Document


class Reference(Fields):
    text: str
    answer_start: int = -1


class Entry(Fields):
    id: str
    question: str
    answers: Annotated[list[Reference] | None, BeforeValidator(rows)] = None


class Paragraph(Fields):
    context: str
    qas: list[Entry]


class Article(Layout):
    paragraphs: list[Paragraph]

    def examples(self, origin: Origin) -> Iterator[Example]:
        document = Document(PARAGRAPH_BREAK.join(p.context for p in self.paragraphs))
        offset = 0
        for paragraph in self.paragraphs:
            for entry in paragraph.qas:
                answers = [answer for answer in entry.answers or () if answer.text.strip()]
                yield Example(
                    entry.id,
                    entry.question.strip(),
                    (document,),
                    tuple(answer.text for answer in answers),
                    locate_all(answers, paragraph.context, origin, offset),
                    is_labelled=entry.answers is not None,
                )
            offset += len(paragraph.context) + len(PARAGRAPH_BREAK)


class HubRow(Layout, Entry):
    """One question. The rows of one title are put back together into their article."""

    context: str
    title: str | None = None

    @classmethod
    def read(cls, records: Iterable[object], origin: Origin) -> Iterator[Example]:
        articles: dict[str, dict[str, list[Entry]]] = {}
        for row in cls.parse_all(records, origin):
            entry = Entry(id=row.id, question=row.question, answers=row.answers)
            article = articles.setdefault(row.title or row.context, {})
            article.setdefault(row.context, []).append(entry)
        for article in articles.values():
            paragraphs = [Paragraph(context=text, qas=qas) for text, qas in article.items()]
            yield from Article(paragraphs=paragraphs).examples(origin)


def locate_all(
    answers: Iterable[Reference], context: str, origin: Origin, offset: int = 0
) -> tuple[Span, ...]:
    """The spans of those that occur in `context`, which starts at `offset` of its document."""
    return tuple(
        (0, offset + start, offset + start + len(answer.text))
        for answer in answers
        if (start := origin.locate(answer.text, answer.answer_start, context)) is not None
    )


class Squad(Benchmark):
    name = "SQuAD"
    has_unanswerable = None
    _words = staticmethod(words)

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        predicted = self._words(prediction.text)
        references = [wanted for wanted in map(self._words, example.answers) if wanted] or [[]]
        best = max(word_f1(predicted, wanted) for wanted in references)
        return {"em": predicted in references, "f1": best}

    def groups(self, example: Example) -> Iterable[Hashable]:
        return ["HasAns_" if example.answers else "NoAns_"]

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        figures: Figures = {}
        for prefix in ("", "HasAns_", "NoAns_"):
            if means := tally.groups.get(prefix) if prefix else tally.all:
                figures[f"{prefix}exact"] = means.percent("em")
                figures[f"{prefix}f1"] = means.percent("f1")
                figures[f"{prefix}total"] = means.count
        return figures
