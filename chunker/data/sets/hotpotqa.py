"""HotpotQA, and CAIL2020, which has its layout in Chinese. Both also ask for the evidence."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AliasChoices, BeforeValidator, Field

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example, Fact, Span, occurrences
from chunker.data.layout import PARAGRAPH_BREAK, Fields, Layout, Origin, rows
from chunker.data.metrics import Overlap, bag_overlap, words
from chunker.data.tally import Tally
from chunker.encoder.labels import YES_OR_NO
from chunker.text.document import Document


def _pairs(first: str, second: str) -> BeforeValidator:
    """The Hub has two named columns where the download has a list of pairs."""

    def convert(given: Any) -> Any:
        if isinstance(given, dict) and given.keys() == {first, second}:
            return [(row[first], row[second]) for row in rows(given)]
        return given

    return BeforeValidator(convert)


class Entry(Layout):
    """Its paragraphs become one document, each under its title."""

    no_answer: ClassVar[str] = "noanswer"

    id: str = Field(validation_alias=AliasChoices("_id", "id"))
    question: str
    context: Annotated[list[tuple[str, list[str]]], _pairs("title", "sentences")]
    answer: str | None = None
    supporting_facts: Annotated[list[Fact] | None, _pairs("title", "sent_id")] = None

    def examples(self, origin: Origin) -> Iterator[Example]:
        text, sentences = self._join()
        facts = frozenset(self.supporting_facts or ())
        evidence = sorted(sentences[fact] for fact in facts if fact in sentences)
        kind = YES_OR_NO.get(self.answer or "", "span")
        answers = (self.answer,) if self.answer and self.answer != self.no_answer else ()
        found = occurrences(answers, [text]) if kind == "span" else tuple(evidence)
        supported = tuple(s for s in found if any(a <= s[1] < b for _, a, b in evidence))
        yield Example(
            self.id,
            self.question.strip(),
            (Document(text),),
            answers,
            supported or found,
            is_labelled=self.answer is not None,
            kind=kind,
            sentences=sentences,
            facts=facts,
        )

    def _join(self) -> tuple[str, dict[Fact, Span]]:
        text, spans = "", {}
        for title, sentences in self.context:
            # CAIL2020 has no titles, and repeats the first clause in their place.
            if title not in sentences[:1]:
                text += title + PARAGRAPH_BREAK
            for number, sentence in enumerate(sentences):
                spans[title, number] = (0, len(text), len(text) + len(sentence))
                text += sentence
            text += PARAGRAPH_BREAK
        return text, spans


class CailEntry(Entry):
    no_answer = "unknown"


class Predicted(Fields):
    answer: dict[str, str]
    sp: dict[str, tuple[Fact, ...]] = {}


class Hotpot(Benchmark):
    name = "HotpotQA"
    no_answer = Entry.no_answer

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        given, wanted = (" ".join(words(t)) for t in (prediction.text, *self.references(example)))
        is_wrong_kind = given != wanted and {given, wanted} & {*YES_OR_NO, self.no_answer}
        answer = Overlap() if is_wrong_kind else bag_overlap(*map(self._units, (given, wanted)))
        facts = frozenset(prediction.facts)
        evidence = self._evidence(facts, example.facts)
        joint = Overlap(answer.precision * evidence.precision, answer.recall * evidence.recall)
        parts = {
            "": (given == wanted, answer),
            "sp_": (facts == example.facts, evidence),
            "joint_": (given == wanted and facts == example.facts, joint),
        }
        marks: Marks = {}
        for prefix, (exact, overlap) in parts.items():
            scores = {"em": exact, "f1": overlap.f1, "prec": overlap[0], "recall": overlap[1]}
            marks |= {prefix + name: score for name, score in scores.items()}
        return marks

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        scores = ("em", "f1", "prec", "recall")
        return {p + s: tally.all[p + s] for p in ("", "sp_", "joint_") for s in scores}

    def read_predictions(self, path: Path) -> dict[str, Prediction]:
        return {
            key: Prediction(text, predicted.sp.get(key, ()))
            for predicted in self._read(path, list[Predicted])
            for key, text in predicted.answer.items()
        }

    def format_predictions(self, predictions: Iterable[tuple[Example, Prediction]]) -> str:
        by_id = {example.id: given for example, given in predictions}
        answers = {key: given.text for key, given in by_id.items()}
        facts = {key: given.facts for key, given in by_id.items()}
        return json.dumps({"answer": answers, "sp": facts}) + "\n"

    def _units(self, normal: str) -> Sequence[str]:
        return normal.split()

    def _evidence(self, given: frozenset[Fact], wanted: frozenset[Fact]) -> Overlap:
        return Overlap.of(len(given & wanted), len(given), len(wanted))


class Cail(Hotpot):
    """It counts characters, and an unanswerable question rightly has no evidence."""

    name = "CAIL2020"
    no_answer = CailEntry.no_answer
    has_unanswerable = True

    def _units(self, normal: str) -> Sequence[str]:
        return normal

    def _evidence(self, given: frozenset[Fact], wanted: frozenset[Fact]) -> Overlap:
        return Overlap(1, 1) if given == wanted else super()._evidence(given, wanted)
