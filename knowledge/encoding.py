"""The one place where bytes' encoding is judged."""

_UNDECLARED = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
]
"""A short text fits dozens of old encodings, so only these are ever guessed."""


def encoding_of(content: bytes, is_declared: bool = False) -> str:
    """If `is_declared`, the markup names its own. Valid UTF-8 is always taken for UTF-8."""
    import chardet  # Here, so that `--help` does without it.

    choices = None if is_declared else _UNDECLARED
    found = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=choices, prefer_superset=is_declared
    )["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)
