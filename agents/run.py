"""A training run's folder: its settings, checkpoints and curves, and at last its model."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from chunker.errors import InputError
from chunker.navigator.navigator import SETTINGS, UNFINISHED
from chunker.storage import atomic_folder, check_writable, digest, write_atomically
from chunker_agents.recipes import Recipe, flatten
from chunker_agents.shelf import Shelf
from chunker_knowledge.base import ARRAYS

log = logging.getLogger(__name__)

LATEST, BEST = "latest.safetensors", "best.safetensors"

_LOCK, _STAGING = ".lock", ".model"
_CHECKPOINT_FORMAT = 1


class Run:
    def __init__(
        self, name: str, recipe: Recipe, data: Sequence[Path], out: Path, storage: str | None = None
    ) -> None:
        """This only looks at `out`, so that a refusal comes before any slow work."""
        self.out, self._storage = out.absolute(), storage
        self.record: dict[str, Any] = {
            "recipe": {"name": name, **recipe.model_dump(mode="json")},
            "data": [f"{file.parent.name}/{file.name}" for file in map(Path.resolve, data)],
        }
        settings = flatten(self.record["recipe"]) | {"data": list(map(_fingerprint, data))}
        stored = (Path(folder).expanduser() / ARRAYS for folder in recipe.knowledge or ())
        settings["data"] += [_fingerprint(file) for file in stored if file.is_file()]
        self._settings = {"format": _CHECKPOINT_FORMAT, **settings, "storage": storage}
        self.id = digest(self._settings)
        self._check(out)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Begin or resume. Only one process may."""
        check_writable(self.out)
        try:
            lock = FileLock(self.out / _LOCK, blocking=False).acquire()
        except Timeout as error:
            raise InputError(f"another process is training into {self.out}") from error
        with lock:
            self._check(self.out)
            if (self.out / UNFINISHED).exists():
                log.info("Resuming the run in %s.", self.out.name)
            _ = self.shelf  # A storage that cannot be used must not be recorded.
            write_atomically(self.out / UNFINISHED, json.dumps(self._settings, indent=2).encode())
            yield

    @cached_property
    def shelf(self) -> Shelf:
        if self._storage is None:
            return Shelf(str(self.out / "checkpoints"))
        address, mark, query = self._storage.partition("?")
        return Shelf(f"{address.rstrip('/')}/{self.out.name}-{self.id[:8]}{mark}{query}")

    def publish(self, write_model: Callable[[Path], None]) -> None:
        """The file that makes the folder a model comes last, and then the checkpoints go."""
        staging = self.out / _STAGING
        for leftover in [staging, *self.out.glob(f".{_STAGING}.draft-*")]:
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            with atomic_folder(staging) as draft:
                write_model(draft)
        except (OSError, SafetensorError) as error:
            raise OSError(f"cannot write the model to {self.out}: {error}") from error
        for part in sorted(staging.iterdir(), key=lambda part: part.name == SETTINGS):
            shutil.rmtree(self.out / part.name, ignore_errors=True)
            part.replace(self.out / part.name)
        staging.rmdir()
        self.shelf.remove()
        for name in (UNFINISHED, _LOCK):
            (self.out / name).unlink(missing_ok=True)

    def _check(self, out: Path) -> None:
        if (out / SETTINGS).exists():
            raise InputError(f"{out} already holds a finished model: choose a new folder")
        if (out / UNFINISHED).is_file():
            stored = json.loads((out / UNFINISHED).read_bytes())
            # A setting that a later release adds is not among the stored ones.
            if changed := [key for key in stored if stored[key] != self._settings.get(key)]:
                was = ", ".join(
                    "other data" if k == "data" else f"{k}={stored[k]}" for k in changed
                )
                raise InputError(
                    f"{out} holds a run with {was}: repeat that, or choose a new folder"
                )
            self.id = digest(stored)
            self._settings = stored
        elif out.exists() and (not out.is_dir() or any(map(_is_foreign, out.iterdir()))):
            raise InputError(f"{out} already exists: choose a new folder")


def _is_foreign(entry: Path) -> bool:
    """A run that was stopped as it began leaves only a lock, a draft and an empty folder."""
    is_empty_folder = entry.is_dir() and not any(entry.iterdir())
    return not is_empty_folder and entry.name not in (_LOCK, f".{UNFINISHED}.draft")


def _fingerprint(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
