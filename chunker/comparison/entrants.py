"""From policies' names and the settings to sweep, to what is run."""

import pkgutil
import runpy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from chunker.effort import PRICES, Effort
from chunker.errors import InputError, first_line
from chunker.navigator import navigator
from chunker.navigator.navigator import Navigator, window_for
from chunker.reading.actions import LEARNABLE, MAX_READS, STRIDES, Strides
from chunker.reading.plans import FixedStride, RandomWindows, Sweep
from chunker.reading.policies import Learned, Planned, Policy, Threshold, top_k

BUILT_IN = ("sliding", "fixed-stride", "top-k", "threshold", "random", "oracle", *LEARNABLE)

_BUDGETS = (1, 2, 4, 8)
_CONFIDENCES = (0.3, 0.5, 0.7)
_EFFORTS: tuple[Effort, ...] = ("fast", "balanced", "thorough")

Setting = dict[str, int | float | str]


@dataclass(frozen=True)
class Sweeps:
    """A policy is run at every combination of those that apply to it. Empty means its default."""

    budgets: Sequence[int] = ()
    lengths: Sequence[int] = ()
    strides: Sequence[int] = ()
    confidences: Sequence[float] = ()
    efforts: Sequence[Effort] = ()
    seed: int = 0


@dataclass(frozen=True)
class Entrant:
    """One policy at one setting."""

    name: str
    policy: Policy | None
    """None is the oracle, which is told where the answer is."""
    navigator: Navigator
    setting: Setting = field(default_factory=dict)
    price: float = 0.0
    is_users_code: bool = False

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.setting.items())])


def entrants(names: Sequence[str], sweeps: Sweeps, own: Navigator) -> list[Entrant]:
    """`own` is the reader's navigator, whose keywords and value network the baselines share."""
    if "full" in sweeps.efforts:
        raise InputError("the effort `full` is the policy `sliding`")
    found = [
        _at_length(entrant, length)
        for name in names
        for entrant in _variants(name, sweeps, own)
        for length in _or_default(sweeps.lengths)
    ]
    return list({entrant.label: entrant for entrant in found}.values())


def _or_default(swept: Sequence[int]) -> Sequence[int | None]:
    return swept if swept else [None]


def _variants(name: str, sweeps: Sweeps, own: Navigator) -> Iterator[Entrant]:
    def entrant(policy: Policy | None, **setting: float | None) -> Entrant:
        return Entrant(name, policy, own, {k: v for k, v in setting.items() if v is not None})

    budgets = _or_default(sweeps.budgets)
    match name:
        case "sliding":
            for step in _or_default(sweeps.strides):
                yield entrant(Planned(Sweep(step)), stride=step)
        case "fixed-stride":
            for stride in sweeps.strides or [stride for stride in STRIDES if stride > 0]:
                for budget in budgets:
                    plan = FixedStride(stride, budget or Strides().budget)
                    yield entrant(Planned(plan), stride=stride, budget=budget)
        case "top-k":
            for count in sweeps.budgets or _BUDGETS:
                yield entrant(top_k(count), budget=count)
        case "random":
            for count in sweeps.budgets or _BUDGETS:
                yield entrant(Planned(RandomWindows(count, sweeps.seed)), budget=count)
        case "threshold":
            for confidence in sweeps.confidences or _CONFIDENCES:
                for budget in budgets:
                    policy = Threshold(confidence, budget or MAX_READS)
                    yield entrant(policy, confidence=confidence, budget=budget)
        case "oracle":
            yield entrant(None)
        case own.settings.actions:
            yield from _learned(name, own, sweeps)
        case _ if (Path(name) / navigator.SETTINGS).is_file():
            yield from _learned(name, Navigator.load(Path(name)), sweeps)
        case _ if name in LEARNABLE:
            raise InputError(
                f"this model has no {name} policy: train one with `chunker train policy "
                f"--actions {name} --set policy_only=true --data DATA --out DIR`, "
                "and give DIR as the policy"
            )
        case _ if ":" in name:
            yield Entrant(name, _users_policy(name), own, is_users_code=True)
        case _:
            raise InputError(
                f"unknown policy {name}: give one of {', '.join(BUILT_IN)}, "
                "a folder that training wrote, or FILE.py:Class"
            )


def _learned(name: str, trained: Navigator, sweeps: Sweeps) -> Iterator[Entrant]:
    actions = trained.settings.action_set
    for budget in _or_default(sweeps.budgets):
        policy = Learned(trained.policy, replace(actions, budget=budget or actions.budget))
        setting: Setting = {"budget": budget} if budget else {}
        if isinstance(actions, Strides):
            yield Entrant(name, policy, trained, setting)
            continue
        for effort in sweeps.efforts or _EFFORTS:
            yield Entrant(name, policy, trained, {"effort": effort, **setting}, PRICES[effort])


def _at_length(entrant: Entrant, length: int | None) -> Entrant:
    if length is None:
        return entrant
    settings = replace(entrant.navigator.settings, window=window_for(length))
    resized = replace(entrant.navigator, settings=settings)
    return replace(entrant, navigator=resized, setting={**entrant.setting, "length": length})


def _users_policy(name: str) -> Policy:
    module, _, attribute = name.rpartition(":")
    file = Path(module.removesuffix(".py") + ".py")
    try:
        is_file = file.is_file() or module.endswith(".py")
        made: Any = (
            runpy.run_path(str(file))[attribute] if is_file else pkgutil.resolve_name(name)
        )()
    except Exception as error:  # It is the user's code, and may raise anything.
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise InputError(f"cannot load the policy {name}: {cause}") from error
    if not isinstance(made, Policy):
        raise InputError(f"{name} is not a policy: it needs `actions` and `choose(episodes)`")
    return made
