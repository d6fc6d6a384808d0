"""Run every entrant on every question, and sum up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chunker.comparison.bootstrap import interval, resampled_means
from chunker.comparison.entrants import Entrant
from chunker.comparison.trials import Referee, Trial
from chunker.data.benchmark import Figures, Prediction
from chunker.data.dataset import Dataset
from chunker.data.examples import Example, sample
from chunker.data.tally import Means
from chunker.errors import InputError, UnaskableError
from chunker.evaluation import Failures, Scorecard
from chunker.progress import track
from chunker.reading.actions import STOP

SAMPLES = 8
_QUESTIONS_BEFORE_GIVING_UP = 16


@dataclass(frozen=True)
class Comparison:
    summaries: list[Figures]
    """One for each entrant. Gaps are to the first."""
    questions: list[dict[str, Any]]
    """A row for each entrant on each question."""
    samples: list[tuple[Example, list[Trial]]]
    """A few questions, with each entrant's trial."""


@dataclass
class _Record:
    entrant: Entrant
    card: Scorecard
    means: Means = field(default_factory=Means)
    actions: Counter[str] = field(default_factory=Counter)
    rows: list[dict[str, Any]] = field(default_factory=list)

    def add(self, example: Example, trial: Trial) -> None:
        """A question that could not be asked is a miss, and says nothing of a policy's cost."""
        marks = self.card.add(example, trial.prediction)
        actions = {step.read: step.action for step in trial.trail}
        figures = {
            "f1": 100.0 * marks["f1"],
            "em": 100.0 * marks["em"],
            "hit_rate": None if trial.hit is None else 100.0 * trial.hit,
            "off_centre": trial.off_centre,
        }
        costs = {"reads": len(actions), "tokens": trial.tokens, "seconds": trial.seconds}
        figures |= costs if trial.trail else dict.fromkeys(costs)
        self.means.add({name: figure for name, figure in figures.items() if figure is not None})
        self.actions.update([*actions.values(), *[STOP] * trial.stopped])
        names = {"policy": self.entrant.label, "id": example.id, "answer": trial.prediction.text}
        self.rows.append(names | figures)


def compare(
    entrants: Sequence[Entrant], dataset: Dataset, referee: Referee, seed: int = 0
) -> Comparison:
    dataset.require_answers()
    dataset.require_documents()
    records = [_Record(entrant, Scorecard(dataset.benchmark)) for entrant in entrants]
    shown, samples = set(sample(range(len(dataset)), SAMPLES, seed)), []
    failures, clusters = Failures(), []
    for number, example in enumerate(track(dataset, "Comparing")):
        try:
            trials = [_trial(referee, entrant, example) for entrant in entrants]
        except UnaskableError as error:
            failures.add(example, error)
            hit = False if example.spans else None
            trials = [Trial(Prediction(dataset.benchmark.no_answer), hit=hit)] * len(entrants)
        if number + 1 == min(_QUESTIONS_BEFORE_GIVING_UP, len(dataset)):
            failures.check(number + 1)
        for record, trial in zip(records, trials, strict=True):
            record.add(example, trial)
        clusters.append(example.dialogue or number)
        if number in shown:
            samples.append((example, trials))
    failures.report()

    summaries = list(map(_summary, records))
    if summaries[0]["reads"] is None:
        raise InputError(f"{dataset.path} has no question that can be asked")
    for name in ("f1", "em"):
        scores = np.array([[row[name] for row in record.rows] for record in records])
        draws = resampled_means(scores, clusters, seed)
        for summary, own in zip(summaries, draws.T, strict=True):
            summary[f"{name}_interval"] = interval(own)
            summary[f"{name}_gap"] = summary[name] - summaries[0][name]
            summary[f"{name}_gap_interval"] = interval(own - draws[:, 0])
    return Comparison(summaries, [row for record in records for row in record.rows], samples)


def _trial(referee: Referee, entrant: Entrant, example: Example) -> Trial:
    try:
        return referee.trial(entrant, example)
    except UnaskableError:
        raise
    except InputError as error:
        raise InputError(f"{entrant.label}: {error}") from error


def _summary(record: _Record) -> Figures:
    entrant, means = record.entrant, record.means
    figures = ("f1", "em", "hit_rate", "off_centre", "reads", "tokens", "seconds")
    return {
        "policy": entrant.label,
        "name": entrant.name,
        "setting": entrant.setting,
        "window": entrant.navigator.settings.window,
        **{name: means.get(name) for name in figures},
        "actions": dict(record.actions),
        "official": record.card.figures(),
        "breakdown": record.card.breakdown(),
    }
