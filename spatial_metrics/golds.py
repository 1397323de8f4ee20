"""Parse a gold, which is the right answer as a benchmark, a user or a trainer writes it."""

import math
import re
from typing import Literal, NamedTuple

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

# A spreadsheet's errors are translated, as in #WERT! and #NV. A formula that was never worked out has no value.
_FAILED_CELL = re.compile(r"#{2,}|#n/?[adv]|#[^\d\s]\S*[!?]|err: ?\d+|=.+")
_NO_VALUE = re.compile(r"[\W_]*|[-+]?(?:nan|inf)|n/a|n\.a\.|<na>|nat|null|undefined|tbd|todo")
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}

Wanted = Literal["yesno", "count", "length", "measure", "words"]
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n|<image>|<video>")
_VERB_FIRST = re.compile(r"(?:^|[,:] )(?:is|are|was|were|does|do|did|has|have|can|could|will|would|should)\b")
_OPEN_ENDED = re.compile(
    r"\bor\b(?! (?:no|not|false)\b)|\b(?:can|could|would|will|do) you (?!see|reach)|^(?:which|how|what|where|who)\b"
)
_HOW_MANY = re.compile(r"\bhow many ((?:square |cubic )?\w+)")
_UNCOUNTED = re.compile(r"\bhow many (?:times (?:\w+er|as|more|the)|hours|(?:kilo)?grams|kg|pounds|lit(?:er|re)s)\b")
_WHAT_IS = r"\b(?:what(?:'s| is| was)|estimate|measure|calculate|compute|give|report|state) (?:the|its) (?:[\w']+ )?"
_NOUN_ENDS = r"(?= (?:of|between|from|to|in|at)\b| ?[(?,.]|$)"  # A speed limit and a depth order are not measured.
_WORDINGS: dict[Wanted, re.Pattern[str]] = {
    "count": re.compile(rf"\bhow many\b|(?:^|[.,] |please |you )count\b|{_WHAT_IS}(?:number of(?! the)|count\b)"),
    "length": re.compile(
        rf"\bhow (?:far|tall|high|wide|deep|thick)\b|{_WHAT_IS}(?:depth|distance|height|width|length){_NOUN_ENDS}"
    ),
    "measure": re.compile(
        rf"\bhow (?:long|big|large|fast|heavy)\b|{_WHAT_IS}(?:area|volume|size|speed|angle|ratio){_NOUN_ENDS}"
    ),
    "words": re.compile(r"^(?:where (?:is|are)|who (?:is|are)|what (?:colou?r|shape|object))\b"),
}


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


def units_asked_for(text: str) -> list[str]:
    """Return the different units that a text names as in "in meters" or "(cm)". One that follows a number is not."""
    return list({unit_of(name): name for name in _ASKED_UNIT.findall(text.lower())}.values())


def is_missing(gold: str) -> bool:
    """Tell whether a gold is what a spreadsheet, a data frame or a person leaves where there is no value."""
    gold = gold.strip().lower()
    return bool(_FAILED_CELL.fullmatch(gold) or _NO_VALUE.fullmatch(gold))


def in_digits(gold: str) -> str:
    """Return "3" for "Three" and "2 meters" for "two meters". Any other gold stays as it is."""
    first, space, rest = gold.removesuffix(".").partition(" ")
    return _DIGITS[first.lower()] + space + rest if first.lower() in _DIGITS else gold


def sentences_of(question: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(question.lower()) if sentence.strip()]


def wanted_by(question: str) -> Wanted | None:
    """Return the sort of answer that a question's English wording plainly asks for, or None.

    The last sentence with a question mark decides, since any before it set the scene.
    """
    sentences = sentences_of(question)
    asking = next((sentence for sentence in reversed(sentences) if "?" in sentence), " ".join(sentences))
    if "?" in asking and _VERB_FIRST.search(asking) and not _OPEN_ENDED.search(asking):
        return "yesno"
    counted = _HOW_MANY.search(asking)
    if counted and (unit := unit_of(counted[1])) and unit.dimension != "unknown":
        return "length" if unit.dimension == "length" else "measure"
    if _UNCOUNTED.search(asking):
        return "measure"
    return next((wanted for wanted, wording in _WORDINGS.items() if wording.search(asking)), None)
