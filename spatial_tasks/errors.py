"""Errors and warnings meant for the user."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from spatial_tasks.secrets import redact

if TYPE_CHECKING:
    from pydantic import ValidationError  # This module loads with every run of a host.

logger = logging.getLogger("spatial_tasks")


class SpatialTasksError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""

    def __init__(self, message: str = "") -> None:
        super().__init__(redact(message))


def warn(message: str) -> None:
    logger.warning("spatial-tasks: warning: %s", redact(message))


def first_problem(error: "ValidationError") -> tuple[str, str]:
    """Return the field, as a dotted path, and what is wrong with it."""
    problem = error.errors()[0]
    return ".".join(map(str, problem["loc"])), problem["msg"]


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """Suggest the names that are nearest to a mistyped one."""
    import difflib

    close = difflib.get_close_matches(name.lower(), known, n=3)
    return f"Did you mean {' or '.join(close)}?" if close else None


def some(names: Iterable[object], limit: int = 5) -> str:
    """Return the first few names, and how many more there are."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
