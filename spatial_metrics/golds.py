"""Parse a gold, which is the right answer as a benchmark, a user or a trainer writes it."""

import math
import re
from typing import NamedTuple

from spatial_metrics.reading.units import unit_of

_LETTER = re.compile(r"\(?([A-Za-z])(?:[).:]+(.*))?", re.DOTALL)
_YES_NO = re.compile(r"(yes|true|no|false)\b\.*(.*)", re.DOTALL)
_DECIMAL = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"([-+]?{_DECIMAL})(?:/([1-9]\d*))?\s*(.*)")


class Quantity(NamedTuple):
    value: float
    unit: str
    """Whatever follows the number."""
    is_whole: bool
    """Whether it is written with digits alone, as a count is."""


def letter_of(gold: str, *, alone: bool = False) -> str | None:
    """Return the letter of "B" or "(b)", and unless it must stand `alone`, of "B. left"."""
    match = _LETTER.fullmatch(gold.strip())
    return match[1].upper() if match and not (alone and match[2]) else None


def yes_or_no(gold: str, *, alone: bool = False) -> str | None:
    """Return "yes" or "no" for those words and for True and False. Unless it must stand `alone`, more may follow."""
    if not (match := _YES_NO.fullmatch(gold.strip().lower())) or (alone and match[2]):
        return None
    return "yes" if match[1] in ("yes", "true") else "no"


def quantity_of(gold: str, *, alone: bool = False) -> Quantity | None:
    """Parse "4", "1/2" or "1.72 meters". If it must stand `alone`, only a known unit may follow the number."""
    if not (match := _QUANTITY.fullmatch(gold.strip())) or (alone and match[3] and not unit_of(match[3])):
        return None
    digits = match[1].replace(",", "")
    value = float(digits) / float(match[2] or 1)
    return Quantity(value, match[3], digits.isdigit() and not match[2]) if math.isfinite(value) else None
