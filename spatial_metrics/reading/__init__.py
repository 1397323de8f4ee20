"""Turn a reply into the answer that it commits to, without seeing the gold."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["choice", "yesno", "count", "number", "length"]

_METRES = {"m": 1.0, "meter": 1.0, "meters": 1.0, "cm": 0.01, "centimeter": 0.01, "centimeters": 0.01}


@dataclass(frozen=True)
class Reading:
    value: str | float | None
    rule: str
    span: tuple[int, int]


def read_answer(
    reply: str,
    kind: Kind,
    options: Mapping[str, str] | None = None,
    unit: str | None = None,
    question: str | None = None,
) -> Reading:
    """Read a reply that names exactly one answer."""
    found: dict[str | float, tuple[int, int]] = {}
    if kind == "choice":
        for key in options or {}:
            if match := re.search(rf"\b{re.escape(key)}\b", reply):
                found[key] = match.span()
    elif kind == "yesno":
        found = {match[0].lower(): match.span() for match in re.finditer(r"(?i)\b(?:yes|no)\b", reply)}
    else:
        for match in re.finditer(r"(\d+(?:\.\d+)?) ?([a-z]*)", reply):
            scale = _METRES[match[2]] / _METRES[unit] if match[2] in _METRES and unit in _METRES else 1
            found[float(match[1]) * scale] = match.span()
    if len(found) != 1:
        return Reading(None, "no_answer", (0, 0))
    [(value, span)] = found.items()
    return Reading(value, "only_mention", span)
