"""Which letters in a sentence are the labels of options."""

import re

from spatial_metrics.reading.distractors import is_list_mark
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.options import OfferedOptions
from spatial_metrics.reading.text import ReplyText
from spatial_metrics.reading.words import ORDINALS, any_of

_CAPITAL = re.compile(
    r"[A-Z](?<![A-Za-z0-9°∠△⊙'\\].)(?<!\d[ -]D)(?<![A-Za-z]\..)(?<![A-Z]\(.)(?<!e A/C)(?<!N/A)"
    r"(?![A-Za-z0-9]|'[a-z]|-[a-z]|\.[A-Z]\.| ?=|(?<=e A)/C)"
)
"""A capital that is no part of a word, an abbreviation or a formula.

Fires: choice("It must be B then") == "B"
Spares: choice("It is a 3-D, L-shaped room at 20 °C, with P(A) small.") is None
"""

_SMALL = re.compile(
    r"(?<![a-z])\(([a-z]|\d\d?)\)|(?:option|choice) ([a-z]|\d\d?)\b|it(?:'s| is) ([a-z])\b(?! [a-z\d]|['-])"
)
"""A label that is a small letter or a number, where nothing else could be meant.

Fires: choice("Surely ___.", each=["(b)", "option b", "it is b"]) == "B"
Fires: choice("Surely option 1.", {"0": "up", "1": "down"}) == "1"
Spares: choice("Surely it is a lamp.") is None
"""

_SMALL_FIRST = re.compile(r"[\s\"'\[]{0,9}([a-z]|\d\d?(?! [a-z]))(?:[)\]\"}]|'(?![a-z])|[.:,]?\s*$|[.:,] |(?<![ai]) )")
"""A label that is a small letter or a number, at the start of an answer.

Fires: choice("The answer is b, of course") == "B"
Spares: choice("The answer is a lamp") is None
"""

_MEMBER = r"\(?\b(?!a (?!or |and )[a-z\d]|b/c [a-z])[a-h]\b(?![-']|\.[a-z])\)?"
_LETTER_LIST = re.compile(rf"(?<![-'.]){_MEMBER}(?:(?: ?[,/&] ?| )(?:and |or )?{_MEMBER}){{1,7}}")
"""A list of letters, in which small ones are labels too.

Fires: choice("___", each=["B, c, d", "b, C", "B or d", "a, b"]) is None
Spares: choice("B, a square piece") == "B"
"""

_THINGS = any_of(
    "point box bbox view image figure picture photo frame camera object region angle dot circle marker label labeled "
    "labelled marked shape room person triangle line vertex side position location area zone cube plan"
)
_NAMES_A_THING = re.compile(rf"\b{_THINGS}s? [\"']?$")
"""What makes a letter the name of a thing in the image.

Fires: choice("Point A lies behind it.") == "D"
Spares: choice("Option A lies there.") == "A"
"""

_NAMES_AN_IMAGE = re.compile(r"\b(?:image|figure|picture|photo|view|diagram) [\"']?$")
"""What makes a letter the label of an option that is an image, and so has no text.

Fires: choice("Image B shows it.", "", "") == "B"
Spares: choice("Point B shows it.", "", "") is None
"""

# Before these words an "A" is a letter. Before most others it is the article.
_VERBS_AND_LINKS = any_of(
    "is was and or nor because since as would seems appears looks has does doesn't isn't can can't cannot could might "
    "must should fits matches shows fails says best but with for in on to at if then here which given based "
    "after before instead now too from by not"
)
_ARTICLE = re.compile(rf" (?!(?:{_VERBS_AND_LINKS}|[b-h](?!-)|[a-z]+s (?:the|that|to|with|you))\b)[a-z\d]")
"""What makes the "A" before it the article.

Fires: choice("A lamp stands behind it.") == "D"
Spares: choice("A fits the picture.") == "A"
"""

_POSITIONS = {word: index for index, word in enumerate(ORDINALS)} | {"last": -1}
_BY_POSITION = re.compile(rf"({'|'.join(_POSITIONS)}) (?:option|choice)\b")
"""An option that is named by its place in the list.

Fires: choice("It is the second option.") == "B"
Spares: choice("It is the second door.") is None
"""


def find_letters(text: ReplyText, options: OfferedOptions, start: int, end: int) -> list[Mention]:
    capitals = (_capital(text, options, match.start(), start) for match in _CAPITAL.finditer(text.cased, start, end))
    found = list(filter(None, capitals)) or _small(text, options, start, end)
    if not found:
        return _positions(text, options, start, end)
    return sorted(found + _listed_with(found, text, options, start, end), key=lambda mention: mention.start)


def _listed_with(found: list[Mention], text: ReplyText, options: OfferedOptions, start: int, end: int) -> list[Mention]:
    """Find the small letters that stand in a list with a label that was found."""
    places = {mention.start for mention in found if mention.explicit}
    lists = [range(*match.span()) for match in _LETTER_LIST.finditer(text.lower, start, end)]
    others = [at for listed in lists if not places.isdisjoint(listed) for at in listed if at not in places]
    return [
        Mention(label, at, at + 1, Rank.STRESSED, explicit=True)
        for at in others
        if text.cased[at].islower()
        and not (text.lower[at - 1 : at].isalpha() or text.lower[at + 1 : at + 2].isalpha())
        and (label := options.labels.get(text.cased[at].upper()))
    ]


def _capital(text: ReplyText, options: OfferedOptions, at: int, start: int) -> Mention | None:
    letter = text.cased[at]
    before, after = text.lower[max(start, at - 16) : at], text.lower[at + 1 : at + 2]
    label, opens = options.labels.get(letter), not before.strip(" \t\r\n\"'-*>{")
    if after not in (")", "]"):
        if _NAMES_A_THING.search(before):
            is_image = label and not options.text_of[label] and _NAMES_AN_IMAGE.search(before)
            named = label if is_image else options.named.get(letter)
            return Mention(named, at, at + 1) if named else None
        is_article = letter == "A" and (opens or before.endswith(": ")) and _ARTICLE.match(text.lower, at + 1)
        if is_article or letter + after == "I " or not (label or (opens and after in ".:\n}<")):
            return None
    return Mention(label, at, at + 1, Rank.STRESSED, explicit=True)


def _small(text: ReplyText, options: OfferedOptions, start: int, end: int) -> list[Mention]:
    """Find the labels in small letters or digits, which count only in brackets, after "option", or at the start."""
    matches = [*_SMALL.finditer(text.lower, start, end)] or filter(None, [_SMALL_FIRST.match(text.lower, start, end)])
    spans = [match.span(match.lastindex or 0) for match in matches]
    labels = [(options.labels.get(text.cased[slice(*span)].swapcase()), span) for span in spans]
    return [
        Mention(label, *span, Rank.STRESSED, explicit=True)
        for label, span in labels
        if label and not is_list_mark(text.lower, *span)
    ]


def _positions(text: ReplyText, options: OfferedOptions, start: int, end: int) -> list[Mention]:
    labels = list(options.labels.values())
    found = []
    for match in _BY_POSITION.finditer(text.lower, start, end):
        if not text.lower.endswith("my ", 0, match.start()):
            index = _POSITIONS[match[1]]
            found.append(Mention(labels[index] if index < len(labels) else None, *match.span()))
    return found
