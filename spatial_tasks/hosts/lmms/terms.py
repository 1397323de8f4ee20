"""What goes to a wrapper with one of our requests, besides what the host puts in it."""

from typing import NamedTuple

from spatial_tasks.running.tool_turns import ToolTurns

TERMS = "spatial_tasks"
"""The key of a request's `Terms` in its metadata. Other people's requests have none."""


class Terms(NamedTuple):
    system_prompt: str
    seed: int | None
    """For a server or engine that seeds each request by itself."""
    tool_turns: ToolTurns | None = None
    """For a step of the agent with native calls."""
