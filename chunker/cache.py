"""Folders that are built once and kept. Damage to them, or a full disk, costs time and no more."""

import errno
import json
import logging
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from chunker.storage import atomic_folder

log = logging.getLogger(__name__)

_MANIFEST = ".manifest"
_CHECKSUMMED_BYTES = 8_000_000
"""A larger file is checked by its size alone, since reading it would slow every start."""

_NEARLY_FULL_BYTES = 1_000_000
_UNWRITABLE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}


def cache_root() -> Path:
    return Path(os.environ.get("CHUNKER_CACHE") or user_cache_path("chunker"))


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """A folder of the cache, built unless it is whole. Other processes that need it wait for it.

    If the cache cannot take it, it is built in a temporary folder that lasts for this process.
    """
    try:
        return _built(cache_root() / name, build)
    except _UnwritableError as error:
        log.warning("The cache is not used: %s. Set CHUNKER_CACHE to move it.", error)
        return _built(Path(_temporary_root().name) / name, build)


class _UnwritableError(OSError):
    pass


@cache
def _temporary_root() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="chunker-", ignore_cleanup_errors=True)


def _built(target: Path, build: Callable[[Path], None]) -> Path:
    if _is_whole(target):
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{target}.lock").acquire()
    except OSError as error:
        raise _unwritable(target, error.strerror) from error
    with lock:
        if not _is_whole(target):
            _rebuild(target, build)
    return target


def _rebuild(target: Path, build: Callable[[Path], None]) -> None:
    for leftover in [target, *target.parent.glob(f".{target.name}.draft-*")]:
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        with atomic_folder(target) as draft:
            try:
                build(draft)
            except Exception as error:  # Each library has its own way to say that a disk is full.
                if shutil.disk_usage(draft).free < _NEARLY_FULL_BYTES:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
                raise
            (draft / _MANIFEST).write_text(_describe(draft))
    except OSError as error:
        if error.errno in _UNWRITABLE:
            raise _unwritable(target, error.strerror) from error
        raise


def _unwritable(target: Path, cause: str | None) -> _UnwritableError:
    return _UnwritableError(f"cannot write to {target.parent}: {cause}")


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _MANIFEST).read_bytes() == _describe(folder).encode()
    except OSError:
        return False


def _describe(folder: Path) -> str:
    sizes = {file: file.stat().st_size for file in sorted(folder.glob("[!.]*"))}
    return json.dumps(
        {
            file.name: [size, zlib.crc32(file.read_bytes()) if size <= _CHECKSUMMED_BYTES else None]
            for file, size in sizes.items()
        }
    )
