"""Check the gold of a user's question that has no options. A gold that is in doubt is refused, and never guessed.

Stating `kind` or `unit` settles a doubt, so a question's wording is held against its gold only where no kind is stated.
"""

import re
import unicodedata

from spatial_metrics import Kind, read_answer
from spatial_metrics.golds import (
    GoldQuantity,
    Wanted,
    in_digits,
    is_missing,
    letter_of,
    quantity_of,
    sentences_of,
    unit_in,
    units_asked_for,
    wanted_by,
    without_markup,
    yes_or_no,
)
from spatial_metrics.reading.units import unit_of
from spatial_metrics.reading.words import word_set
from spatial_tasks.benchmarks.common import golds

_WANTED: dict[Wanted, str] = {
    "yesno": "yes or no",
    "count": "a count",
    "length": "a length",
    "measure": "a measurement",
    "words": "words",
}
_NUMERIC = ("count", "length", "measure")
_MAYBE_MISSING = re.compile(r"none|na|nil|missing|unknown|unclear|unsure|not sure|no idea|no answer", re.IGNORECASE)
_AROUND_NUMBERS = word_set(
    "about approx approximately around roughly nearly almost ca between and or to by x "
    "at least most more less fewer than over under up am pm"
)
_WORD = re.compile(r"[^\W\d_]+")
_AFTER_NUMBER = re.compile(r"\d ?(?!in\b)([a-z]+)")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
_INSTRUCTION = re.compile(
    r"\?|^\W*(?:in|units?)\b|\b(?:answer|respond|reply|give|report|express|estimate|measure|calculate|compute|"
    r"determine|provide|state|output|write|use|tell|find|how|what)\b"
)


def checked_answer(answer: str, *, question: str, kind: Kind | None = None, unit: str = "") -> golds.Fields:
    """Return an Item's `kind` and `gold`, and its `unit` if it has one. With no `kind`, the answer's form shows it.

    Raises:
        ValueError: If the gold is in doubt. The message gives the cause and the remedy, and leaves out the row.
    """
    answer, unit = without_markup(answer).replace("\N{MINUS SIGN}", "-"), unit.strip()
    if is_missing(answer):
        raise ValueError(f"the gold {answer!r} marks a missing value or a failed formula (write the answer itself)")
    fields = _of_stated_kind(answer, kind, unit) if kind else _of_evident_kind(answer, question, unit)
    read_answer("", fields["kind"], None, fields.get("unit"))  # The reader has its own checks of the unit.
    return fields


def _of_stated_kind(answer: str, kind: Kind, unit: str) -> golds.Fields:
    if kind == "choice":
        raise _needs_options(answer)
    if kind == "phrase":
        return golds.phrase(answer)
    if kind == "yesno":
        return _yes_no(answer)
    if kind == "length" and not unit:
        raise ValueError("a length needs a unit, such as m")
    _check_commas(answer, counts=kind == "count")
    number = quantity_of(answer)
    if not number or number.unit:
        raise ValueError(f"the gold {answer!r} is not a plain number (its unit goes in `unit`)")
    fields = _count(answer, number) if kind == "count" else {"kind": kind, "gold": number.value}
    return fields | {"unit": unit} if unit else fields


def _of_evident_kind(answer: str, question: str, unit: str) -> golds.Fields:
    is_lettered = letter_of(answer) and letter_of(answer.split()[0], alone=True)
    if is_lettered or answer.startswith(("[", "{")):
        raise _needs_options(answer)
    if _MAYBE_MISSING.fullmatch(answer.removesuffix(".")):
        raise ValueError(f"the gold {answer!r} may mark a missing answer (write the answer, or set `kind` to phrase)")
    wanted = wanted_by(question)
    if yes_or_no(answer, alone=True) and wanted is None:
        return _yes_no(answer)
    if yes_or_no(answer) and wanted == "yesno":
        return _yes_no(answer)
    if wanted == "yesno" or (wanted and yes_or_no(answer, alone=True)):
        raise _misfit(answer, wanted)
    written = in_digits(answer) if wanted in _NUMERIC else answer
    if wanted == "count":
        return _counted(written, question, unit)
    if number := quantity_of(written, alone=True):
        _check_commas(written, counts=False)
        return _measured(written, number, question, unit)
    return _phrase(written, question)


def _yes_no(answer: str) -> golds.Fields:
    """Read "Yes" and "No, it is behind", but not "no idea" or "yes or no", which only start like them."""
    word = yes_or_no(answer)
    if not word or (not yes_or_no(answer, alone=True) and read_answer(answer, "yesno").value != word):
        raise ValueError(f"the gold {answer!r} is no answer of the kind yesno (write yes or no)")
    return {"kind": "yesno", "gold": word}


def _counted(answer: str, question: str, unit: str) -> golds.Fields:
    """Read the gold of a question that asks for a count. The name of what is counted may follow the number."""
    _check_commas(answer, counts=True)
    number = quantity_of(answer)
    if not number or not _names_what_is_counted(number.unit, question):
        raise _misfit(answer, "count")
    if (named := unit_of(unit)) and named.dimension != "unknown":
        raise _misfit(f"{answer} {unit}", "count")
    return _count(answer, number)


def _names_what_is_counted(text: str, question: str) -> bool:
    words = text.lower().removesuffix(".").split()
    in_question = {word.removesuffix("s") for word in _WORD.findall(question.lower())}
    return all(word.removesuffix("s") in in_question and not _goes_with_numbers(word) for word in words)


def _count(answer: str, number: GoldQuantity) -> golds.Fields:
    if number.value < 0 or not number.value.is_integer():
        raise ValueError(
            f"the gold {answer!r} is no count (write a whole number that is not negative, or set `kind` to number)"
        )
    return {"kind": "count", "gold": number.value}


def _measured(answer: str, number: GoldQuantity, question: str, unit: str) -> golds.Fields:
    if number.unit and unit and not _is_same_unit(number.unit, unit):
        raise ValueError(f"the gold {answer!r} has one unit, and `unit` is {unit!r} (make them agree)")
    wanted = wanted_by(question)
    if wanted == "length" and number.value < 0:
        raise _misfit(answer, wanted)
    unit = number.unit or unit or _unit_of_question(answer, question)
    if not unit:
        counts = number.value.is_integer() and number.value >= 0 and wanted not in _NUMERIC
        return {"kind": "count" if counts else "number", "gold": number.value}
    # A unit that has no short name, such as miles or kg, stays as it is written.
    kind = "length" if _is_length(unit) else "number"
    short_name = (golds.quantity(answer, unit=unit) or {}).get("unit")
    return {"kind": kind, "gold": number.value, "unit": short_name or unit}


def _unit_of_question(answer: str, question: str) -> str:
    """Return the unit that a question asks for, or "" if it names none.

    That of a measurement which it gives, as in "The table is 80 cm tall", need not be the answer's.
    """
    sentences = sentences_of(question)
    asked = units_asked_for(" ".join(filter(_INSTRUCTION.search, sentences)))
    if not asked and wanted_by(question) == "length":
        # Such as "All distances are in meters."
        general = " ".join(sentence for sentence in sentences if not _has_digits(sentence))
        asked = list(filter(_is_length, units_asked_for(general)))
    if len(asked) == 1:
        return asked[0]
    gives_a_length = wanted_by(question) == "length" and any(map(_is_length, _AFTER_NUMBER.findall(question)))
    if gives_a_length or units_asked_for(question) or unit_in(question):
        raise ValueError(
            f"the gold {answer!r} has no unit, and the question does not say which one it wants "
            "(write it after the number, or in `unit`)"
        )
    return ""


def _phrase(answer: str, question: str) -> golds.Fields:
    wanted = wanted_by(question)
    is_amount = wanted in _NUMERIC or all(map(_goes_with_numbers, _WORD.findall(answer.lower())))
    if _has_digits(answer) and is_amount:
        _check_commas(answer, counts=False)
        raise ValueError(
            f"the gold {answer!r} is not one number (write one, such as 2.5 or 2.5 m, or set `kind` to phrase)"
        )
    if wanted and wanted in _NUMERIC and units_asked_for(question):
        raise _misfit(answer, wanted)
    if read_answer(answer, "phrase").value is None:
        raise ValueError(
            f"the gold {answer!r} is not one short phrase, so no reply could match it (reword it, or add options)"
        )
    return golds.phrase(answer)


def _check_commas(answer: str, *, counts: bool) -> None:
    """Refuse a comma that may be a decimal one. That of 1,200 may, unless it is a count. That of 1,200.5 cannot."""
    if not re.match(r"[-+]?[\d.]*,\d", answer):
        return
    thousands = _THOUSANDS.match(answer)
    if thousands and (counts or thousands[0].count(",") > 1 or re.match(r"\.\d", answer[thousands.end() :])):
        return
    raise ValueError(
        f"the gold {answer!r} is not a plain number, since its comma may be a decimal one "
        "(write decimals with a point, and thousands with no separator)"
    )


def _has_digits(text: str) -> bool:
    return any(unicodedata.category(character) in ("Nd", "No") for character in text)


def _goes_with_numbers(word: str) -> bool:
    return word in _AROUND_NUMBERS or bool(unit_of(word)) or _has_digits(word)


def _is_length(unit: str) -> bool:
    named = unit_of(unit)
    return named is not None and named.dimension == "length"


def _is_same_unit(one: str, other: str) -> bool:
    return (unit_of(one) or one.lower()) == (unit_of(other) or other.lower())


def _needs_options(answer: str) -> ValueError:
    return ValueError(f"the answer {answer!r} needs options, in the columns A, B and so on, or else is not one answer")


def _misfit(answer: str, wanted: Wanted) -> ValueError:
    return ValueError(
        f"the gold {answer!r} does not fit a question that asks for {_WANTED[wanted]} "
        "(correct it, or state its `kind` if it is right)"
    )
