"""The scorer of SpatialScore's 2025 edition (haoningwu3639/SpatialScore at 1995c4f, `version_0/`)."""

import re

from spatial_metrics.grading import mean_relative_accuracy, within_ratio
from spatial_metrics.official import _spatialscore as common

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_WORDS = {
    **{word: value for value, word in enumerate(common.NUMBER_WORDS)},
    **{word: value for value, word in enumerate(_ORDINALS, start=1)},
}
_CONCLUSION_INTEGER = re.compile(r"(?i)<conclusion>\s*(\d+)\s*</conclusion>")

_QUANTITY = r"(\d+(?:\.\d*)?)\s*([A-Za-z]+)"
_QUANTITIES = (
    re.compile(rf"\*\*{_QUANTITY}\*\*"),
    re.compile(rf"(?i:approximately|about|roughly)\s*\**{_QUANTITY}"),
    re.compile(rf"(?<!\d){_QUANTITY}"),
)
# Substrings, not words: the gold "Left" holds "ft", is taken for a length and can never be matched.
_LENGTH_MARKS = ("m", "inch", "ft", "foot", "feet")


def score(reply: str, *, gold: str, question_type: str, source: str) -> float:
    """Score a reply as the repository does. `gold`, `question_type` and `source` are as the authors' row has them."""
    reply = reply.strip()
    if question_type == "multi-choice":
        return float(common.letter(reply).lower() == common.letter(gold).lower())
    if question_type == "judgment":
        return float(common.yes_no(reply) == common.yes_no(gold))
    if _is_length(gold):
        predicted_cm, gold_cm = _centimetres(reply), _centimetres(gold)
        if predicted_cm is None or gold_cm is None:
            return 0.0
        return float(within_ratio(predicted=predicted_cm, gold=gold_cm))
    if source == "RealWorldQA":
        return float(reply.lower() == gold.lower())
    if source == "VSI-Bench_8":
        return mean_relative_accuracy(predicted=_number(reply), gold=_number(gold))
    return float(_number(reply) == _number(gold))


def paper_score(reply: str, *, gold: str, question_type: str, source: str) -> float:
    """Score a reply as `score` does, but take VSI-Bench's open questions as right within a factor of 2.

    That is the rule of the first released script (58f9f0d). MRA replaced it after the paper's tables appeared.
    """
    if question_type == "open-ended" and source == "VSI-Bench_8" and not _is_length(gold):
        return float(within_ratio(predicted=_number(reply), gold=_number(gold), inclusive=True))
    return score(reply, gold=gold, question_type=question_type, source=source)


def _is_length(gold: str) -> bool:
    return any(mark in gold.lower() for mark in _LENGTH_MARKS)


def _number(text: str) -> float:
    """Return the first number, with no sign and no unit. Unreadable text counts as 0."""
    if common.ASSISTANT_LETTER.search(text):
        return 0.0
    if match := _CONCLUSION_INTEGER.search(text):
        return float(match[1])
    text = common.strip_tags(text).lower()
    if match := common.NUMBER.search(text):
        return float(match[0])
    for word, value in _WORDS.items():
        phrases = (f" {word} ", f"there are {word}", f"there is {word}", f"shows {word}")
        if text.startswith(word) or text.endswith(f" {word}") or any(phrase in text for phrase in phrases):
            return value
    tokens = set(text.split())
    for word, value in _WORDS.items():
        if word in tokens:
            return value
    try:
        return float(text)
    except ValueError:
        return 0.0


def _centimetres(text: str) -> float | None:
    """Return the text's length in centimetres, or None if it gives no value or no unit.

    The value and the unit are found separately, so they may come from different places.
    """
    text = common.strip_tags(text)
    quantity = next(filter(None, (pattern.search(text) for pattern in _QUANTITIES)), None)
    value, unit = quantity.groups() if quantity else (None, None)
    if scalar := common.NUMBER.search(next(common.macro_arguments(text, "scalar"), "")):
        value = scalar[0]
    unit = next(common.macro_arguments(text, "distance_unit"), "") or unit
    if value is None or unit is None:
        return None
    return float(value) * common.CENTIMETRES.get(unit.strip().lower(), 1.0)
