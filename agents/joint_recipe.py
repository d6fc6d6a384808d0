"""The joint recipes' loop: steps, evaluations and checkpoints."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from agents import snapshot
from agents.corpus import Corpus
from agents.curves import Curves
from agents.held_out import Outcomes
from agents.joint_model import JointModel
from agents.joint_step import Learner, place
from agents.recipes import JointRecipe
from agents.run import BEST, LATEST, Run
from agents.value_training import calibrate
from chunker.data.examples import Example, sample
from chunker.encoder.checkpoint import Checkpoint
from envs.tasks import make_tasks

_STEPS_FOR_FULL_EVALUATION = 40


class Desk:
    """All of a run that stays with the driver: the data, the checkpoints and the curves.

    Workers reach it through Ray, and so need no shared file system.
    """

    def __init__(self, recipe: JointRecipe, corpus: Corpus, run: Run) -> None:
        self._recipe, self._corpus, self._run = recipe, corpus, run
        self._epochs: dict[int, list[Example]] = {}
        self._curves: Curves | None = None
        self._step = 0

    def batch(self, step: int) -> list[Example]:
        train, size = self._corpus.train, self._recipe.batch
        places = [divmod(number, len(train)) for number in range(step * size, (step + 1) * size)]
        self._epochs = {
            epoch: self._epochs.get(epoch) or sample(train, None, self._recipe.seed + epoch)
            for epoch in {epoch for epoch, _ in places}
        }
        return [self._epochs[epoch][number].loaded() for epoch, number in places]

    def held_out(self) -> list[Example]:
        share = min(self._recipe.steps / _STEPS_FOR_FULL_EVALUATION, 1)
        count = max(round(self._recipe.held_out_questions * share), 4)
        return [example.loaded() for example in self._corpus.held_out[:count]]

    def load(self, name: str) -> bytes | None:
        return self._run.shelf.get(name)

    def save(self, name: str, content: bytes) -> None:
        self._run.shelf.put(name, content)

    def begin(self, step: int) -> None:
        self.close()
        self._curves, self._step = Curves(self._run.out, step), step

    def report(self, step: int, group: str, figures: dict[str, float]) -> None:
        assert self._curves is not None
        self._curves.add(step, group, figures)
        self._step = step

    def step(self) -> int:
        return self._step

    def close(self) -> None:
        if self._curves:
            self._curves.close()
            self._curves = None


@dataclass(frozen=True)
class Job:
    recipe: JointRecipe
    checkpoint: Checkpoint
    navigator: Path
    """The folder of the one to start from."""
    identity: str

    def model(self) -> JointModel:
        return JointModel(self.recipe, self.checkpoint, self.navigator, self.identity)


def train_jointly(job: Job, desk: Desk, device: torch.device) -> None:
    """Every worker runs this. The first also evaluates, and writes the checkpoints."""
    recipe, learner, is_first = (
        job.recipe,
        Learner(job.recipe, job.model(), device),
        place()[0] == 0,
    )
    if stored := desk.load(LATEST):
        learner.load_state_dict(snapshot.from_bytes(stored))
    if is_first:
        desk.begin(learner.steps)
        best = desk.load(BEST)
        best_f1 = snapshot.from_bytes(best)["figures"]["f1"] if best else -1.0
    after_warm_up = recipe.steps - recipe.warm_up_steps
    evaluated = {
        recipe.steps - after_warm_up * n // recipe.evaluations for n in range(recipe.evaluations)
    }

    while learner.steps < recipe.steps:
        losses = learner.step(desk.batch(learner.steps))
        step = learner.steps
        is_saved = step in (*evaluated, recipe.warm_up_steps) or step % recipe.checkpoint_steps == 0
        if is_saved:
            learner.refresh()
        if not is_first:
            continue
        desk.report(step, "loss", losses)
        if step in evaluated:
            candidate = _evaluate(learner, desk.held_out())
            desk.report(step, "held_out", candidate["figures"])
            if candidate["figures"]["f1"] >= best_f1:
                best_f1 = candidate["figures"]["f1"]
                desk.save(BEST, snapshot.to_bytes(candidate))
        if is_saved:
            desk.save(LATEST, snapshot.to_bytes(learner.state_dict()))


def publish_best(job: Job, run: Run) -> dict[str, float]:
    stored = run.shelf.get(BEST)
    assert stored is not None
    best, model = snapshot.from_bytes(stored), job.model()
    model.load_state_dict(best["weights"], strict=False)
    figures: dict[str, float] = best["figures"]
    record = {**run.record, "held_out": figures}
    settings = replace(model.settings, abstain_below=best["abstain_below"], record=record)
    run.publish(lambda folder: model.save(folder, settings))
    return figures


def _evaluate(learner: Learner, examples: list[Example]) -> snapshot.State:
    """The model as it would be published now: calibrated, and with its threshold."""
    navigator = copy.deepcopy(learner.model.navigator).cpu()
    loop = learner.model.loop(learner.head, navigator)
    tasks = make_tasks(examples, loop)
    Outcomes(tasks, loop)  # Calibration needs the reads that this leaves in the tasks.
    calibrate(navigator.value, tasks)
    outcomes = Outcomes(tasks, loop)
    threshold = outcomes.best_threshold()
    return {
        "weights": learner.weights() | {"navigator.value.calibration": navigator.value.calibration},
        "abstain_below": threshold,
        "figures": {"step": learner.steps, **outcomes.figures(threshold)},
    }
