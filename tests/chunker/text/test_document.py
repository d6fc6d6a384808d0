import io
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from chunker import Document, InputError
from chunker.text import document

TEXT = "Zoë paid €5 at the café, “as agreed”.\r\nThen she left for São Paulo.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", [TEXT, "Zoë won.", "Plain words. " * 5000 + TEXT])
def test_common_encodings_give_the_same_text(tmp_path, encoding, text):
    file = tmp_path / "note.txt"
    file.write_bytes(text.encode(encoding))
    assert Document.load(file) == Document(text, file)


@pytest.mark.parametrize(
    "text",
    [
        "会议于周二在京都举行。",
        "🙂\x10 \r\n Zoë won.",
        "\x1b[31mred\x1b[0m \x1b]0;title\x07 Ida won.",
        "|---|---|\n|→|±|\n|§§|¶¶|\n",
        "Ã© is how é looks when it is misread.",
    ],
)
def test_unusual_utf8_is_still_read_as_utf8(tmp_path, text):
    file = tmp_path / "note.md"
    file.write_bytes(text.encode())
    assert Document.load(file).text == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \r\n\t", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a picture"),
        (bytes(range(256)) * 10, "binary"),
        (b"text\x00\x00\x00more", "binary"),
    ],
)
def test_a_file_without_text_is_refused_by_name(tmp_path, content, cause):
    file = tmp_path / "input.txt"
    file.write_bytes(content)
    with pytest.raises(InputError, match=rf"input\.txt is {cause}"):
        Document.load(file)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            Document.load(path)


def test_text_past_the_limit_is_refused():
    with pytest.raises(InputError, match="50,000,000 characters"):
        Document("a" * (document.MAX_CHARACTERS + 1))


def test_linked_folders_are_read_once_and_a_dead_link_is_named(tmp_path, caplog):
    for name in ("docs/own/a.txt", "shared/b.txt", "private.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Ida won.")
    links = {"docs/linked": "shared", "docs/again": "docs/own", "docs/up": ".", "docs/dead": "gone"}
    for link, target in (links | {"shared/back": "docs"}).items():
        (tmp_path / link).symlink_to(tmp_path / target)
    found = document.files_in(tmp_path / "docs")
    assert found == [tmp_path / "docs/linked/b.txt", tmp_path / "docs/own/a.txt"]
    assert "dead: its link leads nowhere" in caplog.text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")).filter(str.strip))
@example("The rent is €900.")
@example("GIF89a is a format. +AGE- ~{ab~}")
@settings(max_examples=500)
def test_no_valid_utf8_is_garbled(text):
    assert Document.read(io.BytesIO(text.encode()), Path("a.txt")).text == text
