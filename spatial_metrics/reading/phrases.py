"""Stage 3 for the few questions whose answer is a word or a short phrase, with no options to choose from."""

import re

from spatial_metrics.reading.context import rank_in_context
from spatial_metrics.reading.model import Mention
from spatial_metrics.reading.text import ReplyText

_ONE_WORD = re.compile(r"([A-Za-z]{1,30})\.?")
"""A reply of one word.

Fires: phrase("I") == "i"
Spares: phrase("Red or green") is None
"""

_PHRASE = re.compile(r"\W*(?:.{1,80}\b(?:is|are|says|reads) )?\W?(?:(?:the|an?) )?(\w[\w /-]{0,60}?)\W*", re.DOTALL)
"""What a short sentence ends with, after its verb.

Fires: phrase("___", each=["The light is bright red.", "Answer: **Bright red**"]) == "bright red"
Spares: phrase("Red, green, blue") is None
"""

_NOT_A_PHRASE = re.compile(r"\b(?:not|cannot|or|i)\b")
"""A denial or a hedge.

Fires: phrase("The light is ___.", each=["not red", "red or green"]) is None
Spares: phrase("The light is orange.") == "orange"
"""


class PhraseFinder:
    numeric = False
    question = ""

    def whole(self, reply: str) -> str | None:
        word = _ONE_WORD.fullmatch(reply)
        return word[1].lower() if word else None

    def mentions(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        phrase = _PHRASE.fullmatch(text.lower, start, end) if end - start < 160 else None
        if not phrase or _NOT_A_PHRASE.search(phrase[1]):
            return []
        found = [Mention(phrase[1], *phrase.span(1))]
        rank_in_context(text, found, start, end)
        return found
