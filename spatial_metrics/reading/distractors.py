"""Numbers that are not amounts: boxes, points, ids, "Image 2", "3D", "32 frames", list marks, the pronoun "one"."""

import re

from spatial_metrics.reading.cues import phrases
from spatial_metrics.reading.quantities import Quantity
from spatial_metrics.reading.words import any_of

_GROUNDING = phrases(
    r"[(\[] ?-?[\d.]{1,25}(?:[,; ] ?-?[\d.]{1,25}){1,40} ?[)\]]",
    r"<(?:b?box|point|quad)>[^<]{1,200}",
    r"<[a-z][^<>]{0,2000}>",
    r"[xy]\d?(?:_?m[ia][nx])?\"? ?[=:] ?-?[\d.]{1,25},? ?\"?y\d?(?:_?m[ia][nx])?\"? ?[=:] ?-?[\d.]{1,25}",
    r"\[\d{1,3}\](?= (?:is|and|has|to)\b|'s)|(?:from|to|and|of|than) \[\d{1,3}\]",
)
"""A box, a point or an id, in any model's notation.

Fires: count("I see 2 dogs ___", each=["(53,35),(60,51)", "[[10, 20, 30, 40]]", "<box>10 20 30 40</box>"]) == 2
Fires: count("I see 2 dogs ___", each=['<point x="12.3" y="45.6">', '<points coords="1 1 075 812">']) == 2
Fires: count("I see 2 dogs ___", each=["<loc_123><loc_45>", "with x=3, y=7"]) == 2
Fires: length("[2] is 1.4 m from [3].") == 1.4
Spares: count("There are [4] chairs.") == 4
"""

_LABELS = any_of(
    "image img frame view photo picture figure fig. region object point step option box bbox camera scene timestamp "
    "question no. id row column level floor room angle label gpt- mask year"
)
_LABELS_SOMETHING = phrases(
    rf"{_LABELS} ?[\[(#]?$",
    r"(?:(?<!the )number |_id\": ?|#|第|图[片像]?|区域)$",
    r"(?:[_^∠]\{?|\d:)$",
    r"(?:image|frame|view|photo|picture|region|step|year)s (?:\d[\d, -]{0,30}(?:and |to |& )?)?$",
)
"""What makes a number a name or an index.

Fires: count("___ shows 4 chairs.", each=["Image 2", "Seat number 2", "x_2", "Of frames 1 and 2, each"]) == 4
Spares: number("It shows the number 2.") == 2
Spares: count("She faces the camera 2 times.") == 2
"""

_PART_OF_A_WORD = re.compile(r":\d|[些下共般样定起直致旁边侧维号者]")
"""What makes a number part of a time or of a Chinese word.

Fires: count("The ___ view has 4 chairs.", each=["0:15", "一般"]) == 4
Spares: count("There are 4: all red.") == 4
"""

_GLUED_LETTERS = re.compile(r"[a-wyz]")
"""Letters that follow a number and are no unit.

Fires: count("The 3D view in 4K shows 2 chairs.") == 2
Spares: count("It shows 2 chairs.") == 2
"""

_DESCRIBES_A_THING = re.compile(r"-(?!ish)([a-z]{1,4})| o'clock")
"""A number that describes a thing or a direction, unless that is what the question asks for.

Fires: count("I see 4 sofas, ___.", each=["all 2-seat ones", "in row ninety-ninth", "say 3 o'clock"]) == 4
Spares: count("I see 4-ish seats.") == 4
"""

_COUNTS_THE_INPUT = re.compile(
    r"[ -](?:(?:different|separate|sampled|provided|given|video|input|2d|still) ){0,2}"
    r"(frame|image|view|photo|picture|angle|perspective|timestamp)(?:point)?s?\b(?! frames)"
    r"|[张幅]?(?:图|帧|照片)|个视角"
)
"""A number of images, unless images are to be counted.

Fires: count("___ show 4 chairs.", each=["32 frames", "两张图", "两个视角"]) == 4
Spares: count("I see 3 picture frames.") == 3
"""

_NOT_THE_VALUE = phrases(
    r"(?:±|\+/?-|\\pm|give or take|plus or minus) ?$", r"confidence\W{0,4}(?:is |of )?$", r"(?:several|few|many) $"
)
"""What makes a number a tolerance, a confidence or a vague amount.

Fires: number("It is 4 ___", each=["± 1", "with confidence 0.9"]) == 4
Fires: count("There are several hundred.") is None
Spares: count("There are one hundred.") == 100
"""

_PRONOUN_BEFORE = re.compile(
    rf"\b(?:{any_of('the this that each which no any every another other a red blue green')}|[a-z]{{2,9}}(?:er|est)) $"
)
"""What makes the "one" after it a pronoun.

Fires: count("I see 3 chairs and the red one.") == 3
Spares: count("I see one.") == 1
"""

_PRONOUN_AFTER = re.compile(r" (?:of|can|could|might|would|must|another|by one|side|end|that|which)\b|'s")
"""What makes the "one" before it a pronoun.

Fires: count("I see 3 chairs, as one___.", each=[" would expect", "'s eyes tell"]) == 3
Spares: count("I see one chair.") == 1
"""

_LIST_MARK = re.compile(r"[.)] +[^\s\d]")
r"""What follows the number of a list's item.

Fires: count("1. Look left.\n2. Look right.") is None
Spares: count("4.\nThey stand by the table.") == 4
"""


def without_grounding(lower: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the parts of a passage that lie between its boxes, points and ids."""
    limits = [start, *(at for match in _GROUNDING.finditer(lower, start, end) for at in match.span()), end]
    return list(zip(limits[::2], limits[1::2], strict=True))


def is_distractor(lower: str, quantity: Quantity, before: str, question: str, *, is_plain: bool) -> bool:
    """Tell whether a quantity is no amount.

    `before` is the end of the sentence before it. `is_plain` says that neither a count nor a measure is asked for.
    """
    start, end = quantity.start, quantity.end
    if _NOT_THE_VALUE.search(before):
        return True
    if quantity.unit:
        return False
    things = _COUNTS_THE_INPUT.match(lower, end) or _DESCRIBES_A_THING.match(lower, end)
    return bool(
        _PART_OF_A_WORD.match(lower, end)
        or (_GLUED_LETTERS.match(lower, end) and not (is_plain and before.endswith(("is ", "to ", "ly "))))
        or (_LABELS_SOMETHING.search(before) and not lower.startswith(" times", end))
        or (
            things
            and not (is_plain and "o'" in things[0])
            and not re.search(rf"many (?:\w+ )?{things[1]}", question.lower())
        )
        or (lower[start:end] == "one" and (_PRONOUN_BEFORE.search(before) or _PRONOUN_AFTER.match(lower, end)))
        or is_list_mark(lower, start, end)
    )


def is_list_mark(lower: str, start: int, end: int) -> bool:
    """Tell whether a number marks an item of a list.

    At the very start of a reply, "4. They stand by the table" is an answer, unless a "5." follows.
    """
    mark, indent = lower[start:end], lower[max(0, start - 9) : start].rpartition("\n")[2]
    if not mark.isdecimal() or indent.strip() or not _LIST_MARK.match(lower, end):
        return False
    is_first = start <= 9 and not lower[:start].strip()
    return not is_first or bool(re.search(rf"\s{int(mark) + 1}[.)] ", lower[end : end + 1500]))
