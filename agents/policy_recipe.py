"""The `policy` recipe: train a navigator on a frozen encoder, in stages that a run resumes from."""

import logging
import random
import shutil
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from chunker.data.examples import Example
from chunker.encoder.checkpoint import Checkpoint
from chunker.encoder.module import SpanEncoder
from chunker.errors import InputError, UnaskableError
from chunker.evaluation import Failures
from chunker.keywords.lexicon import Lexicon, term_vectors
from chunker.keywords.question import check_question
from chunker.navigator.modules import NavigatorModules
from chunker.navigator.navigator import OWN_ENCODER, SETTINGS, Settings, load_lexicon
from chunker.progress import progress_bar
from chunker.reading.loop import ReadingLoop
from chunker.text.index import IndexCache
from chunker_agents import snapshot
from chunker_agents.corpus import Corpus
from chunker_agents.curves import Curves
from chunker_agents.held_out import Outcomes
from chunker_agents.keyword_training import train_keywords
from chunker_agents.knowledge_building import open_knowledge
from chunker_agents.ppo import Ppo
from chunker_agents.recipes import PolicyRecipe
from chunker_agents.reinforce import Reinforce
from chunker_agents.rollouts import Rollouts
from chunker_agents.run import LATEST, Run
from chunker_agents.scouting import read_ahead
from chunker_agents.thesaurus import with_knowledge
from chunker_agents.value_training import calibrate, train_value
from chunker_agents.variations import short_misses, vary
from chunker_agents.word_training import fill_vectors, train_words
from chunker_envs.tasks import Task, make_tasks

log = logging.getLogger(__name__)


class PolicyTraining:
    def __init__(
        self,
        recipe: PolicyRecipe,
        run: Run,
        checkpoint: Checkpoint,
        start: Path,
        rollouts: Rollouts,
    ) -> None:
        """`start` is the folder of the model's own navigator."""
        self._recipe, self._run, self._checkpoint, self._start = recipe, run, checkpoint, start
        self._rollouts, self._indexes = rollouts, IndexCache(rollouts.head.tokenizer)
        torch.set_num_threads(1)  # The networks are tiny, and this makes runs repeatable.
        # The shipped navigator can be rebuilt after its folder is removed.
        fresh = Settings(checkpoint.name, digests=True)
        own = Settings.load(start) if (start / SETTINGS).exists() else fresh
        kept = own if recipe.policy_only else fresh
        stored = run.shelf.get(LATEST)
        digests = own.digests if recipe.digests is None else recipe.digests
        self._state: snapshot.State = (
            snapshot.from_bytes(stored) if stored else {"done": [], "digests": digests}
        )
        self._settings = replace(
            kept,
            encoder=checkpoint.name,
            window=recipe.window or own.window,
            actions=recipe.actions,
            reads=recipe.reads,
            digests=self._state.get("digests", False),  # Release 0.2's checkpoints do not say.
        )
        if stored:
            self._start_with(Lexicon(**self._state["lexicon"]))
            self._modules.load_state_dict(self._state["modules"])
        elif recipe.policy_only:
            self._start_with(load_lexicon(start))
            self._modules.take_from(NavigatorModules.load(start), with_policy=False)
            self._state["done"] = ["keywords", "value"]

    def train(self, corpus: Corpus) -> dict[str, float]:
        """Write the model, and return its figures on held-out documents."""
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
            train_value(self._modules.value, train, recipe.value_epochs, random.Random(recipe.seed))
            calibrate(self._modules.value, [(t, list(t.reads.values())) for t in held_out])
            self._save("value")

        log.info("Training the policy with %s for %d steps.", recipe.agent, recipe.steps)
        # Unanswerable questions would teach it to give up whenever few words match.
        self._learn_policy(
            [task for task in train if task.example.answers] or train, held_out, loop
        )
        outcomes = Outcomes([replace(task, menu=None) for task in held_out], loop)
        if not recipe.policy_only:
            self._settings = replace(self._settings, abstain_below=outcomes.affordable_threshold())
        figures = outcomes.figures(self._settings.abstain_below)
        self._run.publish(lambda folder: self._write_model(folder, figures))
        return figures

    def _start_with(self, lexicon: Lexicon) -> None:
        """Make the networks, whose table of word vectors has a row for each of its terms."""
        recipe, self._lexicon = self._recipe, lexicon
        if recipe.keywords and not recipe.policy_only:
            self._settings = replace(self._settings, word_vectors=len(lexicon.rows) + 1)
        torch.manual_seed(recipe.seed)
        self._modules = NavigatorModules(self._settings)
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
        table = SpanEncoder(self._checkpoint).embedding_table()
        vectors = term_vectors(indexes.tokenizer.vocabulary(), table)
        collections = {example.sources: example for example in examples}.values()
        lexicon = Lexicon.build((indexes.get(example.texts) for example in collections), vectors)
        self._start_with(lexicon := self._with_knowledge(lexicon))

        located = vary(located, lexicon, random.Random(recipe.seed), unrelated=False)
        modules, rng = self._modules, np.random.default_rng(recipe.seed)
        train_keywords(modules.keywords, located, indexes, lexicon, recipe.keyword_epochs, rng)
        if modules.words:
            fill_vectors(modules.words, lexicon, vectors)
            scorers = modules.live(self._settings, lexicon).scorers
            train_words(modules.words, located, indexes, scorers, recipe.word_epochs)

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
        agent = (
            Ppo(policy, env, recipe.steps, recipe.seed, recipe.ppo)
            if recipe.agent == "ppo"
            else Reinforce(policy, env, recipe.steps, recipe.seed, recipe.reinforce)
        )
        if "agent" in state:
            agent.load_state_dict(state["agent"])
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
                if (profit := outcomes.profit(threshold)) >= state.get("best_profit", profit):
                    weights = {name: tensor.clone() for name, tensor in policy.state_dict().items()}
                    state |= {"best_profit": profit, "best_policy": weights}
                state["agent"] = agent.state_dict()
                self._save()
        policy.load_state_dict(state["best_policy"])

    def _save(self, *finished: str) -> None:
        self._state["done"] += finished
        self._state |= {"modules": self._modules.state_dict(), "lexicon": asdict(self._lexicon)}
        self._run.shelf.put(LATEST, snapshot.to_bytes(self._state))

    def _write_model(self, folder: Path, figures: dict[str, float]) -> None:
        settings = replace(self._settings, record={**self._run.record, "held_out": figures})
        self._modules.save(folder, settings, self._lexicon)
        if Path(self._checkpoint.name).expanduser().is_dir():
            (folder / OWN_ENCODER).mkdir()
            for file in self._checkpoint.files:
                shutil.copyfile(file, folder / OWN_ENCODER / file.name)
