"""Rank a mention by the words around it: is it put forward, given in passing, or denied?"""

import re

from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.text import ReplyText
from spatial_metrics.reading.words import word_set

_LOOK_BACK = 120

_DENIALS = word_set(
    "not never neither nor than instead except unlike eliminate eliminates eliminating exclude excludes excluding "
    "compared versus vs opposed cannot rejecting reject discard thought opposite followed rule rules ruled ruling"
)
# Words that may stand between a denial and what it denies.
_GLUE = word_set(
    "be is on to the in at of a an it it's with by my your its his her their option options choice answer point box "
    "located positioned placed directly quite really actually exactly moving move moved facing face turn turning go "
    "going think was appear seem lie sit toward towards choose pick say both either out does from"
)
_PLAIN_WORD = re.compile(r"[a-z']+|[,;:—]")
"""A word or a stop before a mention.

Fires: choice("It is not left but behind.") == "D"
Spares: choice("1 2 B") == "B"
"""

_DENIED_IN_CHINESE = re.compile(r"(?:不是|不在|不选|不可能是?|排除|并非|而非|没有在|比)(?:选项)?[^,;而]{0,4}$")
"""A denial before a mention, in Chinese.

Fires: choice("不是A而是B") == "B"
Spares: choice("不错,是B") == "B"
"""

_RULED_OUT = (
    r"not\b|wrong|incorrect|false|too |ruled out|out\b(?! of)|eliminated|excluded|impossible|unlikely|invalid|tempting"
    r"|a distractor|inconsistent"
)
_DENIED_AFTER = re.compile(
    r"[)\]]?(?: ?\([^()]{1,40}\))?[ :,-]{0,3}(?:"
    rf"(?:is|are|was|seems?|looks?|(?:would|must|can) be) (?:(?:clearly|also|both|all) )?(?:{_RULED_OUT})"
    r"|(?<![,:] )(?:(?:is|are|does|do|ca|wo|would|could)n't|(?:does|do) not|cannot|fails?|contradicts?)\b"
    r"|has the wrong|(?:wrong|incorrect)\b|[✗✘❌]|(?:选项)?[都也是]?(?:不对|错误|不正确|不符|不可能|不成立|被?排除))"
)
"""A denial after a mention.

Fires: choice("A ___. It lies behind.", each=["is wrong", "doesn't fit", "can be ruled out"]) == "D"
Spares: choice("It lies behind, not far away.") == "D"
"""

_CLAUSE_BREAKS = word_set(", ; : — but so then therefore")
_SUPPOSING = word_set("if whether unless although though suppose initially tempting tempted instinct example")
_EXPLAINING = word_set(
    "because since while whereas given assuming when once where including judging using taking considering among "
    "without"
)
FIRST_IMPRESSION = re.compile(
    r"(?:might|may|could) (?:think|assume|expect|say)|tempt(?:ing|ed) to|at first"
    r"|(?:my first|initial|previous|wrong) (?:answer|$)"
)
"""A view that the reply goes on to give up.

Fires: choice("It lies behind. ___ answer is A.", each=["You might think the", "At first the", "My first"]) == "D"
Fires: choice("It lies behind. One is tempted to say the answer is A.") == "D"
Spares: choice("First turn left.") == "A"
"""

_PLANNING = re.compile(
    r"\W{0,9}(?:to (?:determine|find|answer|solve|estimate|decide|figure|identify)\b"
    r"(?![^\n]{0,200}\b(?:so|therefore)\b)"
    r"|let(?:'s| me| us) (?!say|go with)|(?:we|i) (?:need|have) to (?!guess|choose|pick|say)"
    r"|the (?:question|user) (?:asks|is asking|wants)"
    r"|(?:the )?(?:options|choices)(?: are|:)|question:)"
)
"""A sentence that only says what is to be done.

Fires: count("Let me count the 2 rows. I see 6 chairs. Good.") == 6
Fires: choice("Let me look at A.") is None
Spares: choice("Let's say A.") == "A"
"""

_JOINT = re.compile(
    r"[)\]]? ?(?:(,|(?<= )(?=\W?$))|[,(]? ?(?:(and|&|和|与)|/|n?or(?: (?:maybe|possibly|perhaps))?|或者?是?|还是)) ?"
    r"(?:(?:on|to|in|the|an?|option|your|my|it is|it could be|it's) ){0,3}[(\[]?"
)
"""What joins the candidates of a list.

Fires: choice("The answer is A___C", each=[" or ", ", ", "/", " and ", " ", " (or "]) is None
Spares: choice("The answer is A rather than C") == "A"
"""

_LIST_GOES_ON = re.compile(r",? or |, \d|\W*$")
"""What shows that two numbers with a comma between them are in a list.

Fires: count("The answer is 4, 5___", each=[" or 6", ", 6, 7", "."]) is None
Spares: count("The answer is 4, 2 of them red.") == 4
"""


def join_lists(text: ReplyText, mentions: list[Mention], *, strict: bool = False) -> list[Mention]:
    """Make "A or C" one mention, of no value. If `strict`, "and" joins nothing, and a comma only within a list."""
    joined = mentions[:1]
    for mention in mentions[1:]:
        last = joined[-1]
        joint = _JOINT.fullmatch(text.lower, last.end, mention.start) if mention.start - last.end < 30 else None
        if joint and joint.lastindex:
            starts_clause = last.value is not None and " is " in text.lower[mention.start : mention.end + 4]
            # "Front left, B", or "(B), A and C do not fit".
            closes_bracket, opens_bracket = joint[0].startswith((")", "]")), joint[0].endswith(("(", "["))
            labels_it = last.explicit != mention.explicit or closes_bracket != opens_bracket
            is_prose = strict and not (joint.lastindex == 1 and _LIST_GOES_ON.match(text.lower, mention.end))
            if is_prose or (joint.lastindex == 1 and (starts_clause or labels_it)):
                joint = None
        is_fraction = joint and joint[0] == " / " and last.explicit and not mention.explicit  # "(D) 5 / 13"
        if joint and not is_fraction and last.value != mention.value:
            joined[-1] = Mention(None, last.start, mention.end, max(last.rank, mention.rank), last.explicit)
        else:
            joined.append(mention)
    return joined


def rank_in_context(text: ReplyText, mentions: list[Mention], start: int, end: int, *, deniable: bool = True) -> None:
    """Lower or raise the rank of each mention in the sentence from `start` to `end`."""
    lower = text.lower
    # A lone "B?" is still an answer.
    asked = lower[end - 1] == "?" and len(lower[start:end].strip()) > 4
    if asked or _PLANNING.match(lower, start, end):
        for mention in mentions:
            mention.rank = Rank.REJECTED
        return
    for mention in mentions:
        before = lower[max(start, mention.start - _LOOK_BACK) : mention.start]
        words = _PLAIN_WORD.findall(before)
        if deniable and (_is_denied(before, words) or _DENIED_AFTER.match(lower, mention.end, end)):
            mention.rank = Rank.REJECTED
        elif (limit := _clause_rank(before, words)) is not None:
            mention.rank = min(mention.rank, limit)
        elif mention.rank == Rank.PLAIN and text.is_emphasised(mention.start):
            mention.rank = Rank.STRESSED


def _is_denied(before: str, words: list[str]) -> bool:
    word = next((word for word in reversed(words) if word not in _GLUE), "")
    return word in _DENIALS or word.endswith("n't") or bool(_DENIED_IN_CHINESE.search(before[-12:]))


def _clause_rank(before: str, words: list[str]) -> Rank | None:
    if FIRST_IMPRESSION.search(before) and {"but", "however", "now", "then"}.isdisjoint(words):
        return Rank.REJECTED
    for word in reversed(words):
        if word in _CLAUSE_BREAKS:
            break
        if word in _SUPPOSING:
            return None if "had to" in before else Rank.REJECTED
        if word in _EXPLAINING:
            return Rank.ASIDE
    return None
