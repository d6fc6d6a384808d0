"""A table of bytes by key on disk, which several processes may share."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path


class Store:
    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._file = file
        self._database = sqlite3.connect(file, timeout=60, check_same_thread=False)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS reads (key BLOB PRIMARY KEY, value BLOB)"
        )

    def get(self, key: bytes) -> bytes | None:
        row = self._database.execute("SELECT * FROM reads WHERE key = ?", (key,)).fetchone()
        return row[1] if row else None

    def put(self, values: Mapping[bytes, bytes]) -> None:
        try:
            with self._database:
                self._database.executemany(
                    "INSERT OR IGNORE INTO reads VALUES (?, ?)", values.items()
                )
        except sqlite3.OperationalError as error:  # Such as a full disk.
            raise OSError(f"cannot write to the cache {self._file}: {error}") from error
