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
from chunker.navigator.navigator import DEFAULT, FILES, SETTINGS, UNFINISHED
from chunker.reader import find_model
from chunker.storage import (
    DRAFTS,
    atomic_folder,
    check_output,
    check_writable,
    digest,
    write_atomically,
)
from chunker_agents.recipes import JointRecipe, Recipe, flatten
from chunker_agents.shelf import Shelf
from chunker_knowledge.base import ARRAYS

log = logging.getLogger(__name__)

LATEST, BEST = "latest.safetensors", "best.safetensors"

_LOCK, _STAGING, _START = ".lock", ".model", ".start"
_CONTENTS = {
    "data": "other data",
    "encoder": "another starting encoder",
    "navigator": "another starting navigator",
}
_CHECKPOINT_FORMAT = 1


class Run:
    def __init__(
        self, name: str, recipe: Recipe, data: Sequence[Path], out: Path, storage: str | None = None
    ) -> None:
        """This writes nothing in `out`, so that a refusal comes before any slow work."""
        self.out, self._storage = out.absolute(), storage
        self.record: dict[str, Any] = {
            "recipe": {"name": name, **recipe.model_dump(mode="json")},
            "data": [f"{file.parent.name}/{file.name}" for file in map(Path.resolve, data)],
        }
        settings = flatten(self.record["recipe"]) | {"data": list(map(_fingerprint, data))}
        stored = (Path(folder).expanduser() / ARRAYS for folder in recipe.knowledge or ())
        settings["data"] += [_fingerprint(file) for file in stored if file.is_file()]
        self._check_folder(out)
        self.checkpoint, self.navigator = find_model(recipe.model)
        """What the run starts from."""
        settings |= self._fingerprint_start(recipe)
        self._settings = {"format": _CHECKPOINT_FORMAT, **settings, "storage": storage}
        self.id = digest(self._settings)
        self._check_settings(out)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Begin or resume. Only one process may."""
        check_writable(self.out)
        try:
            lock = FileLock(self.out / _LOCK, blocking=False).acquire()
        except Timeout as error:
            raise InputError(f"another process is training into {self.out}") from error
        with lock:
            self._check_folder(self.out)
            self._check_settings(self.out)
            if (self.out / UNFINISHED).exists():
                log.info("Resuming the run in %s.", self.out.name)
            _ = self.shelf  # A storage that cannot be used must not be recorded.
            write_atomically(self.out / UNFINISHED, json.dumps(self._settings, indent=2).encode())
            self._keep_navigator()
            yield
        if (self.out / SETTINGS).exists():  # Windows cannot delete the lock while it is held.
            (self.out / _LOCK).unlink(missing_ok=True)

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
        shutil.rmtree(self.out / _START, ignore_errors=True)
        (self.out / UNFINISHED).unlink()

    def _fingerprint_start(self, recipe: Recipe) -> dict[str, str]:
        """By content, since a run may resume on another machine."""
        files = self.checkpoint.files
        if isinstance(recipe, JointRecipe) and recipe.pointer and recipe.pointer.vectors:
            files.append(Path(recipe.pointer.vectors).expanduser())
        own = FILES if self.navigator != DEFAULT else ()
        return {
            "encoder": digest(*map(_fingerprint, files)),
            "navigator": digest(*(_fingerprint(self.navigator / name) for name in own)),
        }

    def _keep_navigator(self) -> None:
        """An upgrade may change the shipped one, and the run must still resume."""
        if not (kept := self.out / _START).exists() and (self.navigator / SETTINGS).exists():
            with atomic_folder(kept) as draft:
                for name in FILES:
                    shutil.copyfile(self.navigator / name, draft / name)
        self.navigator = kept

    def _check_folder(self, out: Path) -> None:
        if (out / SETTINGS).exists():
            raise InputError(f"{out} already holds a finished model: choose a new folder")
        check_output(out, is_ours=_is_a_run, is_folder=True)

    def _check_settings(self, out: Path) -> None:
        if not (out / UNFINISHED).is_file():
            return
        stored = json.loads((out / UNFINISHED).read_bytes())
        # A setting that a later release adds is not among the stored ones.
        if changed := [key for key in stored if stored[key] != self._settings.get(key)]:
            was = ", ".join(_CONTENTS.get(key, f"{key}={stored[key]}") for key in changed)
            raise InputError(f"{out} holds a run with {was}: repeat that, or choose a new folder")
        self.id, self._settings = digest(stored), stored


def _is_a_run(folder: Path) -> bool:
    try:
        return {"format", "name", "data"} <= set(json.loads((folder / UNFINISHED).read_bytes()))
    except FileNotFoundError:
        return all(map(_is_leftover, folder.iterdir()))
    except (ValueError, TypeError):
        return False


def _is_leftover(entry: Path) -> bool:
    """A run that was stopped as it began leaves only a lock, a draft and an empty folder."""
    is_empty_folder = entry.is_dir() and not any(entry.iterdir())
    return is_empty_folder or entry.name == _LOCK or entry.match(DRAFTS)


def _fingerprint(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
