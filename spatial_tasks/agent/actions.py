"""Read what a model wants to do. Its text is only ever parsed as JSON."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

_MOST_STARTS = 200  # Degenerate text may be all brackets, and each is tried.
# Models write LaTeX, such as the \scalar that SpatialScore asks for, with single backslashes. Group 1 is a true escape.
_BACKSLASH = re.compile(r'\\([\\"/n]|u[0-9a-fA-F]{4}|[bfrt](?![a-z]))?')
_NO_TOOL = ("", "none", "null", "answer", "final_answer")


class Call(NamedTuple):
    tool: str
    arguments: object


class Action(NamedTuple):
    """Calls, or an answer, or neither if the text is malformed."""

    calls: list[Call] | None = None
    answer: str | None = None


def read_action(text: str) -> Action:
    """Return the first call, or else the last answer. What follows a call was written without its result."""
    text = text.rpartition("</think>")[2]
    found = Action()
    if "<think>" in text:  # Its reasoning never ended.
        return found
    for value in _json_values(text):
        steps = value.get("plan", value.get("actions", [value])) if isinstance(value, dict) else value
        calls = list(map(_call, steps)) if isinstance(steps, list) else [None]
        if calls and all(calls):
            return Action(calls=[call for call in calls if call])
        if isinstance(value, dict) and (answer := _answer(value.get("answer"))):
            found = Action(answer=answer)
        elif not (calls or found.answer):
            found = Action(calls=[])
    return found


def _json_values(text: str) -> Iterator[Any]:
    text = _BACKSLASH.sub(lambda match: match[0] if match[1] else "\\\\", text)
    decoder, end = json.JSONDecoder(strict=False), 0
    for start in islice(re.finditer(r'\{\s*"|\[\s*\{', text), _MOST_STARTS):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                continue
            yield value


def _call(step: object) -> Call | None:
    if not (isinstance(step, dict) and isinstance(name := step.get("tool", step.get("name")), str)):
        return None
    arguments = step.get("arguments", step.get("parameters", {}))
    if isinstance(arguments, str):  # As OpenAI's function calls have them.
        arguments = next(_json_values(arguments), arguments)
    return None if name.lower() in _NO_TOOL else Call(name[:100], arguments)


def _answer(value: object) -> str | None:
    if isinstance(value, list):  # Such as an order of things.
        return ", ".join(_answer(part) or "" for part in value if not isinstance(part, list)).strip(", ") or None
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str | int | float) or str(value) in ("nan", "inf", "-inf"):
        return None
    text = str(value).strip()
    if text == "ANSWER":  # Small models copy the prompt's placeholder.
        return None
    return text if re.search(r"\w", text) else None
