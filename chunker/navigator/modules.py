"""A navigator's networks in PyTorch: to train, to store and to export."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from chunker.keywords import shortlist
from chunker.keywords.lexicon import Lexicon
from chunker.keywords.matches import CHANNELS, TERM_FEATURES
from chunker.keywords.question import KINDS
from chunker.navigator import navigator
from chunker.navigator.keyword_scorer import KeywordScorer
from chunker.navigator.navigator import Navigator, Settings
from chunker.navigator.policy_network import PolicyNetwork
from chunker.navigator.value_network import ValueNetwork
from chunker.navigator.word_scorer import WordScorer
from chunker.reading.assessment import INPUT_SHAPES, MEMORY
from chunker.reading.observation import OBSERVATION_SIZE
from chunker.text.sentences import SENTENCE_FEATURES
from chunker.torch_runtime import export, torch_network


class NavigatorModules(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.keywords = KeywordScorer()
        self.words = WordScorer(settings.word_vectors) if settings.word_vectors else None
        self.value = ValueNetwork(settings.vector_size)
        self.policy = PolicyNetwork(OBSERVATION_SIZE, len(settings.action_set.names))

    @classmethod
    def load(cls, folder: Path) -> "NavigatorModules":
        try:
            with torch.random.fork_rng(devices=[]):  # Opening a model leaves users' seeds alone.
                modules = cls(Settings.load(folder))
            modules.load_state_dict(load_file(folder / navigator.WEIGHTS))
        except (OSError, SafetensorError, RuntimeError, KeyError) as error:
            raise navigator.damaged(folder, error) from error
        return modules.eval()

    def take_from(self, other: "NavigatorModules", with_policy: bool) -> None:
        """Start from `other`'s weights. Those for a chunk vector or word that it lacks are 0."""
        self.keywords.load_state_dict(other.keywords.state_dict())
        if self.words and other.words:
            added = len(self.words.vectors) - len(other.words.vectors)
            vectors = nn.functional.pad(other.words.vectors, (0, 0, 0, added))
            self.words.load_state_dict(other.words.state_dict() | {"vectors": vectors})
        widths = {name: weight.shape[-1] for name, weight in self.value.state_dict().items()}
        theirs = other.value.state_dict().items()
        self.value.load_state_dict(
            {k: nn.functional.pad(w, (0, widths[k] - w.shape[-1])) for k, w in theirs}
        )
        if with_policy:
            self.policy.load_state_dict(other.policy.state_dict())

    def save(self, folder: Path, settings: Settings, lexicon: Lexicon) -> None:
        stored = {"format": settings.format, **asdict(settings)}
        (folder / navigator.SETTINGS).write_text(json.dumps(stored, indent=2) + "\n")
        (folder / navigator.LEXICON).write_text(json.dumps(asdict(lexicon), separators=(",", ":")))
        (folder / navigator.WEIGHTS).write_bytes(save(self.state_dict()))

    def live(self, settings: Settings, lexicon: Lexicon) -> Navigator:
        """A navigator that runs these very modules, and so follows their training."""
        networks = {name: torch_network(self.get_submodule(name)) for name in settings.networks}
        return Navigator(settings, lexicon, **networks, fingerprint="live")

    def export(self, folder: Path) -> None:
        # In these shapes, None stands for an axis whose length varies.
        inputs: dict[str, dict[str, tuple[int | None, ...]]] = {
            "keywords": {
                "channels": (1, len(CHANNELS), None, None),
                "terms": (1, None, TERM_FEATURES),
                "sentences": (1, None, SENTENCE_FEATURES),
                "kinds": (1, len(KINDS)),
            },
            "value": {name: (None, *shape) for name, shape in INPUT_SHAPES.items()},
            "policy": {"observations": (None, OBSERVATION_SIZE)},
        }
        if self.value.vector_size:
            inputs["value"]["vectors"] = (None, MEMORY, self.value.vector_size)
        for name, shapes in inputs.items():
            export(self.get_submodule(name), shapes, folder / f"{name}.onnx")
        if self.words:
            shapes = {name: (1, *shape) for name, shape in shortlist.INPUTS.items()}
            export(self.words, shapes, folder / "words.onnx", integers=shortlist.INTEGERS)
