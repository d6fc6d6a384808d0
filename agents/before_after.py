"""Score the starting model and the trained one on the same questions, and keep the right one."""

import logging
import shutil
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from chunker.arrays import Floats
from chunker.comparison.bootstrap import interval, resampled_means
from chunker.data.examples import Example
from chunker.data.metrics import f1
from chunker.effort import PRICES
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.head import AnswerHead
from chunker.errors import InputError
from chunker.evaluation import answer_all
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import OWN_ENCODER, SETTINGS, Settings, load_lexicon
from chunker.progress import track
from chunker.reader import Reader
from chunker_agents.corpus import Corpus
from chunker_agents.run import Run

log = logging.getLogger(__name__)

TRAINED = "trained"
"""The subfolder for a trained model that was not shown to be better than its start."""

FEWEST_QUESTIONS = 30
"""With fewer, a bootstrap interval cannot be trusted."""


@dataclass(frozen=True)
class Trained:
    reader: Reader
    write: Callable[[Path, dict[str, Any]], None]
    """Takes a folder, and the record of how the model was made."""
    held_out_questions: int
    """How many this run can afford to score."""
    only_refines: bool
    """It does the same job as its start, in the same way."""


@dataclass(frozen=True)
class Scores:
    """For each question."""

    f1: Floats
    reads: Floats

    @classmethod
    def of(cls, reader: Reader, examples: Sequence[Example], may_decline: bool) -> "Scores":
        """As `evaluate` asks: where every question has an answer, the best candidate is given."""
        rows = []
        for example, result in answer_all(reader.for_data_sets(False), track(examples, "Scoring")):
            answer = result.answer if may_decline else next(iter(result.answers), None)
            rows.append((f1(answer.text if answer else "", example.answers), result.reads))
        return cls(*np.array(rows, float).T)

    def figures(self) -> dict[str, float]:
        return {"f1": round(100 * self.f1.mean(), 1), "reads": round(self.reads.mean(), 2)}

    def is_better_than(self, other: "Scores", clusters: Sequence[Hashable]) -> bool:
        """No lower in F1, and beyond chance in F1 less the price of the reads."""
        gains = self.f1 - other.f1 - PRICES["balanced"] * (self.reads - other.reads)
        if len(gains) < FEWEST_QUESTIONS or self.f1.mean() < other.f1.mean():
            return False
        return interval(resampled_means(gains[None], clusters, seed=0))[0] > 0


@dataclass(frozen=True)
class Report:
    questions: int
    shares_documents: bool
    """The questions were held out, but not their documents."""
    before: dict[str, float] | None
    """None if the start could not be asked them, as an encoder without an answer head cannot."""
    after: dict[str, float]
    kept_start: bool


def publish(
    run: Run, trained: Trained, start_head: Callable[[], AnswerHead], corpus: Corpus
) -> Report:
    examples = corpus.held_out[: trained.held_out_questions]
    may_decline = not all(example.answers for example in (*corpus.train, *examples))
    log.info("Scoring the start and the trained model on %d held-out questions.", len(examples))
    after = Scores.of(trained.reader, examples, may_decline)
    before = _score_start(run.navigator, start_head, examples, may_decline)
    clusters = [example.dialogue or number for number, example in enumerate(examples)]
    keeps_start = bool(
        trained.only_refines and before and not after.is_better_than(before, clusters)
    )
    figures = before.figures() if before else None, after.figures()
    report = Report(len(examples), corpus.shares_documents, *figures, keeps_start)
    record = {**run.record, "comparison": vars(report)}

    def write(folder: Path) -> None:
        if keeps_start:
            _write_start(folder, run, record)
            (folder := folder / TRAINED).mkdir()
        trained.write(folder, record)

    run.publish(write)
    return report


def copy_if_local(checkpoint: Checkpoint, folder: Path) -> None:
    """A model names an encoder from the Hub, and holds any other."""
    if Path(checkpoint.name).expanduser().is_dir():
        (folder / OWN_ENCODER).mkdir()
        for file in checkpoint.files:
            shutil.copyfile(file, folder / OWN_ENCODER / file.name)


def _score_start(
    folder: Path, head: Callable[[], AnswerHead], examples: Sequence[Example], may_decline: bool
) -> Scores | None:
    if not (folder / SETTINGS).exists():
        return None
    navigator = NavigatorModules.load(folder).live(Settings.load(folder), load_lexicon(folder))
    try:
        return Scores.of(Reader(head(), navigator), examples, may_decline)
    except InputError:
        return None


def _write_start(folder: Path, run: Run, record: dict[str, Any]) -> None:
    own = Settings.load(run.navigator)
    settings = replace(own, encoder=run.checkpoint.name, record={**record, "start": own.record})
    NavigatorModules.load(run.navigator).save(folder, settings, load_lexicon(run.navigator))
    copy_if_local(run.checkpoint, folder)
