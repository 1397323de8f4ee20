"""How our questions are known inside the host, which passes on only their messages and their indices."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

Message = list[dict[str, Any]]

_INDEX = re.compile(r"(.+:\d+):[0-9a-f]{8}(?:\+[0-9a-f]{8})?", re.DOTALL)


@dataclass
class Asking:
    """What one task's questions have shown of the wrapper, in this process."""

    task: str
    has_asked: bool = False
    tells_truncation: bool = False
    backbone: str | None = None
    """The model inside the agent, if that is what was asked."""


class Text(str):
    """Marks a message as ours, for a wrapper that does not pass on the data set's name."""

    asking: Asking

    @classmethod
    def of(cls, text: str, asking: Asking) -> "Text":
        marked = cls(text)
        marked.asking = asking
        return marked


def our_text(message: object) -> Text | None:
    """Return the first text of a message, if the message is ours."""
    values = (part.get("value") for part in message if isinstance(part, dict)) if isinstance(message, list) else ()
    return next((value for value in values if isinstance(value, Text)), None)


def is_system(part: dict[str, Any]) -> bool:
    return part.get("role") == "system"


def index_of(id_: str, rotation: int, origin: str, flags: dict[str, str]) -> str:
    """Build an index that differs for other data, frames, prompts and model flags.

    The host reuses earlier replies by index.
    """
    digests = [hashlib.sha256(text.encode()).hexdigest()[:8] for text in (origin, str(sorted(flags.items())))]
    return f"{id_}:{rotation}:{'+'.join(digests if flags else digests[:1])}"


def request_of(index: object) -> str | None:
    """Return the id and rotation in one of our indices, or None for any other index."""
    return match[1] if (match := _INDEX.fullmatch(str(index))) else None
