"""Parse a gold, which is the right answer as a benchmark, a user or a trainer writes it."""

import math
import re
from typing import NamedTuple

from spatial_metrics.reading.units import unit_of

_LETTER = re.compile(r"\(?([A-Za-z])(?:[).:]+(.*))?", re.DOTALL)
_BOXED = re.compile(r"\$?\\boxed\{([^{}]*)\}\$?")
_YES_NO = re.compile(r"(yes|true|no|false)\b\.*(.*)", re.DOTALL)
_DECIMAL = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"([-+]?{_DECIMAL})(?:/([1-9]\d*))?\s*(.*)")

_LENGTH = r"(?:(?:centi|milli|kilo)?met(?:er|re)s?|inches|feet|yards|[cmk]?m|ft)"
_UNIT = rf"((?:square |cubic )?{_LENGTH}(?:\^?[23]|[²³]|/s| per second)?|km/h|degrees|radians|seconds)(?![\w/])"
_ASKED_UNIT = re.compile(rf"(?:\b(?:in|many) |[(\[]|units?: ?)(?:units of )?{_UNIT}")
_GIVEN_LENGTH = re.compile(rf"\d ?({_LENGTH})(?![\w/^²³]| per )")
_ASKS_FOR_LENGTH = re.compile(r"\b(?:depth|distance|height|width|length|how (?:far|tall|high|wide|long|deep))\b")
_ASKS_FOR_OTHER = re.compile(r"\b(?:area|volume|speed|velocity|ratio|times?|take|angle|many)\b")


class GoldQuantity(NamedTuple):
    value: float
    unit: str
    """Whatever follows the number."""
    is_whole: bool
    """Whether it is written with digits alone, as a count is."""


def without_markup(gold: str) -> str:
    r"""Return what a gold holds in its `<answer>` tags or in `\boxed{}`, as training data often writes it."""
    gold = gold.rpartition("<answer>")[2].partition("</answer>")[0].strip()
    boxed = _BOXED.fullmatch(gold)
    return boxed[1].strip() if boxed else gold


def letter_of(gold: str, *, alone: bool = False) -> str | None:
    """Return the letter of "B" or "(b)", and unless it must stand `alone`, of "B. left"."""
    match = _LETTER.fullmatch(gold.strip())
    return match[1].upper() if match and not (alone and match[2]) else None


def yes_or_no(gold: str, *, alone: bool = False) -> str | None:
    """Return "yes" or "no" for those words and for True and False. Unless it must stand `alone`, more may follow."""
    match = _YES_NO.fullmatch(gold.strip().lower())
    if not match or (alone and match[2]):
        return None
    return "yes" if match[1] in ("yes", "true") else "no"


def quantity_of(gold: str, *, alone: bool = False) -> GoldQuantity | None:
    """Parse "4", "1/2" or "1.72 meters". If it must stand `alone`, only a known unit may follow the number."""
    match = _QUANTITY.fullmatch(gold.strip())
    if not match or (alone and match[3] and not unit_of(match[3])):
        return None
    digits = match[1].replace(",", "")
    value = float(digits) / float(match[2] or 1)
    return GoldQuantity(value, match[3], digits.isdigit() and not match[2]) if math.isfinite(value) else None


def unit_in(question: str) -> str:
    """Return the unit that a question asks for, or else that of a length which it gives while asking for another.

    A question that names two units does not say which its answer has.
    """
    question = question.lower()
    found = _ASKED_UNIT.findall(question)
    if not found and _ASKS_FOR_LENGTH.search(question) and not _ASKS_FOR_OTHER.search(question):
        found = _GIVEN_LENGTH.findall(question)
    names: dict[object, str] = {unit_of(name): name for name in found}
    return next(iter(names.values())) if len(names) == 1 else ""
