"""Score a reader on labelled questions."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from chunker.data.examples import Example, check_questions
from chunker.data.metrics import RIGHT_F1, calibration_error, exact_match, f1
from chunker.effort import Effort
from chunker.progress import progress_bar
from chunker.reader import Reader
from chunker.result import Result
from chunker.text.document import Document

_QUESTIONS_AT_ONCE = 16


def answer_all(reader: Reader, examples: Sequence[Example], effort: Effort) -> list[Result]:
    """One result an example, in their order."""
    check_questions(examples, reader.loop.head.tokenizer)
    by_documents: defaultdict[tuple[Document, ...], list[Example]] = defaultdict(list)
    for example in examples:
        by_documents[example.documents].append(example)
    results: dict[Example, Result] = {}
    with progress_bar("Answering", len(examples)) as advance:
        for documents, group in by_documents.items():
            for first in range(0, len(group), _QUESTIONS_AT_ONCE):
                batch = group[first : first + _QUESTIONS_AT_ONCE]
                questions = [example.question for example in batch]
                answered = reader.ask_many(questions, documents, top_k=1, effort=effort)
                results.update(zip(batch, answered, strict=True))
                advance(len(batch))
    return [results[example] for example in examples]


def squad_scores(examples: Sequence[Example], predictions: Sequence[str]) -> dict[str, float]:
    """The figures of the official SQuAD 2.0 scorer, under its names. "" predicts no answer."""
    pairs = [(text, e.answers) for text, e in zip(predictions, examples, strict=True)]
    groups = {
        "": pairs,
        "HasAns_": [pair for pair in pairs if pair[1]],
        "NoAns_": [pair for pair in pairs if not pair[1]],
    }
    scores: dict[str, float] = {}
    for prefix, group in groups.items():
        if group:
            scores[f"{prefix}exact"] = 100 * fmean(exact_match(*pair) for pair in group)
            scores[f"{prefix}f1"] = 100 * fmean(f1(*pair) for pair in group)
            scores[f"{prefix}total"] = len(group)
    return scores


def score_results(examples: Sequence[Example], results: Sequence[Result]) -> dict[str, float]:
    """`squad_scores`, and what they leave out: abstention, calibration and reading."""
    scores = squad_scores(examples, [r.answer.text if r.answer else "" for r in results])
    overlaps = [best_candidate_f1(e, r) for e, r in zip(examples, results, strict=True)]
    if answerable := [o for o, example in zip(overlaps, examples, strict=True) if example.answers]:
        scores["best_candidate_f1"] = 100 * fmean(answerable)
    confidences = [result.answers[0].score if result.answers else 0.0 for result in results]
    return scores | {
        "no_answer_percent": 100 * fmean(result.answer is None for result in results),
        "calibration_error": calibration_error(confidences, [o >= RIGHT_F1 for o in overlaps]),
        "mean_reads": fmean(len(result.trail) for result in results),
    }


def best_candidate_f1(example: Example, result: Result) -> float:
    """The F1 of the best candidate, whether or not the reader stood by it."""
    return f1(result.answers[0].text, example.answers) if result.answers else 0.0
