import os

import pytest

from chunker import InputError
from chunker.storage import atomic_folder, check_output, write_atomically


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


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_what_is_replaced_keeps_its_permissions_and_its_links(tmp_path, mode):
    (file := tmp_path / "table").write_text("old")
    (link := tmp_path / "link").symlink_to(file)
    file.chmod(mode)
    write_atomically(link, b"new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", mode)
    assert link.is_symlink()

    (folder := tmp_path / "folder").mkdir(0o700)
    with atomic_folder(folder):
        pass
    assert folder.stat().st_mode & 0o777 == 0o700
    assert sorted(tmp_path.iterdir()) == [folder, link, file]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_no_output_under_any_name(tmp_path, link):
    (data := tmp_path / "data").write_text("precious")
    link(data, tmp_path / "other")
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "other", [tmp_path / "absent", data], is_ours=lambda _: True)


def test_an_output_is_new_or_empty_or_ours(tmp_path):
    for name in ("", "ours", "theirs"):
        (tmp_path / f"{name}.txt").write_text(name)
    os.mkfifo(tmp_path / "pipe")
    refused = []
    for name in ("new/deep", ".txt", "ours.txt", "theirs.txt", "pipe", "new"):
        try:
            check_output(tmp_path / name, is_ours=lambda file: file.read_text() == "ours")
        except InputError:
            refused.append(name)
    assert refused == ["theirs.txt", "pipe", "new"]
