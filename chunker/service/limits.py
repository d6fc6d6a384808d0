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
    characters_at_once: int = 75_000_000
    """Of the large documents that are being asked. Further requests wait for their turn."""
    stall_seconds: float = 10
    """A request is dropped if its next 10 kB take longer."""
    parsing_seconds: float = 120
    kept_characters: int = 200_000_000
    handle_seconds: float = 3600
    """Since a handle's last use."""
    sweep_seconds: float = 2
    """How often the caches are rid of documents that have no handle."""


DEFAULT_LIMITS = Limits()

DRAIN_SECONDS = 25
"""What requests get to finish in at shutdown. Kubernetes and systemd wait 30 or more."""
