"""The `policy` recipe: train a whole navigator on a frozen encoder."""

import logging
import random
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np
import torch

from agents.corpus import Corpus
from agents.keyword_training import train_keywords
from agents.ppo import train_ppo
from agents.reinforce import train_reinforce
from agents.scouting import scout
from agents.value_training import abstention_threshold, calibrate, train_value
from agents.variations import short_misses, vary
from chunker.data.examples import Example, check_questions
from chunker.effort import PRICES
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.hardware import Hardware
from chunker.encoder.head import AnswerHead
from chunker.encoder.module import SpanEncoder
from chunker.errors import InputError
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.regions import GRID
from chunker.navigator.keyword_scorer import KeywordScorer
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import OWN_ENCODER, Settings
from chunker.progress import track
from chunker.reader import find_model
from chunker.reading.actions import LEARNABLE
from chunker.reading.episode import Episode
from chunker.reading.loop import ReadingLoop
from chunker.reading.policies import Learned
from chunker.storage import atomic_folder
from chunker.text.index import IndexCache
from envs.chunking import SkimChunkingEnv, StrideChunkingEnv
from envs.tasks import Task, TaskSet
from envs.vector import ChunkingVectorEnv

log = logging.getLogger(__name__)

FULL_STEPS = 300_000
_PARALLEL_EPISODES = 64


@dataclass(frozen=True)
class PolicyRecipe:
    model: str | None = None
    """The frozen encoder, as for `Reader.load`."""
    agent: Literal["ppo", "reinforce"] = "ppo"
    actions: Literal["skim", "strides"] = "skim"
    steps: int = FULL_STEPS
    """Environment steps. With fewer than the default, the other stages shrink in proportion."""
    questions: int = 2000
    """How many questions the encoder reads for, held-out ones included. It sets the run time."""
    window: int = 96
    held_out_share: float = 0.15
    keyword_epochs: int = 10
    value_epochs: int = 24
    seed: int = 0

    def __post_init__(self) -> None:
        if self.window < 2 * GRID or self.window % GRID:
            raise InputError(f"the window must be a multiple of {GRID} tokens, from {2 * GRID} up")

    def scaled(self, count: int, least: int) -> int:
        return max(round(count * min(self.steps / FULL_STEPS, 1)), min(least, count), 1)


def train_policy(recipe: PolicyRecipe, data: Sequence[Path], out: Path) -> dict[str, float]:
    """Write a model folder to `out`, and return its figures on held-out documents."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists: choose a new folder")
    corpus = Corpus.load(data, recipe.held_out_share, recipe.seed)
    checkpoint, _ = find_model(recipe.model)
    head = AnswerHead.load(checkpoint, Hardware.choose()).with_read_cache()
    check_questions(corpus.train + corpus.held_out, head.tokenizer)
    torch.set_num_threads(1)  # The networks are tiny, and this makes runs repeatable.
    with atomic_folder(out) as draft:
        settings = Settings(checkpoint.name, recipe.window, recipe.actions)
        log.info("Learning where answers lie, from the keywords alone.")
        scorer, lexicon = _learn_keywords(recipe, corpus, checkpoint, head)
        modules = NavigatorModules(recipe.actions)
        modules.keywords = scorer
        loop = ReadingLoop(head, modules.live(settings, lexicon))

        count = recipe.scaled(recipe.questions, least=24)
        held_count = max(round(count * recipe.held_out_share), 1)
        log.info("Reading windows. They are cached, so a second run does not read them again.")
        train = _read(corpus.train, max(count - held_count, 1), loop, recipe.seed + 1)
        held_out = _read(corpus.held_out, held_count, loop, recipe.seed + 2)

        log.info("Training the value network on %d questions.", len(train))
        train_value(modules.value, train, recipe.value_epochs, random.Random(recipe.seed))
        calibrate(modules.value, held_out)

        log.info("Training the policy with %s for %d steps.", recipe.agent, recipe.steps)
        # Unanswerable questions would teach it to give up whenever few words match.
        answerable = [task for task in train if task.example.answers]
        _learn_policy(recipe, modules, TaskSet.fixed(answerable or train, loop))
        episodes = _run_unmasked(held_out, loop)
        settings = replace(settings, abstain_below=abstention_threshold(held_out, episodes))
        figures = _figures(held_out, episodes, settings.abstain_below)

        record = {
            "recipe": {"name": "policy", **asdict(recipe)},
            "data": [f"{file.parent.name}/{file.name}" for file in map(Path.resolve, data)],
            "held_out": figures,
        }
        modules.save(draft, replace(settings, record=record), lexicon)
        if Path(checkpoint.name).expanduser().is_dir():
            (draft / OWN_ENCODER).mkdir()
            for file in checkpoint.files:
                shutil.copy(file, draft / OWN_ENCODER)
    return figures


def _learn_keywords(
    recipe: PolicyRecipe, corpus: Corpus, checkpoint: Checkpoint, head: AnswerHead
) -> tuple[KeywordScorer, Lexicon]:
    examples = corpus.train[: recipe.scaled(len(corpus.train), least=500)]
    indexes = IndexCache(head.tokenizer)
    lexicon = Lexicon.build(
        map(indexes.get, dict.fromkeys(example.texts for example in examples)),
        head.tokenizer.vocabulary(),
        SpanEncoder(checkpoint).embedding_table(),
    )
    located = [example for example in examples if example.spans]
    if not located:
        raise InputError("no training question has an answer that occurs in its document")
    located = vary(located, lexicon, random.Random(recipe.seed), unrelated=False)
    torch.manual_seed(recipe.seed)
    scorer, rng = KeywordScorer(), np.random.default_rng(recipe.seed)
    train_keywords(scorer, located, indexes, lexicon, recipe.keyword_epochs, rng)
    return scorer, lexicon


def _read(examples: list[Example], count: int, loop: ReadingLoop, seed: int) -> list[Task]:
    varied = vary(examples, loop.navigator.lexicon, random.Random(seed), unrelated=True)[:count]
    varied += short_misses(varied, random.Random(seed))
    rng, tasks = random.Random(0), []
    for example in track(varied, "Reading"):
        task = Task.of(example, loop)
        windows = scout(task.search, rng)
        task.reads.update(zip(windows, loop.read([(task.search, w) for w in windows]), strict=True))
        if loop.navigator.settings.actions == "skim":
            task.menu = frozenset(windows)
        tasks.append(task)
    return tasks


def _learn_policy(recipe: PolicyRecipe, modules: NavigatorModules, tasks: TaskSet) -> None:
    skims = recipe.actions == "skim"
    env = SkimChunkingEnv(tasks, reward="f1-gain") if skims else StrideChunkingEnv(tasks)
    vector = ChunkingVectorEnv(env, min(_PARALLEL_EPISODES, max(recipe.steps // 256, 2)))
    train = train_ppo if recipe.agent == "ppo" else train_reinforce
    train(modules.policy, vector, recipe.steps, recipe.seed)


def _run_unmasked(tasks: list[Task], loop: ReadingLoop) -> list[Episode]:
    policy = Learned(loop.navigator.policy, LEARNABLE[loop.navigator.settings.actions])
    episodes = [
        replace(task, menu=None).episode(policy.actions, PRICES["balanced"]) for task in tasks
    ]
    loop.run(episodes, policy)
    return episodes


def _figures(
    tasks: list[Task], episodes: list[Episode], abstain_below: float | None
) -> dict[str, float]:
    scores = (t.final_f1(e, abstain_below) for t, e in zip(tasks, episodes, strict=True))
    return {
        "questions": len(tasks),
        "f1": round(100 * fmean(scores), 1),
        "reads": round(fmean(len(episode.trail) for episode in episodes), 2),
    }
