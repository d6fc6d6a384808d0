"""The `policy` recipe: train a navigator on a frozen encoder, in stages that a run resumes from."""

import copy
import logging
import random
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from chunker.data.examples import Example
from chunker.encoder.module import SpanEncoder
from chunker.errors import InputError, UnaskableError
from chunker.evaluation import Failures
from chunker.keywords.lexicon import Lexicon, term_vectors
from chunker.keywords.question import check_question
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import FORMAT, SETTINGS, Settings, load_lexicon
from chunker.progress import progress_bar
from chunker.reader import Reader
from chunker.reading.loop import ReadingLoop
from chunker.text.index import IndexCache
from chunker_agents import snapshot
from chunker_agents.before_after import Trained, copy_if_local
from chunker_agents.corpus import Corpus
from chunker_agents.curves import Curves
from chunker_agents.held_out import Outcomes
from chunker_agents.keyword_training import train_keywords
from chunker_agents.knowledge_building import open_knowledge
from chunker_agents.ppo import Ppo
from chunker_agents.recipes import PolicyRecipe, PpoSettings
from chunker_agents.reinforce import Reinforce
from chunker_agents.rollouts import Rollouts
from chunker_agents.run import LATEST, Run
from chunker_agents.scouting import read_ahead
from chunker_agents.thesaurus import with_knowledge
from chunker_agents.value_training import calibrate, train_value
from chunker_agents.variations import short_misses, vary
from chunker_agents.word_training import fill_vectors, train_words
from chunker_envs.tasks import Task, make_tasks
from chunker_envs.vector import Vector

log = logging.getLogger(__name__)

_QUESTIONS_FOR_A_THRESHOLD = 200
"""With fewer held out, a model that continues keeps the threshold that it had."""


class PolicyTraining:
    def __init__(self, recipe: PolicyRecipe, run: Run, rollouts: Rollouts) -> None:
        self._recipe, self._run, self._start = recipe, run, run.navigator
        self._rollouts, self._indexes = rollouts, IndexCache(rollouts.head.tokenizer)
        torch.set_num_threads(1)  # The networks are tiny, and this makes runs repeatable.
        # The shipped navigator can be rebuilt after its folder is removed.
        has_start, fresh = (self._start / SETTINGS).exists(), Settings("", digests=True)
        self._own = own = Settings.load(self._start) if has_start else fresh
        digests = own.digests if recipe.digests is None else recipe.digests
        continues = has_start and not recipe.from_scratch
        new: snapshot.State = {"done": [], "digests": digests, "continues": continues}
        stored = run.shelf.get(LATEST)
        self._state: snapshot.State = snapshot.from_bytes(stored) if stored else new
        # Earlier releases' checkpoints do not say these two.
        self._continues, digests = (self._state.get(key, False) for key in ("continues", "digests"))
        self._settings = replace(
            own if self._continues or recipe.policy_only else fresh,
            encoder=run.checkpoint.name,
            window=recipe.window or own.window,
            actions=recipe.actions,
            reads=recipe.reads,
            digests=digests,
            format=FORMAT,
        )
        self._policy_continues = self._continues and own.actions == recipe.actions
        if stored:
            self._start_with(Lexicon(**self._state["lexicon"]))
            self._modules.load_state_dict(self._state["modules"])
        elif recipe.policy_only:
            self._start_with(load_lexicon(self._start))
            self._state["done"] = ["keywords", "value"]

    def train(self, corpus: Corpus) -> Trained:
        recipe = self._recipe
        asked = self._askable(corpus.train[: max(recipe.keyword_questions, recipe.questions)])
        if "keywords" not in self._state["done"]:
            log.info("Learning where answers lie, from the keywords alone.")
            self._learn_keywords(asked[: recipe.keyword_questions])
            self._save("keywords")

        navigator = self._modules.live(self._settings, self._lexicon)
        loop = ReadingLoop(self._rollouts.head, navigator, self._indexes)
        count = recipe.scaled(recipe.questions, least=24)
        held_count = max(round(count * recipe.held_out_share), 1)
        log.info("Reading windows. They are cached, so a second run does not read them again.")
        train = self._tasks(asked, max(count - held_count, 1), loop, recipe.seed + 1)
        held_out = self._tasks(corpus.held_out, held_count, loop, recipe.seed + 2)

        if "value" not in self._state["done"]:
            log.info("Training the value network on %d questions.", len(train))
            torch.manual_seed(recipe.seed)
            rate = recipe.continued_rate if self._continues else None
            rng = random.Random(recipe.seed)
            train_value(self._modules.value, train, recipe.value_epochs, rng, rate)
            calibrate(self._modules.value, [(t, list(t.reads.values())) for t in held_out])
            self._save("value")

        log.info("Training the policy with %s for %d steps.", recipe.agent, recipe.steps)
        # Unanswerable questions would teach it to give up whenever few words match.
        self._learn_policy(
            [task for task in train if task.example.answers] or train, held_out, loop
        )
        outcomes = Outcomes([replace(task, menu=None) for task in held_out], loop)
        has_enough = len(held_out) >= _QUESTIONS_FOR_A_THRESHOLD or not self._continues
        if has_enough and not recipe.policy_only:
            self._settings = replace(self._settings, abstain_below=outcomes.affordable_threshold())
        figures = outcomes.figures(self._settings.abstain_below)
        return Trained(
            Reader(self._rollouts.head, self._modules.live(self._settings, self._lexicon)),
            lambda folder, record: self._write_model(folder, {**record, "held_out": figures}),
            recipe.scaled(1000, least=100),
            self._only_refines(),
        )

    def _only_refines(self) -> bool:
        recipe, own, settings = self._recipe, self._own, self._settings
        reads_alike = (settings.window, settings.digests) == (own.window, own.digests)
        return reads_alike and recipe.keeps_the_navigators_job(own) and not recipe.from_scratch

    def _start_with(self, lexicon: Lexicon) -> None:
        """Make the networks, whose table of word vectors has a row for each of its terms."""
        recipe, self._lexicon = self._recipe, lexicon
        if not recipe.policy_only:
            rows = len(lexicon.rows) + 1 if recipe.keywords else 0
            self._settings = replace(self._settings, word_vectors=rows)
        torch.manual_seed(recipe.seed)
        self._modules = NavigatorModules(self._settings)
        if self._continues or recipe.policy_only:
            self._modules.take_from(NavigatorModules.load(self._start), self._policy_continues)
        if not recipe.policy_only:
            self._modules.value.ablate(recipe.keywords, recipe.position_weights)

    def _askable(self, examples: list[Example]) -> list[Example]:
        askable, failures = [], Failures()
        for example in examples:
            try:
                check_question(example.question, self._indexes.tokenizer)
                askable.append(example)
            except UnaskableError as error:
                failures.add(example, error)
        failures.check(len(examples))
        failures.report()
        return askable

    def _learn_keywords(self, examples: list[Example]) -> None:
        recipe, indexes = self._recipe, self._indexes
        examples = examples[: recipe.scaled(len(examples), least=500)]
        located = [example for example in examples if example.spans]
        if not located:
            raise InputError("no training question has an answer that occurs in its document")
        table = SpanEncoder(self._run.checkpoint).embedding_table()
        vectors = term_vectors(indexes.tokenizer.vocabulary(), table)
        collections = {example.sources: example for example in examples}.values()
        lexicon = Lexicon.build(
            (indexes.get(example.documents) for example in collections), vectors
        )
        if self._continues:
            lexicon = load_lexicon(self._start).extended(lexicon)
        self._start_with(lexicon := self._with_knowledge(lexicon))

        located = vary(located, lexicon, random.Random(recipe.seed), unrelated=False)
        modules, rng = self._modules, np.random.default_rng(recipe.seed)
        rate, epochs = recipe.continued_rate if self._continues else 1.0, recipe.keyword_epochs
        train_keywords(modules.keywords, located, indexes, lexicon, epochs, rng, rate)
        if modules.words:
            if not (self._continues and self._own.word_vectors):
                fill_vectors(modules.words, lexicon, vectors)
                rate = 1.0
            scorers = modules.live(self._settings, lexicon).scorers
            train_words(modules.words, located, indexes, scorers, recipe.word_epochs, rate)

    def _with_knowledge(self, lexicon: Lexicon) -> Lexicon:
        if self._recipe.knowledge is not None:  # Embeddings play no part here.
            bases = [open_knowledge(name, epochs=1) for name in self._recipe.knowledge]
            return with_knowledge(lexicon, bases)
        if not (self._start / SETTINGS).exists():
            return lexicon
        own = load_lexicon(self._start)
        return replace(own, rarities=lexicon.rarities, relations=lexicon.relations)

    def _tasks(
        self, examples: list[Example], count: int, loop: ReadingLoop, seed: int
    ) -> list[Task]:
        recipe = self._recipe
        if recipe.policy_only:
            examples = examples[:count]
        else:  # The variations are for the value network.
            examples = vary(examples, self._lexicon, random.Random(seed), unrelated=True)[:count]
            examples += short_misses(examples, random.Random(seed))
        tasks = make_tasks(examples, loop)
        if recipe.actions == "skim" or not recipe.policy_only:
            hops = loop.head.extras.heads.evidence  # Where they lead cannot be known ahead.
            read_ahead(tasks, loop, as_menus=recipe.actions == "skim" and not hops)
        return tasks

    def _learn_policy(self, tasks: list[Task], held_out: list[Task], loop: ReadingLoop) -> None:
        recipe, policy, state = self._recipe, self._modules.policy, self._state
        episodes = min(recipe.parallel_episodes, max(recipe.steps // 256, 2))
        env = self._rollouts.env(tasks, self._modules, loop, recipe.reward_name, episodes)
        agent = self._agent(env)
        if "agent" in state:
            agent.load_state_dict(state["agent"])
        elif self._policy_continues:
            self._keep_if_best(Outcomes(held_out, loop))
        with (
            closing(env),
            closing(Curves(self._run.out, agent.steps)) as curves,
            progress_bar("Training the policy", recipe.steps, agent.steps) as advance,
        ):
            for number in range(1, recipe.evaluations + 1):
                if agent.steps >= (goal := recipe.steps * number // recipe.evaluations):
                    continue
                reward = agent.learn_until(goal, advance)
                outcomes, threshold = Outcomes(held_out, loop), self._settings.abstain_below
                curves.add(agent.steps, "train", {"reward_per_step": reward})
                curves.add(agent.steps, "held_out", outcomes.figures(threshold))
                self._keep_if_best(outcomes)
                state["agent"] = agent.state_dict()
                self._save()
        policy.load_state_dict(state["best_policy"])

    def _agent(self, env: Vector) -> Ppo | Reinforce:
        recipe, policy, continues = self._recipe, self._modules.policy, self._policy_continues
        own = recipe.ppo if recipe.agent == "ppo" else recipe.reinforce
        rate = own.learning_rate * (recipe.continued_rate if continues else 1)
        settings = own.model_copy(update={"learning_rate": rate})
        if isinstance(settings, PpoSettings):
            return Ppo(policy, env, recipe.steps, recipe.seed, settings, continues)
        return Reinforce(policy, env, recipe.steps, recipe.seed, settings)

    def _keep_if_best(self, outcomes: Outcomes) -> None:
        profit = outcomes.profit(self._settings.abstain_below)
        if profit >= self._state.get("best_profit", profit):
            weights = copy.deepcopy(self._modules.policy.state_dict())
            self._state |= {"best_profit": profit, "best_policy": dict(weights)}

    def _save(self, *finished: str) -> None:
        self._state["done"] += finished
        self._state |= {"modules": self._modules.state_dict(), "lexicon": asdict(self._lexicon)}
        self._run.shelf.put(LATEST, snapshot.to_bytes(self._state))

    def _write_model(self, folder: Path, record: dict[str, Any]) -> None:
        self._modules.save(folder, replace(self._settings, record=record), self._lexicon)
        copy_if_local(self._run.checkpoint, folder)
