"""Whether a reply that reached the token limit had given its answer by then.

Many chat templates hold the opening `<think>`, so unfinished reasoning may have no tag at all. It is known by how it
is worded.
"""

import re

from spatial_metrics.reading import asides
from spatial_metrics.reading.model import Reading
from spatial_metrics.reading.text import Text, fold, lowered

_MARKED = ("answer_tag", "json_field")
_STATED = ("stated", "boxed", "endorsed")
_CLAIMED = ("only_mention", "main_claim", "concluded")
_OPENING_CHARS = 30  # Room for "The correct answer is".

_ANSWER_LINE = re.compile(r"(?:final answer(?: is|:|\n)|(?:^|\n)\W{0,9}(?:answer|(?:最终)?答案)\W{0,3}:)[^.?!]{0,60}$")
_TENTATIVE = re.compile(
    r"\b(?:ok(?:ay)?|alright|hm+|wait|maybe|perhaps|might|could|seems?|looks like|think|the user|the question)\b"
    r"|嗯|等等|可能|也许|用户"
)
_WORKING = re.compile(r"\b(?:i|we|let me|let's|now|next|step)\b|\bfirst,|\?|我|首先")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|hm+|alternatively|double-check|re-?check|reconsider|not sure"
    r"|let(?: me|'s) (?:re|check|verify|confirm|make sure|think|look|see|try))|等等|不对|让我"
)
_DOUBT = re.compile(r"(?:^|[.!\n])\W{0,9}(?:but|however|actually|maybe|perhaps|or|unless)\b|\?|但是|不过")
_STARTS_TO_REASON = re.compile(r"\b(?:the user|let me (?!explain)|let's|need to|hm+|wait)\b|\bfirst,|用户|让我|首先")
_NUMBERED_STEP = re.compile(r"\W*1[.)]\s+\w")
_TAG_IN_A_SENTENCE = re.compile(r"[^<\n]*</answer>[ \t]*[a-z]")
_SENTENCE_END = re.compile(r"[.!](?:\s|$)|。")
_MAY_GO_ON = re.compile(r"[^a-z]*[.,]\s*|.*\w\s*")  # An amount at the very end, unless a unit and a stop close it.


def had_answered(reply: str, reading: Reading) -> bool:
    """Tell whether `reading` is the reply's answer, and not a passing thought or the first digits of a number."""
    lower, (start, end) = lowered(fold(reply)), reading.span
    is_last_amount = not isinstance(reading.value, str) and lower[end:].strip() in ("", ".", ",")
    if reading.value is None or (is_last_amount and _MAY_GO_ON.fullmatch(lower, start)):
        return False
    if reading.rule == "bare" or asides.closes_reasoning(lower[:start]):
        return True
    if _NUMBERED_STEP.match(lower) and not lower[:start].strip():
        return False
    if reading.rule == "opening":
        return not _STARTS_TO_REASON.search(lower[end:].partition("\n")[0])
    before, after = Text(lower, 0, end), Text(lower, end)
    earlier = before.lower[: before.sentence_at(len(before.lower) - 1)[0]].strip()
    is_marked = reading.rule in _MARKED or bool(_ANSWER_LINE.search(lower, max(0, start - 100), start))
    is_firm = not (_TENTATIVE.search(before.lower) or _WORKING.search(earlier))
    if is_marked and is_firm and not earlier:
        return True
    if _SECOND_THOUGHTS.search(after.lower) or (not is_firm and _TAG_IN_A_SENTENCE.match(reply, end)):
        return False
    if start > _OPENING_CHARS and _DOUBT.search(after.lower) and not (is_marked and is_firm):
        return False
    if is_marked or reading.rule in _STATED:
        return is_marked or is_firm
    # Prose that names no answer as such counts only as a finished first sentence, with no working after it.
    if reading.rule not in _CLAIMED or earlier or not _SENTENCE_END.search(after.lower):
        return False
    return is_firm and not (_WORKING.search(after.lower) or _TENTATIVE.search(after.lower))
