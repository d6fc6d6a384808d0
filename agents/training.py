"""Start or resume any recipe, in this process or on Ray."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import torch

from chunker.cluster.resources import Plan, Role, plan_on_ray
from chunker.cluster.session import ray_session
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.encoder.module import SpanEncoder
from chunker.errors import InputError
from chunker.notes.syntax import load_parser
from chunker.progress import watch
from chunker.text.words import UNSPACED
from chunker.torch_runtime import keep_to_usable_cores
from chunker_agents.before_after import Report, publish
from chunker_agents.corpus import Corpus
from chunker_agents.desk import Desk
from chunker_agents.joint_model import Knowledge, head_of
from chunker_agents.joint_recipe import Job, best_model, train_jointly
from chunker_agents.knowledge_building import open_knowledge
from chunker_agents.pointer_start import pointer_checkpoint
from chunker_agents.policy_recipe import PolicyTraining
from chunker_agents.recipes import JointRecipe, PolicyRecipe
from chunker_agents.rollouts import Rollouts
from chunker_agents.run import Run

log = logging.getLogger(__name__)

_WORDNET_EPOCHS, _STEPS_AN_EPOCH = 30, 5
"""For embeddings that a recipe builds itself. A trial of a few steps gets one epoch."""


@dataclass(frozen=True)
class Where:
    """With neither workers nor an address, no Ray is started. A run may resume elsewhere."""

    workers: int | None = None
    ray_address: str | None = None
    storage: str | None = None
    device: str | None = None

    @property
    def uses_ray(self) -> bool:
        return bool(self.workers or self.ray_address)


def train(
    name: str,
    recipe: PolicyRecipe | JointRecipe,
    data: Sequence[Path],
    out: Path,
    where: Where = Where(),
) -> Report:
    """Write a model to `out`, and say how it compares with its start."""
    workers = where.workers or 1
    if isinstance(recipe, JointRecipe) and workers > recipe.batch:
        raise InputError(f"a batch of {recipe.batch} questions cannot occupy {workers} workers")
    run = Run(name, recipe, data, out, where.storage)
    data_seed = recipe.seed if recipe.data_seed is None else recipe.data_seed
    corpus = Corpus.load(data, recipe.held_out_share, data_seed)
    if isinstance(recipe, JointRecipe) and recipe.heads.needs_parses:
        recipe = _with_parser(recipe, corpus)
    keep_to_usable_cores()
    role: Role = "rollout worker" if isinstance(recipe, PolicyRecipe) else "training worker"
    with _placed(role, where) as place, run.claimed():
        if isinstance(recipe, PolicyRecipe):
            rollouts = _rollouts(run.checkpoint, place)
            trained = PolicyTraining(recipe, run, rollouts).train(corpus)
            return publish(run, trained, lambda: rollouts.head, corpus)
        checkpoint = run.checkpoint
        if recipe.pointer:
            checkpoint = pointer_checkpoint(recipe.pointer, checkpoint, recipe.seed)
        job = Job(recipe, checkpoint, run.navigator, run.id, _knowledge(recipe))
        _train_jointly(job, Desk(recipe, corpus, run), place, is_local=not where.ray_address)
        # On Ray the driver does the scoring, and it need not have a GPU.
        here = place if isinstance(place, Hardware) else Hardware.choose(place.device)
        trained = best_model(job, run, here.device)
        return publish(
            run, trained, lambda: head_of(SpanEncoder(run.checkpoint), here.device), corpus
        )


def _with_parser(recipe: JointRecipe, corpus: Corpus) -> JointRecipe:
    """By default, the small one for the questions' language."""
    is_chinese = fmean(bool(UNSPACED.search(e.question)) for e in corpus.train[:100]) > 0.5
    parser = recipe.heads.parser or f"{'zh' if is_chinese else 'en'}_core_web_sm"
    parser = str(Path(parser).resolve()) if Path(parser).is_dir() else parser
    load_parser(parser)
    return recipe.model_copy(update={"heads": replace(recipe.heads, parser=parser)})


def _knowledge(recipe: JointRecipe) -> Knowledge | None:
    if recipe.knowledge is None:
        return None
    epochs = min(-(-recipe.steps // _STEPS_AN_EPOCH), _WORDNET_EPOCHS)
    return [open_knowledge(name, epochs).concepts() for name in recipe.knowledge]


@contextmanager
def _placed(role: Role, where: Where) -> Iterator[Hardware | Plan]:
    """This process's hardware, or else a running Ray and the plan for it."""
    if not where.uses_ray:
        yield Hardware.choose(where.device)
        return
    workers = where.workers or 1
    with ray_session(where.ray_address, workers + 1, where.device):
        yield plan_on_ray(role, workers, where.device)


def _rollouts(checkpoint: Checkpoint, place: Hardware | Plan) -> Rollouts:
    if isinstance(place, Hardware):
        return Rollouts(AnswerHead.load(checkpoint, place).with_read_cache())
    from chunker_agents.ray_rollouts import RayRollouts

    return RayRollouts(checkpoint, place)


def _train_jointly(job: Job, desk: Desk, place: Hardware | Plan, is_local: bool) -> None:
    recipe = job.recipe
    log.info(
        "Training for %d steps, the first %d on fixed strides.", recipe.steps, recipe.warm_up_steps
    )
    if isinstance(place, Hardware):
        with closing(desk), watch("Training", recipe.steps, desk.step):
            train_jointly(job, desk, torch.device(place.device))
        return
    from chunker_agents.ray_joint import on_this_node, train_in_parallel

    with closing(desk := on_this_node(desk)), watch("Training", recipe.steps, desk.step):
        train_in_parallel(job, desk, place, is_local)
