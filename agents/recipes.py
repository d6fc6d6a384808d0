"""Every setting of training, the built-in recipes, and how users override them."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from chunker.data.layout import explain
from chunker.encoder.labels import Heads
from chunker.errors import InputError
from chunker.keywords.regions import GRID
from chunker.navigator.navigator import Settings
from chunker.text.document import Document

Share = Annotated[float, Field(ge=0, le=1)]
Label = Literal["kind", "asks", "yesno", "followup"]


def _listed(given: Any) -> Any:
    """A command line gives one name, or several with commas between them."""
    return [name for name in given.split(",") if name] if isinstance(given, str) else given


class Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PpoSettings(Group):
    learning_rate: PositiveFloat = 2e-3
    """At the start. It falls linearly to 0."""
    rollout_steps: PositiveInt = 4096
    """Environment steps between updates. A short run takes fewer, to have `min_updates`."""
    min_updates: PositiveInt = 16
    minibatches: PositiveInt = 8
    epochs: PositiveInt = 4
    gae_lambda: Share = 0.8
    entropy_bonus: NonNegativeFloat = 0.01
    weight_decay: NonNegativeFloat = 0.1
    """Episodes repeat a few thousand questions, which the networks would otherwise memorise."""


class ReinforceSettings(Group):
    learning_rate: PositiveFloat = 3e-3
    """At the start. It falls linearly to 0."""
    episodes_per_update: PositiveInt = 64
    entropy_bonus: NonNegativeFloat = 0.002


class PointerSettings(Group):
    vectors: str | None = None
    """A file in GloVe's format. By default, the model's embedding table."""
    most_words: PositiveInt = 400_000
    layers: PositiveInt = 3
    gated: bool = True
    """Between layers, multiply each state of the text by what it finds in the question."""
    marks_matches: bool = True
    """Tell the GRUs which of the text's words are in the question."""


class Recipe(Group):
    model: str | None = None
    """What to start from, as for `Reader.load`."""
    actions: Literal["skim", "strides"] = "skim"
    reward: Literal["f1", "f1-gain", "paper"] | None = None
    """By default `paper` for `strides`, and `f1-gain` for `skim`."""
    reads: Annotated[int, Field(ge=2)] | None = None
    """An episode's budget. By default 6 for `strides`, and 12 for `skim`."""
    held_out_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    data_seed: NonNegativeInt | None = None
    """Picks and splits the questions, in place of `seed`. Runs that share it share their reads."""
    knowledge: Annotated[tuple[str, ...] | None, BeforeValidator(_listed)] = None
    """Knowledge folders, or `wordnet`. They feed the word scorer in `policy`, and else the
    knowledge head. By default, whatever knowledge the model has."""
    keywords: bool = True
    """The paper's keyword module: the word scorer, and the LSTM's first state."""
    position_weights: bool = True
    """Learn them, or else weigh a window's positions alike."""

    @property
    def reward_name(self) -> str:
        return self.reward or ("paper" if self.actions == "strides" else "f1-gain")

    def keeps_the_navigators_job(self, start: Settings) -> bool:
        """It asks for no other actions or budget, no new knowledge, and no part to be dropped."""
        asked = replace(start, actions=self.actions, reads=self.reads)
        is_whole = self.keywords and self.position_weights
        return asked.action_set == start.action_set and self.knowledge is None and is_whole


class PolicyRecipe(Recipe):
    """Train a navigator on a frozen encoder."""

    agent: Literal["ppo", "reinforce"] = "ppo"
    steps: PositiveInt = 300_000
    """Environment steps. With fewer than `full_steps`, the other stages shrink in proportion."""
    full_steps: PositiveInt = 300_000
    questions: PositiveInt = 2000
    """How many questions the encoder reads for, held-out ones included. It sets the run time."""
    window: Annotated[int, Field(ge=2 * GRID, multiple_of=GRID)] | None = None
    """Tokens of text in one read. By default, the model's."""
    digests: bool | None = None
    """Jump to the likeliest sentences together. By default, as the model does."""
    policy_only: bool = False
    """Keep the model's keyword scorer, value network and threshold."""
    from_scratch: bool = False
    """Start what is trained from random weights, and not from the model's."""
    continued_rate: PositiveFloat = 0.1
    """Multiplies the learning rate of each network that continues from the model's weights."""
    keyword_questions: PositiveInt = 20_000
    keyword_epochs: PositiveInt = 10
    word_epochs: PositiveInt = 8
    value_epochs: PositiveInt = 24
    parallel_episodes: PositiveInt = 64
    evaluations: PositiveInt = 10
    """How often the policy is scored on held-out questions, and a checkpoint written."""
    ppo: PpoSettings = PpoSettings()
    reinforce: ReinforceSettings = ReinforceSettings()

    def scaled(self, count: int, least: int) -> int:
        return max(round(count * min(self.steps / self.full_steps, 1)), min(least, count))


class JointRecipe(Recipe):
    """Train the encoder, the value network and the policy together."""

    labels: Annotated[tuple[Label, ...], BeforeValidator(_listed)] = ()
    """Besides the span: yes or no (`kind`), the question's type, and QuAC's two labels."""
    heads: Heads = Heads()
    pointer: PointerSettings | None = None
    """If given, a pointer reader takes the place of the Transformer."""
    answer_weight: NonNegativeFloat = 1.0
    evidence_weight: NonNegativeFloat = 0.7
    stage_one_share: Annotated[float, Field(ge=0, lt=1)] = 0.6
    """With `heads.sketchy`, the share of the warm-up in which one encoder learns every task."""
    length: PositiveInt = 192
    """The sequence length, of which 64 tokens are kept for the question."""
    steps: PositiveInt = 400
    """Optimiser steps, the warm-up's included."""
    warm_up_share: Share = 0.85
    """The share of the steps that learn on fixed-stride windows, without episodes."""
    warm_up_stride: PositiveInt = 64
    warm_up_misses: NonNegativeFloat = 0.4
    """For each question, the mean number of windows without the answer, beside one with it."""
    batch: PositiveInt = 8
    """Questions in an optimiser step, over all workers."""
    micro_batch: PositiveInt = 4
    """Questions in memory at once. Gradients accumulate over a step's micro-batches."""
    frozen_layers: NonNegativeInt = 3
    """This many of the lowest layers stay as they are, and with any of them the embeddings."""
    learning_rate: PositiveFloat = 1e-4
    head_learning_rate: PositiveFloat = 1e-3
    navigator_learning_rate: PositiveFloat = 2e-3
    anchor: NonNegativeFloat = 1.0
    """Holds a trained policy, and what it observes, near where they began. 0 sets them free."""
    mixed_precision: bool | None = None
    """By default on a GPU, and on a CPU that has bf16."""
    held_out_questions: PositiveInt = 200
    evaluations: PositiveInt = 2
    """Spread over the steps after the warm-up. The best one's model is kept."""
    checkpoint_steps: PositiveInt = 100

    @property
    def warm_up_steps(self) -> int:
        return int(self.steps * self.warm_up_share)

    @property
    def scored_questions(self) -> int:
        """A trial of a few steps scores fewer."""
        return max(round(self.held_out_questions * min(self.steps / 40, 1)), 4)

    @property
    def stage_one_steps(self) -> int:
        return int(self.warm_up_steps * self.stage_one_share)


_PAPER = {
    "model": "google-bert/bert-large-uncased",
    "actions": "strides",
    "reads": 6,
    "length": 512,
    "steps": 40_000,
    "warm_up_share": 0.3,
    "warm_up_misses": 5,
    "micro_batch": 1,
    "frozen_layers": 0,
    "learning_rate": 1e-5,
    "navigator_learning_rate": 2e-4,
    "held_out_questions": 2000,
    "evaluations": 10,
    "checkpoint_steps": 500,
}
_NEW_ANSWERS = {"anchor": 0}
"""Where answers are of a kind that the value network has not met, it does better left free."""

_HOPS = {"labels": ["kind"], "length": 288, "steps": 160, "warm_up_share": 0.95, "evaluations": 1}
_HOPS |= _NEW_ANSWERS | {"micro_batch": 2}  # An episode's many reads are all in memory at once.
_MULTITASK = {
    "evidence": True,
    "element_hops": 2,
    "self_attention": True,
    "rcnn": True,
    "layers": 4,
}
_POINTER = {"pointer": {"layers": 3}, "steps": 400, "warm_up_share": 0.99, "warm_up_misses": 0.25}
_POINTER |= {"batch": 32, "micro_batch": 32, "learning_rate": 3e-3, "mixed_precision": False}


def _sizes(small: dict[str, Any], **paper: Any) -> dict[str, dict[str, Any]]:
    return {"small": small, "paper": small | _PAPER | paper}


_BUILT_IN: dict[str, tuple[type[PolicyRecipe | JointRecipe], dict[str, dict[str, Any]]]] = {
    "policy": (PolicyRecipe, {"small": {}}),
    # Six strides never pass token 770, and TriviaQA's pages are far longer.
    "triviaqa": (JointRecipe, _sizes({}, actions="skim")),
    "coqa": (JointRecipe, _sizes(_NEW_ANSWERS | {"labels": ["kind"]})),
    "quac": (JointRecipe, _sizes(_NEW_ANSWERS | {"labels": ["yesno", "followup"]})),
    "knowledge": (JointRecipe, _sizes({"knowledge": ["wordnet"]})),
    "multitask": (JointRecipe, {"small": _HOPS | {"heads": _MULTITASK}}),
    "hierarchical": (
        JointRecipe,
        {"small": _HOPS | {"heads": {"evidence": True, "sketchy": True}}},
    ),
    "syntax-graph": (JointRecipe, {"small": {"labels": ["asks"], "heads": {"syntax": True}}}),
    "pointer": (JointRecipe, {"small": _POINTER}),
}
_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")


def load_recipe(
    source: str, overrides: Mapping[str, Any]
) -> tuple[str, PolicyRecipe | JointRecipe]:
    """A built-in recipe by its name, or from a TOML file that names one under `recipe`.

    The keys of `overrides` may be dotted, as in `ppo.epochs`.
    """
    given = {"recipe": source} if source in _BUILT_IN else flatten(_read_toml(source))
    given |= flatten(overrides)
    name, size = str(given.pop("recipe", None)), str(given.pop("size", "small"))
    if name not in _BUILT_IN:
        raise InputError(f"{source} must say which `recipe` it changes: {', '.join(_BUILT_IN)}")
    kind, sizes = _BUILT_IN[name]
    if size not in sizes:
        raise InputError(f"the size of {name} is {' or '.join(sizes)}, not {size}")
    settings: dict[str, Any] = {}
    for key, value in [*flatten(sizes[size]).items(), *given.items()]:
        settings = _with(settings, key.split("."), value)
    try:
        return name, kind.model_validate(settings)
    except ValidationError as error:
        if (fault := error.errors()[0])["type"] not in _UNKNOWN_KEY:
            raise InputError(f"bad setting {explain(error)}") from error
        key = ".".join(map(str, fault["loc"]))
        close = difflib.get_close_matches(
            key, flatten(kind.model_validate(sizes[size]).model_dump()), n=1
        )
        hint = f": did you mean {close[0]}?" if close else ""
        raise InputError(f"{name} has no setting {key}{hint}") from error


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _with(settings: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    table = settings if isinstance(settings, dict) else {}
    return table | {path[0]: _with(table.get(path[0]), path[1:], value)}


def _read_toml(source: str) -> dict[str, Any]:
    if not Path(source).is_file():
        raise InputError(f"unknown recipe {source}: give {', '.join(_BUILT_IN)} or a TOML file")
    try:
        return tomllib.loads(Document.load(source).text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}") from error
