"""A reply as it came back from a model."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from spatial_tasks.record import TOKEN_COUNTS, Setting, Trace, token_sums
from spatial_tasks.scoring import FAILED, is_failure


class Received(BaseModel, frozen=True):
    """A reply, with all that was seen of it at the model's end."""

    text: str
    truncated: bool | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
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
        known = {name: getattr(self, name) for name in ("truncated", "trace", *TOKEN_COUNTS)}
        return known | {"images": self.images or None, "resumed": self.resumed or None}


def summed_tokens(steps: Sequence[Received]) -> dict[str, int | None]:
    """Add up the counts of an agent's calls. They are unknown if a call that was answered has none."""
    if any(step.input_tokens is None and not step.failed for step in steps):
        return dict.fromkeys(TOKEN_COUNTS)
    return token_sums(steps)


def hosts_counts(counts: Mapping[str, Any], *, has_reasoning_apart: bool) -> dict[str, int]:
    """Return the token counts of one of lmms-eval's wrappers as ours. It gives zeros where the server gave none."""
    known = {name: count for name in TOKEN_COUNTS if isinstance(count := counts.get(name), int)}
    if has_reasoning_apart and "output_tokens" in known:
        known["output_tokens"] += known.get("reasoning_tokens", 0)
    if not known.get("input_tokens"):
        known.pop("input_tokens", None)
    return known if any(known.values()) else {}


def in_one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def plain_settings(settings: dict[str, Any]) -> dict[str, Setting | None]:
    """Prepare settings for `Received.sent`. Of a value that is no plain one, only the name is kept."""
    return {name: value if isinstance(value, Setting) else None for name, value in settings.items()}
