"""Turn the answer in an authors' row into an Item's `kind`, `gold` and `unit`."""

import re
from typing import Any

from spatial_metrics import read_answer
from spatial_metrics.golds import quantity_of, yes_or_no
from spatial_metrics.reading.units import unit_of
from spatial_metrics.reading.words import word_set

Fields = dict[str, Any]

_LENGTH = r"(?:(?:centi|milli|kilo)?met(?:er|re)s?|inches|feet|yards|[cmk]?m|ft)"
_UNIT = rf"((?:square |cubic )?{_LENGTH}(?:\^?[23]|[²³]|/s| per second)?|km/h|degrees|radians|seconds)(?![\w/])"
_ASKED_UNIT = re.compile(rf"(?:\b(?:in|many) |[(\[]|units?: ?)(?:units of )?{_UNIT}")
_GIVEN_LENGTH = re.compile(rf"\d ?({_LENGTH})(?![\w/^²³]| per )")
_ASKS_FOR_LENGTH = re.compile(r"\b(?:depth|distance|height|width|length|how (?:far|tall|high|wide|long|deep))\b")
_ASKS_FOR_OTHER = re.compile(r"\b(?:area|volume|speed|velocity|ratio|times?|take|angle|many)\b")
_SHORT_NAMES = {
    unit_of(name): name for name in word_set("m cm mm km in ft yd m2 cm2 ft2 m3 cm3 ft3 deg rad s m/s km/h")
}


def choice(gold: str, options: dict[str, str]) -> Fields:
    """Return a multiple-choice gold. Where the options are malformed or cannot be found, a letter can still be read."""
    return {
        "kind": "choice",
        "gold": gold,
        "options": options if gold in options else dict.fromkeys("ABCDEF" + gold, ""),
    }


def yes_no(answer: str) -> Fields | None:
    return {"kind": "yesno", "gold": word} if (word := yes_or_no(answer)) else None


def quantity(answer: str, *, question: str = "", unit: str = "", counts: bool = False) -> Fields | None:
    """Return a numeric gold. Its unit is the answer's own, or else `unit`, or else the one that the question uses."""
    if not (number := quantity_of(answer)):
        return None
    gold, named = number.value, unit_of(number.unit or unit or ("" if counts else _unit_in(question)))
    if not named or not (short := _SHORT_NAMES.get(named)):
        return {"kind": "count" if counts else "number", "gold": gold}
    return {"kind": "length" if named.dimension == "length" else "number", "unit": short, "gold": gold}


def phrase(answer: str) -> Fields:
    return {"kind": "phrase", "gold": read_answer(answer, "phrase").value or answer.strip().lower()}


def _unit_in(question: str) -> str:
    """Return the unit that a question asks for, or else that of a length which it gives while asking for another.

    A question that names two units does not say which its answer has.
    """
    question = question.lower()
    found = _ASKED_UNIT.findall(question)
    if not found and _ASKS_FOR_LENGTH.search(question) and not _ASKS_FOR_OTHER.search(question):
        found = _GIVEN_LENGTH.findall(question)
    names: dict[object, str] = {unit_of(name): name for name in found}
    return next(iter(names.values())) if len(names) == 1 else ""
