import errno
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chunker import Document, Reader
from chunker.cache import cache_root, cached_folder
from chunker.store import Store

VALUES = {bytes([n]): bytes([n + 1]) * 1500 for n in range(20)}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CHUNKER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_cached_folder_is_built_once_and_clears_a_killed_build():
    (abandoned := cache_root() / "things" / ".one.draft-dead").mkdir(parents=True)
    builds = []
    assert cached_folder("things/one", builds.append) == cached_folder("things/one", builds.append)
    assert len(builds) == 1
    assert not abandoned.exists()


@pytest.mark.parametrize("name", ["small", "large", ".manifest"])
@pytest.mark.parametrize("harm", ["cut", "delete"])
def test_a_damaged_folder_is_built_again(cache, name, harm):
    def build(folder):
        (folder / "small").write_bytes(b"12")
        (folder / "large").write_bytes(b"1" * 9_000_000)

    file = cached_folder("one", build) / name
    whole = file.read_bytes()
    file.unlink() if harm == "delete" else file.write_bytes(whole[:-1])
    assert (cached_folder("one", build) / name).read_bytes() == whole


def test_answers_are_the_same_after_all_cached_files_are_cut(cache, tiny_checkpoint, lighthouse):
    def ask():
        reader = Reader.load(tiny_checkpoint).for_data_sets()
        return reader.ask("Where?", Document.load(lighthouse, cache=True))

    before = ask()
    files = [file for file in cache.rglob("[!.]*") if file.is_file()]
    assert {"settings.json", "value.onnx", "text.json"} <= {file.name for file in files}
    for file in files:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert ask() == before


@pytest.mark.parametrize("cause", [errno.ENOSPC, errno.EROFS])
def test_a_cache_that_cannot_be_written_is_named_and_done_without(cache, caplog, cause):
    def build(folder):
        if folder.is_relative_to(cache):
            raise OSError(cause, "No room")
        (folder / "file").write_text("built")

    assert (cached_folder(f"things/{cause}", build) / "file").read_text() == "built"
    assert f"cannot write to {cache}/things: No room" in caplog.text


@given(share=st.floats(0, 1))
def test_a_store_that_is_cut_anywhere_gives_no_wrong_value_and_fills_again(share):
    with tempfile.TemporaryDirectory() as folder:
        Store(file := Path(folder, "store")).put(VALUES)
        file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
        store = Store(file)
        assert all(store.get(key) in (None, value) for key, value in VALUES.items())
        for _ in range(2):  # The first may be what finds the damage.
            store.put(VALUES)
        assert {key: store.get(key) for key in VALUES} == VALUES
