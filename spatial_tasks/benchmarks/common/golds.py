"""Turn the answer in an authors' row into an Item's `kind`, `gold` and `unit`."""

from typing import Any

from spatial_metrics import read_answer
from spatial_metrics.golds import quantity_of, unit_in, yes_or_no
from spatial_metrics.reading.units import unit_of
from spatial_metrics.reading.words import word_set

Fields = dict[str, Any]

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
    unit = number.unit or unit
    if not unit and not counts:
        unit = unit_in(question)
    named = unit_of(unit)
    if not named or named not in _SHORT_NAMES:
        return {"kind": "count" if counts else "number", "gold": number.value}
    kind = "length" if named.dimension == "length" else "number"
    return {"kind": kind, "unit": _SHORT_NAMES[named], "gold": number.value}


def phrase(answer: str) -> Fields:
    return {"kind": "phrase", "gold": read_answer(answer, "phrase").value or answer.strip().lower()}


def open_answer(answer: str, *, question: str, unit: str = "") -> Fields:
    """Return the gold of a question that has no options and no stated kind. The answer's own form shows the kind."""
    if number := quantity_of(answer, alone=True):
        measured = quantity(answer, question=question, unit=unit) or {}
        return measured | {"kind": "count"} if number.value.is_integer() and "unit" not in measured else measured
    if yes_or_no(answer, alone=True):
        return yes_no(answer) or phrase(answer)
    return phrase(answer)
