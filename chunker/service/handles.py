"""Documents in bounded memory, under handles that cannot be guessed and that expire."""

import secrets
from collections.abc import Iterable
from threading import Lock

from cachetools import TTLCache

from chunker.service.limits import Limits
from chunker.text.document import Document

_OVERHEAD_CHARACTERS = 10_000


class Handles:
    def __init__(self, limits: Limits) -> None:
        room, self._lock = limits.kept_characters, Lock()
        self._documents: TTLCache[str, Document] = TTLCache(
            room,
            limits.handle_seconds,
            getsizeof=lambda document: min(len(document.text) + _OVERHEAD_CHARACTERS, room),
        )

    def put(self, document: Document) -> str:
        with self._lock:
            self._documents[handle := secrets.token_urlsafe(24)] = document
        return handle

    def get(self, handle: str) -> Document | None:
        with self._lock:
            if document := self._documents.get(handle):
                self._documents[handle] = document  # Its time starts again.
        return document

    def drop(self, handle: str) -> None:
        with self._lock:
            self._documents.pop(handle, None)

    def ended(self, handles: Iterable[str]) -> list[str]:
        """Those that are no longer kept. This also lets go of every expired document."""
        with self._lock:
            self._documents.expire()
            return [handle for handle in handles if handle not in self._documents]
