"""The error that this package raises on purpose."""


class KnowledgeError(ValueError):
    """A source or a knowledge folder cannot be used. The message names the place and the cause."""
