import pytest

from chunker.storage import atomic_folder, cache_root, cached_folder


def test_a_failed_write_leaves_nothing(tmp_path):
    def write_half():
        with atomic_folder(tmp_path / "model") as draft:
            (draft / "half").write_text("written")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == []


def test_a_folder_with_content_is_never_replaced(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").write_text("precious")
    with pytest.raises(OSError, match="model"), atomic_folder(tmp_path / "model"):
        pass
    assert (tmp_path / "model" / "weights").read_text() == "precious"


def test_a_cached_folder_is_built_once_and_clears_a_killed_build():
    (abandoned := cache_root() / "things" / ".one.draft-dead").mkdir(parents=True)
    builds = []
    assert cached_folder("things/one", builds.append) == cached_folder("things/one", builds.append)
    assert len(builds) == 1
    assert not abandoned.exists()
