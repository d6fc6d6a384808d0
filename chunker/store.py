"""A cache of bytes by key on disk, which several processes may share."""

import logging
import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Store:
    """It never fails. A damaged file is started again, and one that cannot be written is read."""

    def __init__(self, file: Path) -> None:
        self._file, self._is_writable = file, True
        self._database: sqlite3.Connection | None = None
        try:
            self._open()
        except (OSError, sqlite3.DatabaseError) as error:
            self._recover(error)

    def get(self, key: bytes) -> bytes | None:
        if self._database is None:
            return None
        try:
            row = self._database.execute("SELECT * FROM reads WHERE key = ?", (key,)).fetchone()
        except sqlite3.DatabaseError as error:
            self._recover(error)
            return None
        # SQLite reads the lost end of a file as zeros, and does not notice.
        is_whole = row and isinstance(row[1], bytes) and row[1] == _checksummed(key, row[1][4:])
        return bytes(row[1][4:]) if is_whole else None

    def put(self, values: Mapping[bytes, bytes]) -> None:
        if self._database is None or not self._is_writable:
            return
        rows = [(key, _checksummed(key, value)) for key, value in values.items()]
        try:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO reads VALUES (?, ?)", rows)
        except sqlite3.DatabaseError as error:
            self._recover(error)

    def _open(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._database = sqlite3.connect(self._file, timeout=60, check_same_thread=False)
        self._database.execute(
            "CREATE TABLE IF NOT EXISTS reads (key BLOB PRIMARY KEY, value BLOB)"
        )

    def _recover(self, error: Exception) -> None:
        if self._database and getattr(error, "sqlite_errorname", "").startswith(_DAMAGED):
            self._database.close()
            self._database = None
            with suppress(OSError, sqlite3.DatabaseError):
                self._file.unlink(missing_ok=True)
                return self._open()
        if self._is_writable:
            self._is_writable, cause = False, getattr(error, "strerror", error)
            log.warning("Reads are not kept: cannot write to %s: %s.", self._file.parent, cause)
        return None


def _checksummed(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(key + value).to_bytes(4) + value
