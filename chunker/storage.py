"""Files and folders that appear whole or not at all, and the cache that is made of them."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path


def cache_root() -> Path:
    return Path(os.environ.get("CHUNKER_CACHE") or user_cache_path("chunker"))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a draft folder that becomes `target` if the block succeeds."""
    draft = target.parent / f".{target.name}.draft-{uuid.uuid4().hex}"
    draft.mkdir(parents=True)
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        if target.is_dir():
            target.rmdir()  # Fails unless it is empty, so nothing is ever overwritten.
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_atomically(file: Path, content: bytes) -> None:
    """Replace `file` with `content`, or else leave it as it was."""
    draft = file.with_name(f".{file.name}.draft")
    try:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    except OSError as error:
        raise OSError(f"cannot write {file}: {error.strerror}") from error
    finally:
        draft.unlink(missing_ok=True)


def check_writable(folder: Path) -> None:
    """Make the folder, and fail now if results could not be written to it hours from now."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot write to {folder}: {error.strerror}") from error


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """A folder of the cache, built on first use. Other processes that need it wait for it."""
    target = cache_root() / name
    if not target.is_dir():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                for abandoned in target.parent.glob(f".{target.name}.draft-*"):
                    shutil.rmtree(abandoned)
                with atomic_folder(target) as draft:
                    build(draft)
    return target
