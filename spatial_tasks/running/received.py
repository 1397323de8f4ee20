"""A reply as it came back from a model."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from spatial_tasks.record import Setting, Trace
from spatial_tasks.scoring import FAILED, is_failure


class Received(BaseModel, frozen=True):
    """A reply, with all that was seen of it at the model's end."""

    text: str
    truncated: bool | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    sent: dict[str, Setting | None] | None = None
    """The generation settings as they reached the model, under the host's names. None if they could not be seen."""
    images: str = Field(default="", validation_alias=AliasChoices("images", "pictures"))
    """A checksum of the images that the wrapper opened. Format 1 of the saved replies calls it `pictures`."""
    trace: Trace | None = None
    served: str | None = None
    """The model that an endpoint says it has used, and with `fingerprint` the state that it says it was in."""
    fingerprint: str | None = None
    is_served_as_asked: bool = False
    """Whether that name is only the one in the request."""
    was_sampled: bool = False
    """Whether the endpoint got a temperature above 0, or none."""
    resumed: bool = False
    said: dict[str, Any] | None = Field(default=None, exclude=True)
    """An endpoint's whole message, if the request had tools. It is never saved."""

    @classmethod
    def failure(cls, reason: str, **fields: Any) -> "Received":
        return cls(text=f"{FAILED}] {reason}", **fields)

    @property
    def failed(self) -> bool:
        return is_failure(self.text)

    @property
    def is_reusable(self) -> bool:
        return bool(self.text.strip()) and not self.failed

    def details(self) -> dict[str, Any]:
        """Return the fields of a Record's `Details` that are known from this."""
        known = {"truncated": self.truncated, "input_tokens": self.input_tokens, "trace": self.trace}
        return known | {"images": self.images or None, "resumed": self.resumed or None}


def in_one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def plain_settings(settings: dict[str, Any]) -> dict[str, Setting | None]:
    """Prepare settings for `Received.sent`. Of a value that is no plain one, only the name is kept."""
    return {name: value if isinstance(value, Setting) else None for name, value in settings.items()}
