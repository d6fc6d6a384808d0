"""A micro-batch's losses: on fixed-stride windows in the warm-up, and then on episodes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from chunker.data.examples import Example
from chunker.encoder.head import AnswerHead
from chunker.reading.actions import JOIN
from chunker.reading.assessment import MEMORY, STATE_SIZE
from chunker.reading.observation import observe
from chunker.text.index import Window
from chunker_agents.answer_loss import Reading, answer_loss, evidence_loss
from chunker_agents.joint_model import JointModel
from chunker_agents.recipes import JointRecipe
from chunker_agents.recording import RecordingEncoder
from chunker_agents.reinforce import Move, choices, objectives, returns
from chunker_agents.supervised import Table
from chunker_agents.value_training import (
    Memory,
    choice_loss,
    labelled_row,
    value_loss,
    value_outputs,
)
from chunker_agents.warm_up import fixed_windows
from chunker_envs.environments import Trial, draw_price
from chunker_envs.tasks import Task, make_tasks, read_for_tasks

_ENTROPY_BONUS = 0.002


class MicroBatch:
    """Each loss is a sum over the questions."""

    def __init__(
        self,
        examples: Sequence[Example],
        model: JointModel,
        head: AnswerHead,
        autocast: torch.dtype | None,
        rng: np.random.Generator,
    ) -> None:
        self._model, self._rng = model, rng
        self._recorder = RecordingEncoder(model.encoder, autocast)
        self._loop = model.loop(replace(head, encoder=self._recorder))
        self._tasks = make_tasks(examples, self._loop, may_be_none=True)

    def warm_up_losses(self, recipe: JointRecipe) -> dict[str, Tensor]:
        wanted = [(t, w) for t in self._tasks for w in fixed_windows(t, recipe, self._rng)]
        if not wanted:
            return {}
        read_for_tasks(wanted, self._loop)
        # These windows nearly always hold the answer. That would spoil the value network's
        # probabilities, but not its choice among their spans, which differs from set to set.
        kept = slice(-1, None) if recipe.heads.evidence else slice(MEMORY)  # The joined one alone.
        memories = [(t, list(t.reads.values())[kept]) for t in self._tasks if t.reads]
        table = self._value_table(memories, [1.0] * len(memories))
        outputs = value_outputs(self._model.navigator.value, table)
        choice = choice_loss(outputs, table) + recipe.anchor * self._drift(outputs, table)
        return self._reader_losses(recipe) | {"choice": choice.sum()}

    def joint_losses(self, recipe: JointRecipe) -> dict[str, Tensor]:
        if not self._tasks:
            return {}
        played = self._play(recipe)
        memories = [memory for _, own in played for memory in own]
        weights = [1 / len(own) for _, own in played for _ in own]
        table = self._value_table(memories, weights)
        outputs = value_outputs(self._model.navigator.value, table)
        value = value_loss(outputs, table) + recipe.anchor * self._drift(outputs, table)
        losses = self._reader_losses(recipe) | {"value": value.sum()}

        # Each move was chosen on the memory of the same number. An episode's last may have none.
        states = outputs[-1][range(len(memories)), [len(reads) - 1 for _, reads in memories]]
        by_episode = states.split([len(own) for _, own in played])
        moves = [move for own, _ in played for move in own]
        if moves:
            seen = torch.cat(
                [s[: len(own)] for s, (own, _) in zip(by_episode, played, strict=True)]
            )
            summaries = seen.new_tensor(np.stack([m.observation[:-STATE_SIZE] for m in moves]))
            earned = [value for own, _ in played for value in returns(own)]
            policy, observations = self._model.navigator.policy, torch.cat([summaries, seen], dim=1)
            losses["policy"] = -objectives(
                policy, observations, moves, earned, _ENTROPY_BONUS
            ).sum()
        return losses

    def _drift(self, outputs: tuple[Tensor, ...], table: Table) -> Tensor | float:
        """How far what the policy observes has moved from what it was trained on.

        Training questions soon look easy. Left alone, the value network grows sure of every first
        read, and the policy stops there.
        """
        if self._model.first_value is None:
            return 0.0
        with torch.no_grad():
            first = value_outputs(self._model.first_value, table)
        errors = (outputs[3] - first[3]).square().sum(dim=-1)  # (row, read)
        for now, then in zip(outputs[1:3], first[1:3], strict=True):
            errors = errors + (now.logit(1e-4) - then.logit(1e-4)).square() / 4
        return (errors * table["weights"]).sum(dim=1)

    def _play(self, recipe: JointRecipe) -> list[tuple[list[Move], list[Memory]]]:
        """One episode a task, with sampled actions."""
        actions, policy = self._model.settings.action_set, self._model.navigator.policy
        trials = []
        for task in self._tasks:
            price = draw_price(self._rng) if recipe.actions == "skim" else 0.0
            trials.append(Trial(task, task.episode(actions, price), recipe.reward_name, None))
        self._loop.advance([trial.episode for trial in trials])
        played: list[tuple[list[Move], list[Memory]]] = [
            ([], [(trial.task, list(trial.episode.memory))]) for trial in trials
        ]
        while going := [n for n, trial in enumerate(trials) if not trial.episode.done]:
            seen = np.stack([observe(trials[n].episode) for n in going])
            masks = np.stack([trials[n].episode.mask for n in going])
            with torch.no_grad():
                chosen = choices(policy, seen, masks).sample().tolist()
            for number, action in zip(going, chosen, strict=True):
                trials[number].act(action)
            self._loop.advance([trials[number].episode for number in going])
            for number, *move in zip(going, seen, masks, chosen, strict=True):
                trial, (moves, memories) = trials[number], played[number]
                _, paid = trial.outcome()
                moves.append(Move(move[0], move[1], move[2], paid["gain"], paid["carry"]))
                if not trial.episode.has_stopped or trial.episode.trail[-1].action == JOIN:
                    memories.append((trial.task, list(trial.episode.memory)))
        return played

    def _value_table(self, memories: list[Memory], weights: list[float]) -> Table:
        """The value network's inputs and labels, with the chunk vectors still on their graph."""
        device, layout = self._model.encoder.model.device, self._model.encoder.extras
        rows = [labelled_row(task, reads) for task, reads in memories]
        for row, (_, reads), weight in zip(rows, memories, weights, strict=True):
            row["weights"] = weight * (np.arange(MEMORY) == len(reads) - 1)
        table = {
            name: torch.tensor(
                np.stack([r[name] for r in rows]), dtype=torch.float32, device=device
            )
            for name in rows[0]
        }
        table["vectors"] = torch.zeros_like(table["vectors"])
        for number, (task, reads) in enumerate(memories):
            vectors = torch.stack(
                [self._reading(task, r.window).extras[layout.vector] for r in reads]
            )
            table["vectors"][number, : len(reads)] = vectors
        return table

    def _reader_losses(self, recipe: JointRecipe) -> dict[str, Tensor]:
        read = [(t, {w: self._reading(t, w) for w in t.reads}) for t in self._tasks if t.reads]
        answers = [answer_loss(*pair, self._model.encoder.extras) for pair in read]
        losses = {"answer": recipe.answer_weight * torch.stack(answers).sum()}
        if recipe.heads.evidence:
            evidence = torch.stack([evidence_loss(*pair) for pair in read]).sum()
            losses["evidence"] = recipe.evidence_weight * evidence
        return losses

    def _reading(self, task: Task, window: Window) -> Reading:
        question, index = task.search.question, task.search.index
        return self._recorder.reading(self._model.inputs.of_window(question, index, window))
