"""MMSI-Bench's released scorer (InternRobotics/MMSI-Bench at 5de2f3d)."""

import re

_QUOTED = (re.compile(r"``([^`]*)``"), re.compile(r"`([^`]*)`"))
# Meant to pass over the article in "A chair". It passes over "B is correct" too.
_LETTER = re.compile(r"\b[A-D]\b(?!\s[a-zA-Z])")


def score(reply: str, *, gold: str) -> float:
    for pattern in _QUOTED:
        if match := pattern.search(reply):
            reply = match[1]
    letter = _LETTER.search(reply)
    return float(letter is not None and letter[0] == gold.strip().upper())
