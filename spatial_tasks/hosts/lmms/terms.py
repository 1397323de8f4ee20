"""What goes to a wrapper with one of our requests, besides what the host puts in it."""

from typing import NamedTuple

TERMS = "spatial_tasks"
"""The key of a request's `Terms` in its metadata. Other people's requests have none."""


class Terms(NamedTuple):
    system_prompt: str
    seed: int | None
    """For a server or engine that seeds each request by itself."""
