"""Keep a document's index only while the document has a handle, or is being asked."""

import ctypes
import gc
import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from chunker.service.handles import Handles
from chunker.text.document import Document
from chunker.text.index import IndexCache

log = logging.getLogger(__name__)


class Retention:
    """Each replica has its own, beside its own indexes. It knows a text only by its hash."""

    def __init__(self, handles: Handles, indexes: IndexCache) -> None:
        self._handles, self._indexes, self._lock = handles, indexes, Lock()
        self._has_garbage = False
        self._holders: dict[object, int] = {}
        """The hash of the text that each handle, and each request under way, holds."""

    def note(self, handle: str, document: Document) -> None:
        with self._lock:
            self._holders[handle] = hash(document.text)

    @contextmanager
    def holding(self, document: Document) -> Iterator[None]:
        with self._lock:
            self._holders[request := object()] = hash(document.text)
        try:
            yield
        finally:
            with self._lock:
                del self._holders[request]

    def sweep(self) -> None:
        with self._lock:
            handles = [holder for holder in self._holders if isinstance(holder, str)]
        ended = self._handles.ended(handles)
        with self._lock:
            for handle in ended:
                self._holders.pop(handle, None)
            held = set(self._holders.values())
            if self._indexes.keep_only(lambda documents: hash(documents[0].text) in held) or ended:
                self._has_garbage = True

    @contextmanager
    def sweeping(self, seconds: float) -> Iterator[None]:
        """In a thread, since an idle service must forget too."""

        def repeat() -> None:
            while not stopped.wait(seconds):
                try:
                    self.sweep()
                except Exception as error:  # On Ray, the handles' actor may be restarting.
                    log.warning("Expired documents could not be dropped this time: %r", error)
                if self._has_garbage:
                    self._has_garbage = False
                    _release_memory()

        stopped = Event()
        Thread(target=repeat, name="retention", daemon=True).start()
        try:
            yield
        finally:
            stopped.set()


def _release_memory() -> None:
    gc.collect()  # A failed request's traceback may still hold its text.
    if platform.libc_ver()[0] == "glibc":  # It keeps what threads have freed, until it is asked.
        ctypes.CDLL(None).malloc_trim(0)
