"""The optimiser step of joint training. It is the same alone and among data-parallel workers."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn

from chunker.data.examples import Example
from chunker.encoder.head import AnswerHead
from chunker_agents.joint_losses import MicroBatch
from chunker_agents.joint_model import JointModel
from chunker_agents.recipes import JointRecipe
from chunker_agents.snapshot import State

_WARM_UP_LOSSES, _JOINT_LOSSES = ("answer", "choice"), ("answer", "value", "policy")
_RISING_SHARE = 0.1
_ANCHORED_POLICY_RATE = 0.05
"""A batch of episodes is so noisy that full steps undo a trained policy."""


def place() -> tuple[int, int]:
    """This worker's rank, and the number of workers."""
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


class Learner:
    def __init__(self, recipe: JointRecipe, model: JointModel, device: torch.device) -> None:
        self._recipe, self.model = recipe, model.to(device)
        self._autocast = _autocast_type(recipe.mixed_precision, device)
        self._scaler = torch.GradScaler(device.type, enabled=self._autocast == torch.float16)
        assert model.encoder.heads is not None
        care = _ANCHORED_POLICY_RATE if model.first_value else 1.0
        value = model.navigator.value
        before_review = nn.ParameterList(
            w for n, w in value.named_parameters() if "review." not in n
        )
        parts = [
            (nn.ModuleList(model.encoder.bodies), recipe.learning_rate, 0.01),
            (model.encoder.heads, recipe.head_learning_rate, 0.0),
            (before_review, recipe.navigator_learning_rate, 0.0),
            (model.navigator.policy, recipe.navigator_learning_rate * care, 0.0),
            (value.review, recipe.navigator_learning_rate, 0.0),
        ]
        groups: list[dict[str, Any]] = [
            {"params": _trainable(part), "peak_lr": rate, "weight_decay": decay}
            for part, rate, decay in parts
        ]
        self._optimiser = torch.optim.AdamW(groups, eps=1e-6, fused=True)
        self.steps = 0

    @cached_property
    def head(self) -> AnswerHead:
        """Its scale lags behind the weights, until `refresh`."""
        return self.model.frozen_head()

    def refresh(self) -> None:
        """Measure the scale again. A run does so wherever it might resume, so that both agree."""
        self.head = self.model.frozen_head()

    def step(self, examples: Sequence[Example]) -> dict[str, float]:
        """Learn from one batch, of which this worker takes its share. Returns the mean losses."""
        recipe, (rank, workers) = self._recipe, place()
        totals: Counter[str] = Counter()
        head, is_warming_up = self.head, self.steps < recipe.warm_up_steps
        self.model.begin_step(self.steps, recipe)
        self._optimiser.zero_grad()
        size = min(recipe.micro_batch, max(len(examples) // workers, 1))
        for first in range(0, len(examples), size)[rank::workers]:
            # All that is random goes by the micro-batch, so it does not matter who takes it.
            rng = np.random.default_rng([recipe.seed, self.steps, first])
            torch.manual_seed(rng.integers(2**63))
            share = examples[first : first + size]
            batch = MicroBatch(share, self.model, head, self._autocast, rng)
            losses = batch.warm_up_losses(recipe) if is_warming_up else batch.joint_losses(recipe)
            if losses:
                total = torch.stack(list(losses.values())).sum() / len(examples)
                torch.autograd.backward(self._scaler.scale(total))
            totals.update({name: loss.item() / len(examples) for name, loss in losses.items()})

        names = [*(_WARM_UP_LOSSES if is_warming_up else _JOINT_LOSSES)]
        names += ["evidence"] * recipe.heads.evidence
        sums = torch.tensor(
            [float(totals[name]) for name in names], device=self.model.encoder.model.device
        )
        self._update(sums)
        self.steps += 1
        return dict(zip(names, sums.tolist(), strict=True))

    def weights(self) -> State:
        """Those that training changes."""
        frozen = {name for name, w in self.model.named_parameters() if not w.requires_grad}
        return {name: w for name, w in self.model.state_dict().items() if name not in frozen}

    def state_dict(self) -> State:
        optimiser, scaler = self._optimiser.state_dict(), self._scaler.state_dict()
        return {
            "steps": self.steps,
            "weights": self.weights(),
            "optimiser": optimiser,
            "scaler": scaler,
        }

    def load_state_dict(self, state: State) -> None:
        self.steps = state["steps"]
        self.model.load_state_dict(state["weights"], strict=False)
        groups, own = state["optimiser"]["param_groups"], self._optimiser.state_dict()
        groups += own["param_groups"][len(groups) :]  # Release 0.2's checkpoints lack the last.
        self._optimiser.load_state_dict(state["optimiser"])
        if state["scaler"]:
            self._scaler.load_state_dict(state["scaler"])

    def _update(self, losses: Tensor) -> None:
        """Sum the gradients, and `losses`, over the workers, and take the step."""
        groups, gradients = self._optimiser.param_groups, []
        for weight in (weight for group in groups for weight in group["params"]):
            weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad
            gradients.append(weight.grad)
        # An episode is many passes, of which each worker has another number, so DDP does not fit.
        if distributed.is_initialized():
            for sent in [distributed.all_reduce(t, async_op=True) for t in (losses, *gradients)]:
                sent.wait()

        self._scaler.scale(losses)  # It sets itself up on first use, also on a worker left idle.
        self._scaler.unscale_(self._optimiser)
        total = self._recipe.steps
        factor = min((self.steps + 1) / (_RISING_SHARE * total + 1), 1 - self.steps / total)
        for number, group in enumerate(groups):
            nn.utils.clip_grad_norm_(group["params"], 1.0)
            group["lr"] = group["peak_lr"] * (
                factor if number < 2 else 1
            )  # The navigator's is constant.
        self._scaler.step(self._optimiser)
        self._scaler.update()


def _trainable(module: nn.Module) -> list[nn.Parameter]:
    return [weight for weight in module.parameters() if weight.requires_grad]


def _autocast_type(wanted: bool | None, device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return None if wanted is False else torch.bfloat16 if has_bf16 else torch.float16
    has_bf16 = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if (has_bf16 if wanted is None else wanted) else None
