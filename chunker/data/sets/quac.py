"""QuAC: conversations about a section, with long answers and two labels for each turn."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example
from chunker.data.layout import Fields, Layout, Origin, rows
from chunker.data.metrics import bag_overlap, leave_one_out, words
from chunker.data.sets.squad import Reference, locate_all
from chunker.data.tally import Tally
from chunker.keywords.history import History
from chunker.text.document import Document

CANNOT_ANSWER = "CANNOTANSWER"
LABELS = {"yesno": ("y", "n", "x"), "followup": ("y", "n", "m")}
"""In the order by which the Hub numbers them. The last of each says nothing."""

_MIN_HUMAN_F1 = 0.4
"""The official scorer leaves out questions on which people agree less than this."""


class Turn(Fields):
    id: str
    question: str
    answers: list[Reference]
    orig_answer: Reference | None = None
    yesno: str = LABELS["yesno"][-1]
    followup: str = LABELS["followup"][-1]


class Dialogue(Fields):
    id: str
    context: str
    qas: list[Turn]

    def examples(self, origin: Origin) -> Iterator[Example]:
        # The data appends the word so that span models can point to it. It is no part of the text.
        text = self.context.removesuffix(CANNOT_ANSWER).rstrip()
        sources = (Document(text),)
        history: History = ()
        for turn in self.qas:
            spoken = [answer for answer in turn.answers if answer.text != CANNOT_ANSWER]
            answers = spoken if 2 * len(spoken) > len(turn.answers) else []
            yield Example(
                turn.id,
                turn.question.strip(),
                sources,
                tuple(answer.text for answer in answers),
                locate_all(answers, text, origin),
                history=history,
                dialogue=self.id,
                tags={"yesno": turn.yesno, "followup": turn.followup},
            )
            said = turn.orig_answer or next(iter(answers), None)
            history += (
                (turn.question, said.text if said and said.text != CANNOT_ANSWER else None),
            )


class Section(Layout):
    paragraphs: list[Dialogue]

    def examples(self, origin: Origin) -> Iterator[Example]:
        for dialogue in self.paragraphs:
            yield from dialogue.examples(origin)


class HubAnswers(Fields):
    texts: list[str]
    answer_starts: list[int]

    def references(self) -> list[Reference]:
        pairs = zip(self.texts, self.answer_starts, strict=False)
        return [Reference(text=text, answer_start=start) for text, start in pairs]


class HubRow(Layout):
    dialogue_id: str
    context: str
    turn_ids: list[str]
    questions: list[str]
    answers: Annotated[list[HubAnswers], BeforeValidator(rows)]
    orig_answers: HubAnswers
    yesnos: list[str]
    followups: list[str]

    def examples(self, origin: Origin) -> Iterator[Example]:
        def named(label: str, values: list[str]) -> list[str]:
            names = {str(number): name for number, name in enumerate(LABELS[label])}
            return [names.get(value, value) for value in values]

        columns: dict[str, list[Any]] = {
            "id": self.turn_ids,
            "question": self.questions,
            "answers": [answers.references() for answers in self.answers],
            "orig_answer": self.orig_answers.references(),
            "yesno": named("yesno", self.yesnos),
            "followup": named("followup", self.followups),
        }
        if len({len(column) for column in columns.values()}) > 1:
            raise origin.error("its lists do not all have one item a turn")
        dialogue = Dialogue(id=self.dialogue_id, context=self.context, qas=rows(columns))
        return dialogue.examples(origin)


class Predicted(Fields):
    qid: list[str]
    best_span_str: list[str]
    yesno: list[str]
    followup: list[str]

    @model_validator(mode="after")
    def _has_equal_lists(self) -> Self:
        rows(self.model_dump())
        return self


class Quac(Benchmark):
    name = "QuAC"
    no_answer = CANNOT_ANSWER
    has_unanswerable = True

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        text, references = prediction.text, self.references(example)
        scores = [_f1(text, r) if example.answers else float(text == r) for r in references]
        matches = [words(text) == words(reference) for reference in references]
        f1, human = leave_one_out(scores), _human_f1(references)
        marks = {"em": leave_one_out(matches), "f1": f1}
        if human >= _MIN_HUMAN_F1:
            marks |= {"filtered_f1": f1, "heq": f1 >= human}
            marks |= {label: prediction.tags.get(label) == example.tags[label] for label in LABELS}
            marks |= {} if example.answers else {"unanswerable": f1}
        return marks

    def groups(self, example: Example) -> Iterable[Hashable]:
        return [example.dialogue]

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        means, dialogues = tally.all, tally.groups.values()
        figures = {
            "unfiltered_f1": means.percent("f1"),
            "f1": means.percent("filtered_f1"),
            "HEQ": means.percent("heq"),
            "DHEQ": 100 * fmean("heq" not in turns or turns["heq"] == 1 for turns in dialogues),
            "yes/no": means.percent("yesno"),
            "followup": means.percent("followup"),
        }
        if "unanswerable" in means:
            figures["unanswerable_acc"] = means.percent("unanswerable")
        return figures

    def read_predictions(self, path: Path) -> dict[str, Prediction]:
        return {
            turn["qid"]: Prediction(turn["best_span_str"], tags={k: turn[k] for k in LABELS})
            for line in self._read(path, list[Predicted])
            for turn in rows(line.model_dump())
        }

    def format_predictions(self, predictions: Iterable[tuple[Example, Prediction]]) -> str:
        lines = []
        for _, pairs in groupby(predictions, key=lambda pair: pair[0].dialogue):
            examples, turns = zip(*pairs, strict=True)
            line: dict[str, Any] = {
                "qid": [example.id for example in examples],
                "best_span_str": [turn.text for turn in turns],
                **{k: [turn.tags.get(k, LABELS[k][-1]) for turn in turns] for k in LABELS},
            }
            lines.append(json.dumps(line) + "\n")
        return "".join(lines)


def _f1(prediction: str, reference: str) -> float:
    return bag_overlap(words(prediction), words(reference)).f1


def _human_f1(references: Sequence[str]) -> float:
    """How well each person's answer matches the closest of the others."""
    if len(references) == 1:
        return 1.0
    best = [
        max(_f1(own, other) for place, other in enumerate(references) if place != own_place)
        for own_place, own in enumerate(references)
    ]
    return fmean(best)
