"""Find a checkpoint's files: in a folder, in the Hub's cache, or else on the Hub."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from chunker.errors import ModelError, first_line
from chunker.storage import digest

log = logging.getLogger(__name__)

HEADS, SKETCHY, NAMES = "heads.safetensors", "sketchy.safetensors", "names-{}.safetensors"

_OURS = [HEADS, SKETCHY, NAMES.format("*")]
_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]
_TOKENIZERS = ["tokenizer.json", "vocab.*", "*.model"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    @property
    def files(self) -> list[Path]:
        patterns = [*_SETTINGS, *_WEIGHTS, *_OURS]
        return sorted({file for pattern in patterns for file in self.folder.glob(pattern)})

    @property
    def tokenizer_files(self) -> list[Path]:
        """All but the model's own configuration and weights."""
        files = (file for pattern in _SETTINGS for file in self.folder.glob(pattern))
        return [f for f in files if f.name != "config.json" and not f.name.endswith(".index.json")]

    @property
    def fingerprint(self) -> str:
        """Changes whenever a file does, without reading hundreds of megabytes."""
        stats = {file.resolve(): file.stat() for file in self.files}
        return digest([(str(file), s.st_size, s.st_mtime_ns) for file, s in stats.items()])


def find_checkpoint(name: str) -> Checkpoint:
    """The network is used only when the checkpoint is not on this machine."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _from_hub(name)
    if lacking := _lacking(folder):
        raise ModelError(f"{name} is not a Transformers checkpoint: it has no {lacking}")
    return Checkpoint(name, folder)


def _lacking(folder: Path) -> str | None:
    needs = {"config.json": ["config.json"], "weights": _WEIGHTS, "tokenizer": _TOKENIZERS}
    for need, patterns in needs.items():
        if not any(any(folder.glob(pattern)) for pattern in patterns):
            return need
    return _missing_shard(folder)


def _missing_shard(folder: Path) -> str | None:
    """Of the weights that Transformers would open: it prefers safetensors, and a single file."""
    for whole in ("model.safetensors", "pytorch_model.bin"):
        stem, suffix = whole.split(".")
        if (folder / whole).exists():
            return None
        if any(folder.glob(f"{stem}-*.{suffix}")):
            try:
                shards = json.loads((folder / f"{whole}.index.json").read_bytes())["weight_map"]
            except (OSError, ValueError, KeyError):
                return f"readable {whole}.index.json"
            return next((name for name in shards.values() if not (folder / name).exists()), None)
    return None


def _from_hub(name: str) -> Path:
    from huggingface_hub import errors, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except errors.HFValidationError as error:
        raise ModelError(f"unknown model {name}: it is neither a folder nor a Hub name") from error
    if isinstance(config, str) and not _lacking(Path(config).parent):
        return Path(config).parent
    return _download(name)


def _download(name: str) -> Path:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url, snapshot_download

    try:
        # Unlike a download, this does not retry for half a minute when there is no network.
        get_hf_file_metadata(hf_hub_url(name, "config.json"))
    except errors.GatedRepoError as error:
        raise ModelError(f"{name} is gated: ask for access, then run `hf auth login`") from error
    except errors.HfHubHTTPError as error:
        raise ModelError(
            f"unknown model {name}: it is not a folder, "
            f"and the Hugging Face Hub answered {error.response.status_code}"
        ) from error
    except Exception as error:  # The HTTP client's own errors, or offline mode.
        raise ModelError(
            f"{name} is not on this machine, and the Hugging Face Hub cannot be reached: "
            "the first use needs a network"
        ) from error

    log.warning("Downloading %s. This happens once.", name)
    try:
        # Weights come last, so that a folder with all its weights is a whole one.
        folder = Path(snapshot_download(name, allow_patterns=[*_SETTINGS, *_OURS]))
        for weights in _WEIGHTS:
            if _lacking(folder):
                snapshot_download(name, allow_patterns=weights)
    except Exception as error:
        raise ModelError(f"cannot download {name}: {first_line(error)}") from error
    return folder
