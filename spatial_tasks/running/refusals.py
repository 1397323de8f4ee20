"""Adapt to an endpoint that refuses a generation setting by name."""

import re
import threading
from collections.abc import Mapping
from typing import Any

from spatial_tasks.errors import warn

Changes = dict[str, str | None]
"""Each refused setting's new name, or None if it is left out."""

LIMITS = ("max_tokens", "max_completion_tokens")
# Of two that a server will not take together, the earlier is left out.
_OPTIONAL = (
    *("seed", "top_k", "min_p", "top_p", "n", "stop"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "temperature"),
)
ABOUT_THE_VALUE = re.compile(
    r"(?i)too (?:large|long|high|many|small|low)|exceed|context|maximum|minimum|range|between|at (?:most|least)"
    r"|(?:less|greater) than|must be in\b"
)
_CONSEQUENCES = {
    "seed": "the endpoint takes no seed, so its sampled replies cannot be reproduced.",
    "temperature": "the endpoint refuses temperature, so none is sent, and it may sample. The Records say so.",
}


class Refusals:
    """What one endpoint has refused. A change counts only once a request with it has succeeded."""

    def __init__(self) -> None:
        self.changes: Changes = {}
        self._lock = threading.Lock()

    def accept(self, changes: Changes) -> None:
        with self._lock:
            new = {name: other for name, other in changes.items() if name not in self.changes}
            self.changes = self.changes | new
        for name, other in new.items():
            done = f"it is sent as {other}" if other else "it is left out"
            warn(_CONSEQUENCES.get(name, f"the endpoint refuses {name}, so {done}. The Records say so."))


def changed(payload: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    named = ((changes.get(name, name), value) for name, value in payload.items())
    return {name: value for name, value in named if name}


def after_refusal(changes: Changes, status: int | None, message: str, sent: Mapping[str, Any]) -> Changes | None:
    """Return the changes to try next, or None if the error is not the refusal of a setting."""
    if status not in (400, 422) or ABOUT_THE_VALUE.search(message):
        return None
    for name in (*LIMITS, *_OPTIONAL):
        is_named = re.search(rf"(?<![\w\\]){name}(?!\w)", message)
        if is_named and name in sent and name not in changes.values():
            return changes | {name: LIMITS[1 - LIMITS.index(name)] if name in LIMITS else None}
    return None


def without_guesses(payload: Mapping[str, Any], temperature: float | None) -> dict[str, Any]:
    """Undo what both hosts do to a request if the model's name holds "o1", "o3", "o4" or "gpt-5"."""
    if "max_completion_tokens" not in payload or "max_tokens" in payload or "temperature" in payload:
        return dict(payload)
    plain = changed(payload, {"max_completion_tokens": "max_tokens"})
    if plain.get("response_format") == {"type": "text"}:
        plain = changed(plain, {"response_format": None, "reasoning_effort": None})
    return plain if temperature is None else plain | {"temperature": temperature}
