"""The rule scorer of SpatialScore's 2026 edition (haoningwu3639/SpatialScore at b943ea1, with `--no_llm`)."""

import re
from collections.abc import Sequence

from spatial_metrics.grading import mean_relative_accuracy
from spatial_metrics.official import _spatialscore as common

_LABELS = tuple("ABCDEF")
_THINK_TAG = re.compile(r"</?think>")
_OPTION_IN_QUESTION = re.compile(r"\([A-F]\)([^\n]*)")
_CENTIMETRES = common.CENTIMETRES | {"millimeter": 0.1, "millimeters": 0.1}

_SIGNED = r"-?(?<!\d)\d+(?:\.\d+)?"
_NUMBER = re.compile(_SIGNED)
_JOINT = r"\s*(?:[-–—~]|(?i:to))\s*"
_RANGE = re.compile(rf"{_SIGNED}(?:{_JOINT}{_SIGNED})+")
_IN_RANGE = re.compile(rf"(?:^|{_JOINT})({_SIGNED})")
# No word boundary follows the unit: "3 monitors" is 3 m.
_QUANTITIES = (
    re.compile(rf"(?i)({_SIGNED})\s*(meters?|metres?|centimeters?|millimeters?|cm|mm|m|inch(?:es)?|feet|foot|ft)"),
    re.compile(rf"\*\*\s*({_SIGNED})\s*([A-Za-z]+)\s*\*\*"),
    re.compile(rf"({_SIGNED})\s*\\\s*([A-Za-z]+)"),
)
_GOLD_QUANTITY = re.compile(rf"({_SIGNED})\s*([A-Za-z]+)")


def score(
    reply: str,
    *,
    gold: str,
    question_type: str,
    options: Sequence[str] = (),
    question: str = "",
    task: str = "",
    sub_task: str = "",
) -> float:
    """Score a reply as the repository does. The keyword arguments are as the authors' row has them.

    The authors leave an empty reply out of the mean. Here it scores 0, so that every run has one denominator.
    """
    reply = reply.strip()
    if question_type == "multi-choice":
        chosen = _option(reply, options or _OPTION_IN_QUESTION.findall(question))
        return float(bool(chosen) and chosen.upper() == common.letter(gold).upper())
    if question_type == "judgement":
        return float(common.yes_no(reply) == common.yes_no(gold))
    if "count" in f"{task} {sub_task}".lower() or _NUMBER.fullmatch(reply) or _NUMBER.fullmatch(gold.strip()):
        try:
            return mean_relative_accuracy(predicted=float(_last_number(reply)), gold=float(_last_number(gold)))
        except ValueError:
            return 0.0
    return _length_score(reply, gold)


def _option(reply: str, options: Sequence[str]) -> str:
    letter = common.letter(reply)
    if letter in _LABELS:
        return letter
    number = _last_number(reply)
    for label, text in zip(_LABELS, map(str.strip, options), strict=False):
        if text == number or (text.isdecimal() and number.isdecimal() and text.lstrip("0") == number.lstrip("0")):
            return label
    return letter


def _last_number(text: str) -> str:
    """Return the last number without its sign. Failing that, return the largest number word, or the text itself."""
    text = common.strip_tags(_THINK_TAG.sub("", text))
    if numbers := common.NUMBER.findall(text):
        return str(numbers[-1])
    tokens = set(text.lower().split())
    values = [value for value, word in enumerate(common.NUMBER_WORDS) if word in tokens]
    return str(max(values)) if values else text


def _length_score(reply: str, gold: str) -> float:
    declined = "unable" in reply.lower() and "distance" in reply.lower()
    wanted = _GOLD_QUANTITY.search(gold)
    if wanted and not declined and (given := _quantity(reply, default_unit=wanted[2])):
        return mean_relative_accuracy(predicted=_centimetres(*given), gold=_centimetres(wanted[1], wanted[2]))
    # With no units, and "10-15" as 10 and -15.
    predicted, expected = (list(map(float, _NUMBER.findall(text))) for text in (reply, gold))
    return mean_relative_accuracy(predicted=max(predicted), gold=max(expected)) if predicted and expected else 0.0


def _quantity(reply: str, default_unit: str) -> tuple[str, str] | None:
    text = common.strip_tags(reply).rpartition("◁/think▷")[2]
    text = _RANGE.sub(lambda match: max(_IN_RANGE.findall(match[0]), key=float), text)
    for pattern in _QUANTITIES:
        if found := pattern.findall(text):
            value, unit, *_ = found[-1]
            return value, unit
    scalars, units = (list(common.macro_arguments(text, name)) for name in ("scalar", "distance_unit"))
    if scalars and units and units[-1].strip() and (scalar := _NUMBER.search(scalars[-1])):
        return scalar[0], units[-1]
    numbers = _NUMBER.findall(text)
    return (numbers[-1], default_unit) if numbers and 0 < float(numbers[-1]) <= 10_000 else None


def _centimetres(value: str, unit: str) -> float:
    return float(value) * _CENTIMETRES.get(unit.strip().lower(), 1.0)
