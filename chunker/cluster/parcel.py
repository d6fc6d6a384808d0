"""Carry a model's files to nodes that share no file system with the driver."""

from collections.abc import Iterable
from pathlib import Path

import ray

from chunker.cache import cached_folder
from chunker.storage import digest


class Parcel:
    """Files of one folder in Ray's object store. Each node unpacks them once, into its cache."""

    def __init__(self, files: Iterable[Path]) -> None:
        files = list(files)
        self._home, self._node = files[0].parent.absolute(), ray.get_runtime_context().get_node_id()
        self._key = digest([(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files])
        self._contents = {file.name: ray.put(file.read_bytes()) for file in files}

    def open(self) -> Path:
        def unpack(folder: Path) -> None:
            for name, content in self._contents.items():
                (folder / name).write_bytes(ray.get(content))

        if ray.get_runtime_context().get_node_id() == self._node:
            return self._home
        return cached_folder(f"parcels/{self._key}", unpack)
