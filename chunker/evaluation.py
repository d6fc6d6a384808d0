"""Put a data set's questions to a reader, and score the answers as its benchmark does."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from chunker.data.benchmark import Benchmark, Figures, Marks, Prediction
from chunker.data.breakdown import breakdown, classify
from chunker.data.dataset import Dataset
from chunker.data.examples import Example
from chunker.data.metrics import RIGHT_F1, calibration_error
from chunker.data.tally import Means, Tally
from chunker.effort import Effort
from chunker.errors import InputError
from chunker.progress import track
from chunker.reader import Query, Reader
from chunker.result import Answer, Result

log = logging.getLogger(__name__)

_QUESTIONS_AT_ONCE = 16


class Failures:
    """Questions that cannot be asked are counted, so that one does not end a long run."""

    def __init__(self) -> None:
        self._count, self._first = 0, ""

    def add(self, example: Example, error: InputError) -> None:
        self._count += 1
        self._first = self._first or f"question {example.id}: {error}"

    def check(self, asked: int) -> None:
        """If every question has failed, the fault lies with the model or the file."""
        if self._count >= asked:
            raise InputError(self._first)

    def report(self) -> None:
        if self._count:
            log.warning("%d could not be asked, such as %s", self._count, self._first)


def answer_all(
    reader: Reader, examples: Iterable[Example], effort: Effort = "balanced"
) -> Iterator[tuple[Example, Result]]:
    """Each example with its result, in their order. A dialogue's history is the labelled one."""
    failures, remaining, asked = Failures(), iter(examples), 0

    def answer(batch: list[Example]) -> list[Result]:
        try:
            queries = [Query(e.question, e.documents, e.history) for e in batch]
            return reader.answer(queries, top_k=1, effort=effort)
        except InputError as error:
            if len(batch) > 1:
                return [result for example in batch for result in answer([example])]
            failures.add(batch[0], error)
            return [Result(batch[0].question)]

    while batch := list(islice(remaining, _QUESTIONS_AT_ONCE)):
        results = answer(batch)
        failures.check(asked := asked + len(batch))
        yield from zip(batch, results, strict=True)
    failures.report()


def to_prediction(example: Example, result: Result, dataset: Dataset) -> Prediction:
    """Where every question has an answer, the best candidate is given however unlikely it is."""
    answer = result.answer if dataset.has_unanswerable else _best_candidate(result)
    if answer is None:
        return Prediction(dataset.benchmark.no_answer, tags=result.labels)
    facts = tuple(
        fact
        for fact, (document, start, end) in example.sentences.items()
        for part in answer.evidence or (answer,)
        if part.document == document and part.start < end and start < part.end
    )
    return Prediction(answer.text, facts, result.labels)


def predict(
    reader: Reader, dataset: Dataset, effort: Effort = "balanced"
) -> Iterator[tuple[Example, Prediction]]:
    dataset.require_documents()
    for example, result in answer_all(reader, track(dataset, "Answering"), effort):
        yield example, to_prediction(example, result, dataset)


class Scorecard:
    """Gathers a benchmark's official figures and their breakdown, one question at a time."""

    def __init__(self, benchmark: Benchmark, with_documents: bool = True) -> None:
        self._benchmark, self._with_documents = benchmark, with_documents
        self._official, self._facets = Tally(), Tally()
        self.matched = 0

    def add(self, example: Example, prediction: Prediction | None) -> Marks:
        """A question without a prediction scores 0, as in the official scorers."""
        marks = self._benchmark.marks(example, prediction or Prediction(""))
        marks = marks if prediction else dict.fromkeys(marks, 0.0)
        self.matched += prediction is not None
        self._official.add(marks, self._benchmark.groups(example))
        self._facets.add(marks, classify(example, self._with_documents).items())
        return marks

    def figures(self, predicted: int | None = None) -> Figures:
        return self._benchmark.figures(self._official, self.matched, predicted or self.matched)

    def breakdown(self) -> Figures:
        return breakdown(self._facets)


def score_predictions(dataset: Dataset, predictions: Mapping[str, Prediction]) -> Figures:
    """The official figures. The documents are needed only for two parts of the breakdown."""
    dataset.require_answers()
    card = Scorecard(dataset.benchmark, dataset.has_documents)
    for example in track(dataset, "Scoring"):
        card.add(example, predictions.get(example.id))
    if missing := len(dataset) - card.matched:
        cause = f"the predictions have no answer for {missing} of the {len(dataset)} questions"
        if not card.matched:
            raise InputError(cause)
        log.warning("Scored as 0: %s.", cause)
    return {**card.figures(len(predictions)), "breakdown": card.breakdown()}


def score_reader(reader: Reader, dataset: Dataset, effort: Effort = "balanced") -> Figures:
    """The official figures, and what they leave out: abstention, calibration and reading."""
    dataset.require_answers()
    dataset.require_documents()
    card, conduct = Scorecard(dataset.benchmark), Conduct(dataset.benchmark)
    for example, result in answer_all(reader, track(dataset, "Answering"), effort):
        card.add(example, to_prediction(example, result, dataset))
        conduct.add(example, result)
    return {**card.figures(), **conduct.figures(), "breakdown": card.breakdown()}


class Conduct:
    """How a reader behaved: when it declined, how honest its scores were, and how much it read."""

    def __init__(self, benchmark: Benchmark) -> None:
        self._benchmark, self._means = benchmark, Means()
        self._scores, self._right = array("f"), array("b")

    def add(self, example: Example, result: Result) -> None:
        best = _best_candidate(result)
        f1 = self._benchmark.marks(example, Prediction(best.text))["f1"] if best else 0.0
        marks: Marks = {"declined": result.answer is None}
        if result.reads:  # A question that could not be asked was not answered for free.
            marks["reads"] = result.reads
        self._means.add({**marks, "f1": f1} if example.answers else marks)
        self._scores.append(best.score if best else 0.0)
        self._right.append(f1 >= RIGHT_F1)

    def figures(self) -> Figures:
        means = self._means
        return {
            **({"best_candidate_f1": means.percent("f1")} if "f1" in means else {}),
            "no_answer_percent": means.percent("declined"),
            "calibration_error": calibration_error(self._scores, self._right),
            "mean_reads": means.get("reads") or 0.0,
        }


def _best_candidate(result: Result) -> Answer | None:
    return result.answers[0] if result.answers else None
