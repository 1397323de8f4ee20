"""Learn what a server did with a part of a request, from its count of input tokens without that part."""

from collections.abc import Callable, Mapping
from typing import Any

from spatial_tasks.running.refusals import LIMITS
from spatial_tasks.scoring import as_text

CountTokens = Callable[[dict[str, Any]], int | None]
"""Sends a request, and returns the number of input tokens that the server reports, or None if it fails."""


def text_bytes(sent: Mapping[str, Any]) -> int:
    """Return the size of a request's texts. A count of tokens that is far below it is made up."""
    return sum(len(as_text(turn["content"] or "").encode()) for turn in sent["messages"])


def for_one_token(sent: Mapping[str, Any]) -> dict[str, Any]:
    return {**sent, **{name: 1 for name in LIMITS if name in sent}}
