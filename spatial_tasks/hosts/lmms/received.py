"""What goes to a wrapper with one of our requests, and what comes back."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from spatial_tasks.record import Setting, Trace
from spatial_tasks.scoring import FAILED, is_failure

TERMS = "spatial_tasks"
"""The key of a request's `Terms` in its metadata. Other people's requests have none."""


class Terms(NamedTuple):
    system_prompt: str
    seed: int | None
    """For a server or engine that seeds each request by itself."""


class Received(BaseModel, frozen=True):
    """A reply, with all that was seen of it at the model's end."""

    text: str
    truncated: bool | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    sent: dict[str, Setting | None] | None = None
    """The generation settings as they reached the model, under the host's names. None if they could not be seen."""
    pictures: str = ""
    """A checksum of the pictures that the wrapper opened."""
    trace: Trace | None = None

    @classmethod
    def failure(cls, reason: str, **fields: Any) -> "Received":
        return cls(text=f"{FAILED}] {reason}", **fields)

    @property
    def failed(self) -> bool:
        return is_failure(self.text)


def in_one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def plain_settings(settings: dict[str, Any]) -> dict[str, Setting | None]:
    """Prepare settings for `Received.sent`. Of a value that is no plain one, only the name is kept."""
    return {name: value if isinstance(value, Setting) else None for name, value in settings.items()}
