"""Write files and folders that appear whole or not at all, and that destroy nothing."""

import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chunker.errors import InputError

DRAFTS = ".*.draft*"
"""What a process that is killed as it writes may leave behind."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def check_output(
    target: Path,
    inputs: Iterable[Path] = (),
    is_ours: Callable[[Path], bool] | None = None,
    *,
    is_folder: bool = False,
) -> None:
    """Refuse now, and not after hours of work, an output that would destroy a file or would fail.

    It must be new, or empty, or an earlier output of the same kind, which `is_ours` tells.
    """
    if not target.exists():
        return check_writable(Path(os.path.realpath(target)).parent)
    if any(file.exists() and target.samefile(file) for file in inputs):
        raise InputError(f"{target} is also an input: choose another name for the output")
    kind = "folder" if is_folder else "file"
    if not (target.is_dir() if is_folder else target.is_file()):
        raise InputError(f"{target} already exists, and is not a plain {kind}")
    has_content = any(target.iterdir()) if is_folder else target.stat().st_size
    if has_content and not (is_ours and is_ours(target)):
        why = ", and is not an earlier output of this kind" if is_ours else ""
        raise InputError(f"{target} already exists{why}: choose a new {kind}")
    if not os.access(target, os.W_OK):
        raise InputError(f"{target} is read-only: choose a new {kind}")
    return check_writable(target if is_folder else target.resolve().parent)


def check_writable(folder: Path) -> None:
    """Make the folder, and fail if nothing can be written to it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot write to {folder}: {error.strerror}") from error


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a draft folder that becomes `target` if the block succeeds."""
    draft = target.parent / f".{target.name}.draft-{uuid.uuid4().hex}"
    draft.mkdir(parents=True)
    try:
        if target.is_dir():
            _copy_permissions(target, draft)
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
    """Replace `file` with `content`, or else leave it as it was. Its permissions and links stay."""
    target = Path(os.path.realpath(file))
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as stream:
            if target.exists():
                _copy_permissions(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(f"cannot write {file}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(source: Path, draft: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        for owners in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(PermissionError):  # Only root may give a file away.
                os.chown(draft, *owners)
    shutil.copystat(source, draft)
