"""The files that a command is given: each unreadable one is named, and the others go on."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer

from chunker import Document, InputError
from chunker.escaping import printable
from chunker.progress import track
from chunker.text.document import files_in

STANDARD_INPUT = Path("-")


class Files:
    def __init__(self, paths: Sequence[Path], cache: bool = False) -> None:
        self.paths = list(dict.fromkeys(file for path in paths for file in files_in(path)))
        self._named, self._cache, self._has_failed = paths, cache, False

    def leave_out_of_folders(self, file: Path) -> None:
        self.paths = [p for p in self.paths if p in self._named or not p.samefile(file)]

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Document]:
        for file in self.paths:
            try:
                if file == STANDARD_INPUT:
                    yield Document.read(sys.stdin.buffer, cache=self._cache)
                else:
                    yield Document.load(file, cache=self._cache)
            except InputError as error:
                self.report(str(error))

    def all(self) -> list[Document]:
        documents = list(track(self, "Opening") if len(self) > 1 else self)
        if not documents:
            self.finish()
        return documents

    def report(self, failure: str) -> None:
        print(f"chunker: {printable(failure)}", file=sys.stderr)
        self._has_failed = True

    def finish(self) -> None:
        if self._has_failed:
            raise typer.Exit(1)
