"""Numbers that are not amounts: "Image 2", "3D", "32 frames", list marks, coordinates, the pronoun "one"."""

import re

from spatial_metrics.reading.quantities import Quantity
from spatial_metrics.reading.words import any_of

_LABELS = any_of(
    "image img frame view photo picture figure fig. region object point step option box bbox camera scene timestamp "
    "question number no. id row column level floor room angle label gpt-"
)
_LABELS_SOMETHING = re.compile(rf"(?:\b{_LABELS} ?[\[(#]?|_id\": ?|#|第|图[片像]?|区域|[_^√∠]\{{?|sqrt[{{(]|\d:)$")
_LABELS_GO_ON = re.compile(r"(?:image|frame|view|photo|picture|region|step)s (?:\d[\d, -]{0,30}(?:and |to |& )?)?$")
_PART_OF_A_WORD = re.compile(
    r"-?d\b|-dimensional|[a-wyz√π]|\\(?:sqrt|pi)|:\d| o'clock|-(?:seat|door|drawer|tier|stor|sided|legged|person)"
    r"|[些下共般样定起直致旁边侧维号者]"
)
_COUNTS_THE_INPUT = re.compile(
    r"[ -](?:(?:different|separate|sampled|provided|given|video|input|2d|still) ){0,2}"
    r"(frame|image|view|photo|picture|angle|perspective|timestamp)(?:point)?s?\b(?! frames)"
    r"|[张幅]?(?:图|帧|照片)|个视角"
)
_NOT_THE_VALUE = re.compile(r"(?:±|\+/?-|\\pm|give or take|plus or minus|confidence\W{0,4}(?:is |of )?) ?$")
_PRONOUN_BEFORE = re.compile(
    rf"\b(?:{any_of('the this that each which no any every another other a red blue green')}|[a-z]{{2,9}}(?:er|est)) $"
)
_PRONOUN_AFTER = re.compile(r" (?:of|can|could|might|would|must|another|by one|side|end|that|which)\b|'s")
_LIST_MARK = re.compile(r"[.)] +[^\s\d]")
_COORDINATES = re.compile(r"[(\[] ?-?[\d.]{1,25}(?:, ?-?[\d.]{1,25}){1,9} ?[)\]]")


def is_distractor(lower: str, quantity: Quantity, before: str, question: str) -> bool:
    """Tell whether a quantity is no amount. `before` is the last few words of the sentence before it."""
    start, end = quantity.start, quantity.end
    if _NOT_THE_VALUE.search(before):
        return True
    if quantity.unit:
        return False
    of_input = _COUNTS_THE_INPUT.match(lower, end)
    return bool(
        _PART_OF_A_WORD.match(lower, end)
        or _LABELS_SOMETHING.search(before)
        or _LABELS_GO_ON.search(lower, max(0, start - 45), start)
        or (of_input and not re.search(rf"many (?:\w+ )?{of_input[1]}", question.lower()))
        or (lower[start:end] == "one" and (_PRONOUN_BEFORE.search(before) or _PRONOUN_AFTER.match(lower, end)))
        or (not before.strip() and _is_list_mark(lower, start, end))
        or _is_coordinate(lower, start, end)
    )


def _is_list_mark(lower: str, start: int, end: int) -> bool:
    """Tell whether a number marks an item of a list.

    At the very start of a reply, "4. They stand by the table" is an answer, unless a "5." follows.
    """
    mark, indent = lower[start:end], lower[max(0, start - 9) : start].rpartition("\n")[2]
    if not mark.isdecimal() or indent.strip() or not _LIST_MARK.match(lower, end):
        return False
    is_first = start <= 9 and not lower[:start].strip()
    return not is_first or bool(re.search(rf"\s{int(mark) + 1}[.)] ", lower[end : end + 1500]))


def _is_coordinate(lower: str, start: int, end: int) -> bool:
    opening = max(lower.rfind(bracket, max(0, start - 120), start) for bracket in "([")
    listed = _COORDINATES.match(lower, opening) if opening >= 0 else None
    return bool(listed and listed.end() > end and listed.end() - opening > end - start + 2)
