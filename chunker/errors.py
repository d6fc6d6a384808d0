"""The errors that Chunker raises on purpose."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line and names the cause."""


class UnaskableError(InputError):
    """This one question cannot be put to these documents. Others may be."""


class UnreadableError(InputError):
    """A file cannot be read. The message goes on from its name: "is encrypted"."""


class ModelError(InputError):
    """A model cannot be found, fetched or opened."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]
