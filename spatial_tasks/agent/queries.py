"""What the agent asks of its backbone, and what comes back. An adapter turns each into a request of its host."""

from typing import NamedTuple

from spatial_tasks.running.tool_turns import ChatTurn, ToolTurns


class OwnPrompt(NamedTuple):
    """The task's own prompt and settings. Any `notes` go before its last piece of text."""

    notes: str = ""


class StepPrompt(NamedTuple):
    """One user turn, with the question's images and this text. With native calls, more turns follow it."""

    text: str
    tool_turns: ToolTurns | None = None


BackboneQuery = OwnPrompt | StepPrompt


class Turn(NamedTuple):
    """A reply of the backbone."""

    text: str
    said: ChatTurn | None = None
    """The whole message, from an endpoint."""
    is_cut_off: bool = False
    seconds: float = 0
