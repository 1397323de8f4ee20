"""Recognise the questions whose answer is known for the flipped image, where nobody has vouched for the wording.

Each word must be in the vocabulary or in a set phrase, and the answers must be of a sort that suits the question.
"""

import re
from collections.abc import Sequence
from functools import partial

from spatial_tasks.benchmarks.common.options import parse_options, without_options
from spatial_tasks.conditions.mirror.obstacles import rest_of_the_prompt
from spatial_tasks.conditions.mirror.phrases import (
    IMAGE,
    NUMBER,
    SIDE,
    TIME_ORDER,
    TURN,
    UNIT,
    any_of,
    as_sorts,
    has_known_words,
    normalised,
    without_instructions,
)
from spatial_tasks.conditions.mirror.sides import meaning, names_a_side
from spatial_tasks.conditions.mirror.vocabulary import CONTENT, DIRECTIONS, QUALITIES, THINGS
from spatial_tasks.item import Item

_ASKS_FOR_AN_AMOUNT = any_of(
    r"how (?:many|far|close|tall|high|wide|long|deep|thick|big|large)|count the",
    r"(?:the|what|total) number of(?! (?:the|this|that) )",
    r"(?:what is|estimate|measure) the (?:\w+ ){0,2}(?:distance|depth|height|width|length|size|area|volume)",
)
# Such a number is counted from the left, or has a sign.
_ASKS_FOR_A_POSITION = any_of(
    rf"which|where|positions?|places?|location|horizontal(?:ly)?|{TURN}|(?:in|over|up|down) (?:is|are)",
    rf"(?:from|to|into) the (?:(?:side|corner) of the )?{IMAGE}|on the (?:clock|board)",
    r"how many (?:is|\w+ from)|count the \w+ to|count the [^?]* what",
)
_ASKS_FOR_A_DIRECTION = any_of(r"(?:which|what) (?:side|way|direction|hand|half|corner)")
_ASKS_FOR_A_ROUTE = any_of(r"navigate|how (?:did|does) the camera|how (?:do|can) (?:i|you) (?:go|reach|walk)")
_ASKS = any_of(r"what|which|where|who|how|describe|tell me|(?:^|(?<=[.,:\n])) ?(?:is|are|do|does|did|was|were|will)")
_HAS_A_VIEWPOINT = any_of(r"relative|respect|compar\w+|facing|camera|perspective|viewpoint|standing|stand|i|my|you")
_MAY_NAME_AN_IMAGE = re.compile(
    rf"\bthe {SIDE}(?! (?:side )?(?:of|or)\b)(?<!or the left)(?<!or the right)|{SIDE} to {SIDE}|{SIDE}:"
)
_TURN_TO_A_SIDE = re.compile(rf"(?:{TURN}|degrees|mov\w+|or) to the {SIDE}")
_ASKS_FOR_A_THING = any_of(r"who|which(?! way| direction)")

_QUANTITY = re.compile(
    rf"(?:(?:about|(?:more|less|fewer) than|at least) )?{NUMBER}(?:(?:-|–| to ){NUMBER})? ?(?:{UNIT})?(?: or more)?"
)
_YES_OR_NO = re.compile("yes|no|true|false")
_NO_CHOICE = re.compile(
    r"(?:none|neither|both|all)(?: of (?:them|these|the (?:above|choices(?: provided)?|options)))?|nothing|maybe"
    r"|(?:cannot|can not) (?:tell|be determined)|not sure|unknown"
)
_LIST = any_of(
    "(?:COLOUR|QUALITY|THING), (?:the |an? )?(?:COLOUR|QUALITY|THING)", "COLOUR[ /-]COLOUR|THING[ /-]THING[ /-]THING"
)
_SEPARATOR = re.compile(r"[,;]? then |[,;] ?")
_MOVE = re.compile(r"(?:turn|go|move|walk) (?:left|right|back|around|forward|straight)")


def is_known(item: Item, *, has_video: bool) -> bool:
    """Tell whether exchanging left and right surely gives a question's form and gold for its flipped images."""
    options = list((item.options or {}).values())
    listed = list(parse_options(item.question).values())
    if listed and list(map(meaning, listed)) != list(map(meaning, options)):
        return False

    has_several_images = len(item.media) > 1
    is_known_text = partial(has_known_words, has_several_images=has_several_images, has_video=has_video)
    question = normalised(without_options(item.question))
    around = normalised(rest_of_the_prompt(item, options).replace("<image>", " "))
    answers = _answers(item)
    if not all(is_known_text(without_instructions(text)) for text in (question, around)):
        return False
    if has_several_images and _may_mean_an_image(question, answers):
        return False

    if not isinstance(item.gold, str) or all(map(_QUANTITY.fullmatch, answers)):
        return bool(_ASKS_FOR_AN_AMOUNT.search(question)) and not _ASKS_FOR_A_POSITION.search(question)
    if all(map(_YES_OR_NO.fullmatch, answers)):
        return not _LIST.search(as_sorts(question))
    if not all(is_known_text(part) for answer in answers for part in _SEPARATOR.split(answer)):
        return False
    return _is_in_order_of_time(question, answers) or _are_plain(question, answers, is_choice=bool(options))


def _answers(item: Item) -> list[str]:
    """Return the texts that may be given as the answer, less those such as "None of the above"."""
    texts = list(item.options.values()) if item.options else [item.target]
    answers = [normalised(text).rstrip(".") for text in texts]
    return [answer for answer in answers if not _NO_CHOICE.fullmatch(answer)]


def _may_mean_an_image(question: str, answers: Sequence[str]) -> bool:
    """Of several images, "the left" may be the first, which it still is when each is flipped."""
    if any(_MAY_NAME_AN_IMAGE.search(_TURN_TO_A_SIDE.sub("", text)) for text in (question, *answers)):
        return True
    asks_for_a_direction = _HAS_A_VIEWPOINT.search(question) and not _ASKS_FOR_A_THING.search(question)
    return any(map(names_a_side, answers)) and not asks_for_a_direction


def _is_in_order_of_time(question: str, answers: Sequence[str]) -> bool:
    """Tell whether the answers list things as they appear, or the steps of a route."""
    if TIME_ORDER.search(question):
        return True
    steps = [step for answer in answers for step in _SEPARATOR.split(answer)]
    return bool(_ASKS_FOR_A_ROUTE.search(question)) and all(map(_MOVE.fullmatch, steps))


def _are_plain(question: str, answers: Sequence[str], *, is_choice: bool) -> bool:
    """Tell whether each answer is one direction, thing or quality. Several might be listed from the left."""
    if not _ASKS.search(question) or any(map(_may_be_a_list, answers)):
        return False
    words = [meaning(answer).split() for answer in answers]
    if len(set(map(frozenset, words))) < len(words):  # Two differ only in their order.
        return False
    if not is_choice and not _is_one_name_or_direction(words[0]):
        return False
    needed = DIRECTIONS | {"backward"} if _ASKS_FOR_A_DIRECTION.search(question) else CONTENT | {"next", "image"}
    return all(needed.intersection(answer) for answer in words)


def _may_be_a_list(answer: str) -> bool:
    words = meaning(answer).split()
    if _SEPARATOR.search(answer) or "and" in words:
        return True
    for sort in (DIRECTIONS, QUALITIES, THINGS):
        found = [word for word in words if word in sort]
        if len(found) > 2 or len(set(found)) < len(found):
            return True
    return False


def _is_one_name_or_direction(words: Sequence[str]) -> bool:
    content = [word for word in words if word in CONTENT]
    if len(content) != 2:
        return len(content) == 1
    first, second = content
    is_diagonal = first in ("top", "bottom", "upper", "lower", "front", "back") and names_a_side(second)
    return is_diagonal or (first in QUALITIES and second in THINGS)
