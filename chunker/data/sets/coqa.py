"""CoQA: conversations about a story, with answers in free form and a rationale for each."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.examples import Example, Span
from chunker.data.layout import Fields, Layout, Origin, rows
from chunker.data.metrics import leave_one_out, word_f1, words
from chunker.data.tally import Means, Tally
from chunker.encoder.labels import YES_OR_NO
from chunker.keywords.history import History
from chunker.text.document import Document

UNKNOWN = "unknown"

_DOMAINS = {
    "mctest": "children_stories",
    "gutenberg": "literature",
    "race": "mid-high_school",
    "cnn": "news",
    "wikipedia": "wikipedia",
    "reddit": "reddit",
    "science": "science",
}
_OUT_OF_DOMAIN = ("reddit", "science")
_TRIMMED_RUN = re.compile(r"\w(?:\S*\w)?")
_MAX_ENDS = 40


class Turn(Fields):
    input_text: str
    turn_id: int | None = None


class Reply(Fields):
    input_text: str
    start: int = Field(-1, validation_alias=AliasChoices("span_start", "answer_start"))
    end: int = Field(-1, validation_alias=AliasChoices("span_end", "answer_end"))


class Story(Layout):
    """The Hub's rows have no id, bare questions and one set of answers."""

    id: str | None = None
    source: str = ""
    story: str
    questions: list[Turn | str]
    answers: Annotated[list[Reply], BeforeValidator(rows)]
    additional_answers: dict[str, list[Reply]] = {}

    def examples(self, origin: Origin) -> Iterator[Example]:
        reply_sets = [self.answers, *self.additional_answers.values()]
        if any(len(replies) != len(self.questions) for replies in reply_sets):
            raise origin.error("its questions and its answers differ in number")
        name, sources = self.id or str(origin.record), (Document(self.story),)
        history: History = ()
        for number, given in enumerate(self.questions):
            turn = given if isinstance(given, Turn) else Turn(input_text=given)
            texts, reply = tuple(r[number].input_text for r in reply_sets), self.answers[number]
            said = " ".join(words(reply.input_text))
            yield Example(
                f"{name}#{turn.turn_id or number + 1}",
                turn.input_text.strip(),
                sources,
                answers=() if all(words(text) == [UNKNOWN] for text in texts) else texts,
                offsets=() if said == UNKNOWN else self._span(reply, said not in YES_OR_NO),
                kind=YES_OR_NO.get(said, "span"),
                history=history,
                dialogue=name,
                tags={"source": self.source},
            )
            history += ((turn.input_text, None if said == UNKNOWN else reply.input_text),)

    def _span(self, reply: Reply, narrow: bool) -> tuple[Span, ...]:
        """The part of the rationale that is most like the answer, or else all of it."""
        runs = list(_TRIMMED_RUN.finditer(self.story, max(reply.start, 0), max(reply.end, 0)))
        if not runs:
            return ()
        wanted = words(reply.input_text)
        shared = [run for run in runs if narrow and set(words(run[0])) & set(wanted)][:_MAX_ENDS]
        start, end = max(
            ((a.start(), b.end()) for a, b in combinations_with_replacement(shared, 2)),
            key=lambda span: word_f1(words(self.story[slice(*span)]), wanted),
            default=(runs[0].start(), runs[-1].end()),
        )
        return ((0, start, end),)


class Predicted(Fields):
    id: str
    turn_id: int
    answer: str


class Coqa(Benchmark):
    name = "CoQA"
    no_answer = UNKNOWN
    has_unanswerable = True

    def marks(self, example: Example, prediction: Prediction) -> Marks:
        given, *references = map(words, (prediction.text, *self.references(example)))
        return {
            "em": leave_one_out([given == wanted for wanted in references]),
            "f1": leave_one_out([word_f1(given, wanted) for wanted in references]),
        }

    def groups(self, example: Example) -> Iterable[Hashable]:
        source = example.tags["source"]
        return [_DOMAINS.get(source), "out_domain" if source in _OUT_OF_DOMAIN else "in_domain"]

    def figures(self, tally: Tally, matched: int, predicted: int) -> Figures:
        def rounded(means: Means) -> Figures:
            return {**{m: round(means.percent(m), 1) for m in ("em", "f1")}, "turns": means.count}

        names = [*_DOMAINS.values(), "in_domain", "out_domain"]
        return {**{n: rounded(tally.groups[n]) for n in names}, "overall": rounded(tally.all)}

    def read_predictions(self, path: Path) -> dict[str, Prediction]:
        return {
            f"{turn.id}#{turn.turn_id}": Prediction(turn.answer)
            for turns in self._read(path, list[list[Predicted]])
            for turn in turns
        }

    def format_predictions(self, predictions: Iterable[tuple[Example, Prediction]]) -> str:
        turns = [
            {"id": e.dialogue, "turn_id": int(e.id.rpartition("#")[2]), "answer": given.text}
            for e, given in predictions
        ]
        return json.dumps(turns) + "\n"
