"""What the two editions of SpatialScore's scorer have in common."""

import re
from collections.abc import Iterator
from functools import lru_cache

_TAG = re.compile(r"</?(?:conclusion|answer|assistant|CONCLUSION|ANSWER|ASSISTANT)>")

NUMBER = re.compile(r"\d+(?:\.\d+)?")
NUMBER_WORDS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
).split()
# Any other word counts as a centimetre.
CENTIMETRES = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), 100.0),
    **dict.fromkeys(("ft", "foot", "feet"), 30.48),
    **dict.fromkeys(("in", "inch", "inches"), 2.54),
    "mm": 0.1,
}

ASSISTANT_LETTER = re.compile(r"ASSISTANT:\s*\(?([A-Fa-f])")
_BARE_LETTER = re.compile(r"([A-Fa-f])\.?")
_CONCLUSION_LINE = re.compile(r"(?i)<conclusion>\s*\(([a-f])\)((?:(?!<conclusion>[^\S\n]*\n).)*)")
_LETTER_FALLBACKS = (
    re.compile(r"(?i)<conclusion>\s*\(?([a-f])\)?\.?\s*</conclusion>"),
    re.compile(r"(?i)(?:answer|option)[:\s]*\(?([a-f])"),
    re.compile(r"(?:^|\s)\(?([A-Fa-f])\)(?:$|[\s.])"),
    re.compile(r"(?:^|\s)([A-Fa-f])(?:$|[\s.,])"),
    re.compile(r"([A-Fa-f])"),
)

_CONCLUSION_YES_NO = re.compile(r"(?i)<conclusion>\s*(yes|no)\s*</conclusion>")
_YES = re.compile(r"\b(?:yes|yeah|yep|correct|true|right|agreed?)\b")
_NO = re.compile(r"\b(?:no|nope|not|false|wrong|incorrect|disagreed?)\b")


def strip_tags(text: str) -> str:
    return _TAG.sub("", text).strip()


@lru_cache(maxsize=64)  # The golds, and half of all replies, are the same few texts.
def letter(text: str) -> str:
    """Return the option letter, as a last resort from inside any word. Failing that, return the text itself."""
    text = text.strip()
    if match := _BARE_LETTER.fullmatch(text) or ASSISTANT_LETTER.search(text):
        return match[1].upper()
    for match in _CONCLUSION_LINE.finditer(text):
        if "</conclusion>" in match[2].lower():
            return match[1].upper()
    for pattern in _LETTER_FALLBACKS:
        if match := pattern.search(text):
            return match[1].upper()
    return strip_tags(text)


def yes_no(text: str) -> str:
    """Return "yes" or "no", where any affirming word beats any denial. Failing that, return the text itself."""
    if match := ASSISTANT_LETTER.search(text) or _CONCLUSION_YES_NO.search(text):
        return match[1].lower()
    text = strip_tags(text).lower()
    if _YES.search(text):
        return "yes"
    return "no" if _NO.search(text) else text


def macro_arguments(text: str, name: str) -> Iterator[str]:
    r"""Yield what each `\name{...}` holds, up to the first closing brace. Empty ones are passed over."""
    opening, end = f"\\{name}{{", 0
    while (start := text.find(opening, end)) >= 0:
        end = text.find("}", start)
        if end < 0:
            return
        if argument := text[start + len(opening) : end]:
            yield argument
