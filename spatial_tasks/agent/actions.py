"""Read what a model wants to do. Its text is only ever parsed, and never run."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

_MOST_STARTS = 200  # Degenerate text may be all brackets, and each is tried.
# Models write LaTeX, such as the \scalar that SpatialScore asks for, with single backslashes. Group 1 is a true escape.
_BACKSLASH = re.compile(r'\\([\\"/n]|u[0-9a-fA-F]{4}|[bfrt](?![a-z]))?')
_NO_TOOL = ("", "none", "null", "answer", "final_answer")
# As Qwen's later templates write a call.
_TAGGED_CALL = re.compile(r"<function=([\w.-]{1,100})>(.{0,5000}?)</function>", re.DOTALL)
_TAGGED_ARGUMENT = re.compile(r"<parameter=(\w{1,100})>\s*(.*?)\s*</parameter>", re.DOTALL)
_FAILED_ATTEMPT = re.compile(r"""[{,]\s*["']?(?:thought|tool|arguments|plan|actions|answer)["']?\s*:|<tool_call>""")
_ANNOUNCES_A_CALL = re.compile(
    r"(?i)\b(?:let me|let's|i will|i'll|i(?: still)? need to|i should|i am going to|i'm going to)(?: now| first)? "
    r"(?:use|call|run|measure|check|try|estimate|compute|look)\b"
    r"(?:(?!answer|option|\s\d)[^.!?:\n]){0,200}[.!:]*\s*$"
)


class Call(NamedTuple):
    tool: str
    arguments: object


class Action(NamedTuple):
    """Calls, or an answer, or neither if the text is malformed."""

    calls: list[Call] | None = None
    answer: str | None = None


def read_action(text: str) -> Action:
    """Return the calls, or else the last answer. What follows a call was written without its result.

    A reply in plain words is an answer as it stands, unless it is a call that went wrong or only announces one.
    """
    said = without_reasoning(text)
    if "<think>" in said:  # Its reasoning never ended.
        return Action()
    if tagged := [_tagged_call(*found) for found in _TAGGED_CALL.findall(said)]:
        return Action(calls=tagged)
    found, calls = Action(), list[Call]()
    for value in _json_values(said):
        steps = value.get("plan", value.get("actions", [value])) if isinstance(value, dict) else value
        own = list(map(_call, steps)) if isinstance(steps, list) else [None]
        if own and all(own):
            calls += filter(None, own)
        elif isinstance(value, dict) and (answer := _answer(value.get("answer"))):
            found = Action(answer=answer)
        elif not (own or found.answer):
            found = Action(calls=[])
    if calls or found != Action():
        return Action(calls=calls) if calls else found
    is_answer = re.search(r"\w", said) and not (_FAILED_ATTEMPT.search(said) or _ANNOUNCES_A_CALL.search(said))
    return Action(answer=text if is_answer else None)


def without_reasoning(text: str) -> str:
    return text.rpartition("</think>")[2]


def read_native_call(call: Mapping[str, Any]) -> Call:
    """Read one of the `tool_calls` of OpenAI's API. Its arguments may not be valid JSON."""
    function = call.get("function") or {}
    return Call(str(function.get("name"))[:100], _arguments(function.get("arguments") or {}))


def _tagged_call(name: str, body: str) -> Call:
    arguments: dict[str, object] = {}
    for parameter, value in _TAGGED_ARGUMENT.findall(body):
        try:
            arguments[parameter] = json.loads(value)
        except (ValueError, RecursionError):  # A text has no quotes there.
            arguments[parameter] = value
    return Call(name, arguments)


def _arguments(given: object) -> object:
    if not isinstance(given, str):
        return given
    return {} if given.strip() == "{}" else next(_json_values(given), given)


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
    if not step.keys() & {"tool", "arguments", "parameters"} and len(step) > 1:  # Such as a box with a name.
        return None
    arguments = _arguments(step.get("arguments", step.get("parameters", {})))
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
