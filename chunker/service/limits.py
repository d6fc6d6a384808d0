"""What one request, and all of them together, may ask of the service."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 200_000_000
    characters: int = 30_000_000
    """A 5,000-page PDF has about half as many."""
    questions: int = 100
    requests: int = 64
    """Under way at once. They share `request_bytes` five times over."""
    parsing_seconds: float = 120
    kept_characters: int = 200_000_000
    handle_seconds: float = 3600
    """Since a handle's last use."""


DEFAULT_LIMITS = Limits()
