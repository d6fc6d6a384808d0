"""The joint recipes' loop: steps, evaluations and checkpoints."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from chunker.data.examples import Example
from chunker.encoder.checkpoint import Checkpoint
from chunker.reader import Reader
from chunker_agents import snapshot
from chunker_agents.before_after import Trained
from chunker_agents.desk import Desk
from chunker_agents.held_out import Outcomes
from chunker_agents.joint_model import JointModel, Knowledge, head_of
from chunker_agents.joint_step import Learner, place
from chunker_agents.recipes import JointRecipe
from chunker_agents.run import BEST, LATEST, Run
from chunker_agents.value_training import calibrate
from chunker_envs.tasks import make_tasks

_MOST_COMPARED = 300
"""The driver scores these alone, perhaps on a CPU."""


@dataclass(frozen=True)
class Job:
    recipe: JointRecipe
    checkpoint: Checkpoint
    navigator: Path
    """The folder of the one to start from."""
    identity: str
    knowledge: Knowledge | None = None

    def model(self) -> JointModel:
        return JointModel(
            self.recipe, self.checkpoint, self.navigator, self.identity, self.knowledge
        )


def train_jointly(job: Job, desk: Desk, device: torch.device) -> None:
    """Every worker runs this. The first also evaluates, and writes the checkpoints."""
    recipe, (rank, _) = job.recipe, place()
    learner, is_first = _learner(job, desk.load(LATEST), device), rank == 0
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


def _learner(job: Job, stored: bytes | None, device: torch.device) -> Learner:
    model = job.model()
    if not stored:
        return Learner(job.recipe, model, device)
    state = snapshot.from_bytes(stored)
    for name, weight in model.encoder.named_parameters(prefix="encoder"):
        weight.requires_grad_(name in state["weights"])  # What it began by freezing stays frozen.
    (learner := Learner(job.recipe, model, device)).load_state_dict(state)
    return learner


def best_model(job: Job, run: Run, device: str) -> Trained:
    stored = run.shelf.get(BEST)
    assert stored is not None
    best, model = snapshot.from_bytes(stored), job.model()
    model.load_state_dict(best["weights"], strict=False)
    settings = replace(model.settings, abstain_below=best["abstain_below"])
    navigator = model.navigator.live(settings, model.lexicon)

    def write(folder: Path, record: dict[str, Any]) -> None:
        model.cpu().save(folder, replace(settings, record={**record, "held_out": best["figures"]}))

    return Trained(
        Reader(head_of(model.encoder, device, model.inputs), navigator),
        write,
        min(job.recipe.scored_questions, _MOST_COMPARED),
        only_refines=model.keeps_its_job and job.checkpoint == run.checkpoint,
    )


def _evaluate(learner: Learner, examples: list[Example]) -> snapshot.State:
    """The model as it would be published now: calibrated, and with its threshold."""
    navigator = copy.deepcopy(learner.model.navigator).cpu()
    loop = learner.model.loop(learner.head, navigator)
    tasks = make_tasks(examples, loop)
    calibrate(navigator.value, Outcomes(tasks, loop).memories)
    outcomes = Outcomes(tasks, loop)
    threshold = outcomes.best_threshold()
    return {
        "weights": learner.weights() | {"navigator.value.calibration": navigator.value.calibration},
        "abstain_below": threshold,
        "figures": {"step": learner.steps, **outcomes.figures(threshold)},
    }
