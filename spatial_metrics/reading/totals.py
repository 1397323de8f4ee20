"""A count that is followed by its parts: "5 seats: 2 stools and 3 chairs"."""

import re

from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.words import counted_in, key_of, topic_of, words_of

_MOST_PARTS = 20
_INTRODUCES_PARTS = re.compile(r"[^.:(\d]{1,60}(?:[:(—]| - |including|namely|consisting|comprising)")
"""What leads from a total to its parts.

Fires: count("I see 5 seats: a sofa and 4 seats at the desk.", question="How many seats?") == 5
Spares: count("I see 5 seats and 4 seats.", question="How many seats?") is None
"""

_PLACE = re.compile(
    r"\b(?:on|at|in|by|near|to|behind|around) (?:the |an? )?(?!image|picture|photo|scene|video)([a-z]+)"
)
"""Where some of the things are. A count that has a place of its own is no total.

Fires: count("I see 4 cups on the left, 2 cups here and 2 cups there.", question="How many cups?") is None
Spares: count("I see 4 cups in the image, 2 cups here and 2 cups there.", question="How many cups?") == 4
"""

_WORKING = re.compile(
    r"=|\b(?:subtract|remov|remain|leav|minus|total|only|but|however|exclud|(?:is|are) left|left with)"
)
"""What shows that the later counts lead to another result.

Fires: count("I see 5 cubes: remove 2 cubes, and 3 cubes remain.", question="How many cubes?") == 3
Fires: count("I see 5 cubes: the rest = 3 cubes.", question="How many cubes?") == 3
Spares: count("I see 5 cubes: 2 red cubes and 3 blue cubes.", question="How many cubes?") == 5
"""


def is_broken_down(lower: str, mentions: list[Mention], question: str) -> bool:
    """Tell whether the first count is a total, and the others are its parts.

    They are if they add up to it, or if a colon or the like leads from the thing asked for to smaller counts. They are
    not if the first has a place or a heading of its own, or if only a later one is about some word of the question.
    """
    values: list[object] = [mention.value for mention in mentions]
    counts = [value for value in values if isinstance(value, int)]
    if not 1 < len(counts) == len(mentions) <= _MOST_PARTS or mentions[0].rank < Rank.PLAIN:
        return False
    first, *parts = mentions
    if max(counts[1:]) >= counts[0] or _WORKING.search(lower, first.end, parts[-1].end + 30):
        return False
    said = re.split("[.,:(—\n]", lower[first.end : min(parts[0].start, first.end + 60)])[0]
    places = [word for place in _PLACE.findall(said) for word in words_of(place)]
    if not set(places).issubset(key_of(question)) or lower.endswith(": ", 0, first.start):
        return False
    of_total = words_of(said)
    of_parts = {word for part in parts for word in words_of(lower[part.end : part.end + 30])[:2]}
    if not of_parts.intersection(topic_of(question)).issubset(of_total):
        return False
    is_asked_for = not set(of_total[:3]).isdisjoint(counted_in(question))
    is_introduced = _INTRODUCES_PARTS.match(lower, first.end, parts[0].start)
    return sum(counts[1:]) == counts[0] or bool(is_asked_for and is_introduced)
