"""How our questions are known inside the host, which passes on only their messages and their indices."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # This module loads with every run of the host.
    from spatial_tasks.data.clips import Clip
    from spatial_tasks.running.received import Received
    from spatial_tasks.running.refusals import Refusals
    from spatial_tasks.running.tool_turns import ToolTurns
    from spatial_tasks.running.video_server import VideoServer

Message = list[dict[str, Any]]

_INDEX = re.compile(r"(.+:\d+):[0-9a-f]{8}(?:\+[0-9a-f]{8})?", re.DOTALL)


@dataclass
class Exchange:
    """One request on its way through the host's wrapper, and what was seen of it at the model's end."""

    task: str
    request: str
    images: str
    """The checksum of its images."""
    clips: "list[Clip]" = field(default_factory=list, repr=False)
    server: "VideoServer | None" = field(default=None, repr=False)
    refusals: "Refusals | None" = field(default=None, repr=False)
    tool_turns: "ToolTurns | None" = field(default=None, repr=False)
    """For a step of the agent with native calls."""
    seen: "Received | None" = None
    calls: "list[Received]" = field(default_factory=list, repr=False)
    """What was seen of each call of the wrapper. An agent makes several."""


class Text(str):
    """Marks a message as ours, for a wrapper that does not pass on the data set's name."""

    exchange: Exchange

    @classmethod
    def of(cls, text: str, exchange: Exchange) -> "Text":
        marked = cls(text)
        marked.exchange = exchange
        return marked


def our_text(message: object) -> Text | None:
    """Return the first text of a message, if the message is ours."""
    values = (part.get("value") for part in message if isinstance(part, dict)) if isinstance(message, list) else ()
    return next((value for value in values if isinstance(value, Text)), None)


def is_system(part: dict[str, Any]) -> bool:
    return part.get("role") == "system"


def index_of(id_: str, rotation: int, origin: str) -> str:
    return f"{id_}:{rotation}:{hashlib.sha256(origin.encode()).hexdigest()[:8]}"


def request_of(index: object) -> str | None:
    """Return the id and rotation in one of our indices, or None for any other index."""
    return match[1] if (match := _INDEX.fullmatch(str(index))) else None
