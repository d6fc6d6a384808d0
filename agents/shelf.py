"""Where a run's checkpoints lie: a folder, or any URI that PyArrow can open."""

from contextlib import suppress
from pathlib import Path

from pyarrow import ArrowException, fs

from chunker.errors import InputError, first_line
from chunker.storage import check_writable, write_atomically


class Shelf:
    """Each file is replaced whole or not at all."""

    def __init__(self, location: str) -> None:
        try:
            uri = location if "://" in location else Path(location).absolute().as_uri()
            self._files, self._folder = fs.FileSystem.from_uri(uri)
        except ArrowException as error:
            raise InputError(f"cannot use {location}: {first_line(error)}") from error
        self._is_local = isinstance(self._files, fs.LocalFileSystem)
        if self._is_local:
            check_writable(Path(self._folder))

    def get(self, name: str) -> bytes | None:
        try:
            with self._files.open_input_stream(f"{self._folder}/{name}") as stream:
                return bytes(stream.read())
        except FileNotFoundError:
            return None

    def put(self, name: str, content: bytes) -> None:
        file = f"{self._folder}/{name}"
        if self._is_local:
            write_atomically(Path(file), content)
            return
        with self._files.open_output_stream(f"{file}.draft") as stream:
            stream.write(content)
        self._files.move(f"{file}.draft", file)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self._files.delete_dir(self._folder)
