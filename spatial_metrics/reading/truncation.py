"""Whether a reply that was cut off had given its answer by then.

Many chat templates hold the opening `<think>`, so unfinished reasoning may have no marker at all. It is known by how it
is worded.
"""

import re
from itertools import groupby

from spatial_metrics.reading import cues
from spatial_metrics.reading.decide import EXPLICIT, opening
from spatial_metrics.reading.model import Decision, Mention, Rank
from spatial_metrics.reading.passages import Passages
from spatial_metrics.reading.prose import option_lines
from spatial_metrics.reading.roles import CLAUSE_BREAK

_OPENING_CHARS = 30  # Room for "The correct answer is".
_UNMARKED = ("only_mention", "main_claim")

_MAY_GO_ON = re.compile(r"[^a-z]*[.,]\s*|.*\w(?<!meters)(?<!metres)\s*")
"""An amount at the token limit, unless "meters", or a unit and a stop, close it.

Fires: length("Answer: 12___", each=[".", " m"], truncated=True) is None
Spares: length("Answer: 12 m.", truncated=True) == 12
"""

_FINISHED = re.compile(r"[.!?。)\]}\"'>]$")
r"""The end of a finished reply.

Fires: count("I will have a good look at the whole room first.\nI see 4 chairs. That is all there is to it.") == 4
Spares: count("I will have a good look at the whole room first.\nI see 4 chairs. That is all there") is None
"""

_DANGLING = re.compile(
    r"[,:=(/+]$|"
    r"\b(?:the|an?|and|or|but|of|to|is|are|with|that|which|because"
    r"|(?<!or )so|if|(?<!\d )in|on|at|from|be|has|as|for|by|shows)$"
)
"""A word or a sign that no reply ends with.

Fires: count("I see 4 chairs___", each=[" and", " ("]) is None
Spares: count("I see 4 chairs on the band") == 4
"""

_ONLY_A_REMARK_FOLLOWS = re.compile(
    r"(?<=meters|metres)\s*$|(?: [a-z]{1,12}){0,6}(?::|, (?:which|based|as|measured|including|all)\b)"
)
"""What shows that an amount was complete, though its sentence was cut off.

Fires: length("The gap is 2 meters___", question="What is the gap?", truncated=True, each=["", ", based on"]) == 2
Spares: length("The gap is 2 meters at one end and", question="What is the gap?", truncated=True) is None
"""

_ANSWER_TO_COME = re.compile(
    r"(?:(?:answer|option|choice) is:?|(?:answer|total):|\n[# ]{0,5}(?:final )?answer|<answer>|boxed\{|答案[是为:]"
    r"|\b(?:so|therefore|thus|hence)\b[^.\n]{1,120} (?:is|are|be):?"
    r"| (?:is|are|be) (?:about|approximately|roughly):?)[\s(]*$"
)
r"""An ending that announces the answer, so that what came before it was only working.

Fires: length("The door is 2 m.\n\n___", each=["ANSWER:", "<answer>", "So the shelf is about"]) is None
Spares: length("The door is 2 m.\n\nHere is why:") == 2
"""

_TAKES_AN_OPTION = re.compile(r"[ *-]{0,9}(?:(?:now|next|finally),? )?(?:option |choice |\([a-h]\))")
"""The start of a sentence about one option.

Fires: choice("Option A is wrong. Option B is wrong. ___", each=["Option (C)", "Now option C"]) is None
Spares: choice("Option A is wrong. Option B is wrong. It is C") == "C"
"""

_ANSWER_LINE = re.compile(r"(?:final answer(?: is|:|\n)|(?:^|\n)\W{0,9}(?:answer|(?:最终)?答案)\W{0,3}:)[^.?!]{0,60}$")
r"""A line that gives the final answer.

Fires: choice("Okay, I see.\nFinal answer: B\nThe mug", truncated=True) == "B"
Spares: choice("Okay, so the answer is B. The mug", truncated=True) is None
"""

_THINKING_ALOUD = re.compile(
    r"\b(?:ok(?:ay)?|alright|hm+|wait|maybe|perhaps|might|could|seems?|looks like|think|the user|the question)\b"
    r"|(?:嗯|等等|可能|也许|用户)"
)
"""Words that show that the model was still thinking.

Fires: choice("___ the answer is B. The mug", each=["Maybe", "嗯"], truncated=True) is None
Spares: choice("Clearly the answer is B. The mug", truncated=True) == "B"
"""

_PLANS = re.compile(r"\b(?:next|now|let me(?! explain)|let's|i'll|i will|need to|the user)\b|(?:\bfirst,|首先|让我)")
"""Words that announce more work.

Fires: choice("B. ___ the mug", each=["Now for", "First,"], truncated=True) is None
Spares: choice("B. Let me explain: the mug", truncated=True) == "B"
"""

_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait|hm+|alternatively|double-check|re-?check|reconsider|not sure)\b"
    r"|let(?: me|'s) (?:re|check|verify|confirm|make sure|think|look|see|try)|(?:等等|不对)"
)
"""Words that put an answer in question again.

Fires: choice("The answer is B. ___ the mug", each=["Wait,", "Let me check", "等等,"], truncated=True) is None
Spares: choice("The answer is B. The waiter", truncated=True) == "B"
"""

_DOUBT = re.compile(r"(?:^|[.!\n])\W{0,9}(?:but|however|actually|maybe|perhaps|or|unless)\b|\?|但是")
"""Words that put an answer in question, if it came after some reasoning.

Fires: choice("It is past the cup, so my answer is B. ___", each=["But the", "Is it?", "但是"], truncated=True) is None
Spares: choice("It is past the plate, so the answer is B. Buttons", truncated=True) == "B"
"""


def unless_cut_off(passages: Passages, decision: Decision, *, truncated: bool) -> Decision:
    """Keep a decision unless the reply stops short of its answer. An answer that it opens with counts."""
    (rule, mention), end = decision, len(passages.lower)
    if rule in _UNMARKED and mention and _is_still_working(passages, mention):
        return "cut_off", None
    if rule in (*_UNMARKED, "closing") and _stops_at_the_next_option(passages):
        return "cut_off", None
    if not (truncated or _stops_midway(passages, *decision)) or _had_answered(passages, *decision, truncated=truncated):
        return decision
    first = opening(passages, 0, end) or ("main_claim", passages.best(*passages.statement_after(0, end)))
    is_contradicted = mention and first[1] and mention.value != first[1].value and rule not in _UNMARKED
    opens_with_options = any(line.start() == 0 for line in option_lines(passages, 0, end))
    if not (is_contradicted or opens_with_options) and _had_answered(passages, *first, truncated=truncated):
        return first
    return ("cut_off", None) if truncated or (mention and mention.value is not None) else decision


def _is_still_working(passages: Passages, mention: Mention) -> bool:
    """Tell whether the reply ends just before its answer, with no sentence that had given it."""
    lower = passages.lower.rstrip()
    if not _ANSWER_TO_COME.search(lower, max(mention.end, len(lower) - 200)):
        return False
    start, end = passages.text.sentence_at(mention.start)
    if not passages.finder.numeric:
        return not passages.answers((start, end))
    return bool(CLAUSE_BREAK.search(lower, start, end)) or not passages.restates((start, end))


def _stops_at_the_next_option(passages: Passages) -> bool:
    """Tell whether a reply takes the options in turn, and stops before it says anything about the last one it names."""
    lower = passages.lower.rstrip()
    if lower.endswith((".", "!", "。")) or not _TAKES_AN_OPTION.match(
        lower, passages.text.sentence_at(len(lower) - 1)[0]
    ):
        return False
    sentences = passages.text.sentences(0, len(lower))[-30:]
    *earlier, last = (passages.mentions(*span) for span in sentences if _TAKES_AN_OPTION.match(lower, span[0]))
    labels = [str(mentions[0].value) for mentions in (*earlier, last) if mentions and mentions[0].explicit]
    in_turn = len(labels) > 1 and "ABCDEFGH".startswith("".join(label for label, _ in groupby(labels)))
    return bool(in_turn and last and labels[-1] != labels[-2] and not lower[last[-1].end :].strip("):"))


def _stops_midway(passages: Passages, rule: str, mention: Mention | None) -> bool:
    """Tell whether the text ends in mid-sentence. A reply may well end with its answer and no full stop."""
    lower = passages.lower.rstrip()
    if _FINISHED.search(lower[-1:]) or rule in ("closing", "refusal"):
        return False
    if not mention or _DANGLING.search(lower[max(mention.end, len(lower) - 20) :]):
        return True
    start, end = passages.text.sentence_at(mention.start)
    if end < len(lower) - 2:
        return len(lower) > 60
    is_prose = len(lower) > 60 or _THINKING_ALOUD.search(lower, 0, start)
    return bool(
        is_prose and rule in _UNMARKED and lower.startswith(". ", start - 1) and not passages.answers((start, end))
    )


def _had_answered(passages: Passages, rule: str, mention: Mention | None, *, truncated: bool) -> bool:
    """Tell whether a mention is the reply's answer, and not a passing thought or the first digits of a number."""
    if not mention or mention.value is None:
        return False
    lower, (start, end) = passages.lower, passages.text.sentence_at(mention.start)
    earlier, after = lower[:start].strip(" .\n"), lower[mention.end :]
    if truncated and passages.finder.numeric and _MAY_GO_ON.fullmatch(lower, mention.start) and len(after.strip()) < 2:
        return False
    if truncated and passages.text.has_reasoned:
        return True
    if rule == "opening":
        return not (_PLANS.search(after.partition("\n")[0]) or lower.startswith("1. "))
    is_marked = rule in ("answer_tag", "json_field") or bool(
        _ANSWER_LINE.search(lower, max(0, mention.start - 100), mention.start)
    )
    is_firm = not (_THINKING_ALOUD.search(lower, 0, mention.end) or _PLANS.search(earlier))
    if is_marked and is_firm and not earlier:
        return True
    if _SECOND_THOUGHTS.search(after) or (not is_firm and after.startswith("</answer> ")):
        return False
    if truncated and mention.start > _OPENING_CHARS and _DOUBT.search(after) and not (is_marked and is_firm):
        return False
    if rule in EXPLICIT:
        return is_marked or is_firm or not truncated
    if _PLANS.search(after) or (truncated and (earlier or not is_firm)):
        return False
    if end == len(lower) and not _FINISHED.search(lower[-1]):  # The cut is in this very sentence.
        remark = _ONLY_A_REMARK_FOLLOWS.match(lower, mention.end) if passages.finder.numeric else None
        if remark and not earlier and mention.rank >= Rank.PLAIN and passages.answers((start, remark.end())):
            return True
        return not (earlier or truncated) and after.startswith(", ")
    if rule not in _UNMARKED and len(passages.text.sentences(end, len(lower))) < 2:
        return True
    is_set_off = not passages.finder.numeric or lower.startswith("\n\n", end)
    is_thesis = is_set_off and mention.rank >= Rank.PLAIN and not (earlier or cues.EXPLANATION.match(lower))
    return is_thesis or passages.answers((start, end)) or passages.text.is_emphasised(mention.start)
