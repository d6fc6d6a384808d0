"""A navigator is all that Chunker learns on top of an encoder. This opens a stored one."""

import json
import logging
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from chunker.cache import cached_folder
from chunker.errors import InputError, ModelError, first_line
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.question import QUESTION_ROOM
from chunker.keywords.regions import GRID
from chunker.keywords.search import Scorers
from chunker.reading.actions import LEARNABLE, Skim, Strides
from chunker.runtime import Network, onnx_network
from chunker.storage import digest

log = logging.getLogger(__name__)

FORMAT = 3
"""Earlier formats lack some settings and tables, whose defaults are what they meant."""

SETTINGS, WEIGHTS, LEXICON = "chunker.json", "weights.safetensors", "lexicon.json"
FILES = (SETTINGS, WEIGHTS, LEXICON)
UNFINISHED = "run.json"
"""A folder has this while training is writing to it."""

OWN_ENCODER = "encoder"
"""A model that was trained on a local checkpoint keeps a copy of it in this subfolder."""

DEFAULT = Path(__file__).parent / "default"

_EXPORT_VERSION = 2
"""Raise this when a network's code changes, so that old exports go unused."""


@dataclass(frozen=True)
class Settings:
    encoder: str
    window: int = 96
    actions: str = "skim"
    abstain_below: float | None = None
    reads: int | None = None
    """An episode's budget, if it is not the action set's own."""
    vector_size: int = 0
    bound_to: str | None = None
    """The identity of the encoder whose chunk vectors the value network reads, if it reads any."""
    word_vectors: int = 0
    """The rows of the word scorer's table. With none, there is no word scorer."""
    digests: bool = False
    """Jumps lead to the likeliest sentences together, and not to one stretch of text."""
    record: dict[str, Any] = field(default_factory=dict)
    """How it was trained: recipe, data, seed and held-out figures."""
    format: int = FORMAT

    @property
    def action_set(self) -> Skim | Strides:
        actions = LEARNABLE[self.actions]
        return replace(actions, budget=self.reads or actions.budget)

    @property
    def networks(self) -> tuple[str, ...]:
        return ("keywords", "value", "policy", *["words"] * bool(self.word_vectors))

    @classmethod
    def load(cls, folder: Path) -> "Settings":
        try:
            stored = json.loads((folder / SETTINGS).read_bytes())
            if (version := stored["format"]) in range(1, FORMAT + 1):
                return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(folder, error) from error
        raise ModelError(f"{folder} has format {version}, which needs a later release of Chunker")


@dataclass(frozen=True)
class Navigator:
    settings: Settings
    lexicon: Lexicon
    keywords: Network
    value: Network
    policy: Network
    fingerprint: str
    """Stands for the stored weights and lexicon."""
    words: Network | None = None

    @property
    def scorers(self) -> Scorers:
        return Scorers(self.lexicon, self.keywords, self.words)

    @classmethod
    def load(cls, folder: Path = DEFAULT) -> "Navigator":
        """Its networks run in ONNX Runtime, exported on first use."""
        Settings.load(folder)  # An unknown format is named before anything else is tried.
        return cls.exported(folder, exported_networks(folder))

    @classmethod
    def exported(cls, folder: Path, graphs: Path) -> "Navigator":
        """`graphs` is where `NavigatorModules.export` wrote the networks of `folder`."""
        settings, lexicon = Settings.load(folder), load_lexicon(folder)
        networks = {n: onnx_network(graphs / f"{n}.onnx", threads=1) for n in settings.networks}
        stored = sha256(b"".join((folder / name).read_bytes() for name in (WEIGHTS, LEXICON)))
        return cls(settings, lexicon, **networks, fingerprint=stored.hexdigest())


def exported_networks(folder: Path) -> Path:
    try:
        key = digest(_EXPORT_VERSION, (folder / WEIGHTS).read_bytes().hex())
    except OSError as error:
        raise damaged(folder, error) from error

    def build(draft: Path) -> None:
        from chunker.navigator.modules import NavigatorModules

        log.warning("Preparing the reading policy. This happens once.")
        NavigatorModules.load(folder).export(draft)

    return cached_folder(f"navigators/{key}", build)


def load_lexicon(folder: Path) -> Lexicon:
    try:
        return Lexicon(**json.loads((folder / LEXICON).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(folder, error) from error


def window_for(length: int) -> int:
    """The tokens of text in a sequence of `length`, beside the question and four special tokens."""
    if (window := (length - QUESTION_ROOM - 4) // GRID * GRID) < 2 * GRID:
        raise InputError(f"a sequence length must be {QUESTION_ROOM + 4 + 2 * GRID} or more")
    return window


def damaged(folder: Path, cause: Exception) -> ModelError:
    return ModelError(f"the model in {folder} is damaged: {first_line(cause)}")
