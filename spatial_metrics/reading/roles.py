"""The part that a quantity plays in its sentence: a result, a step of a sum, a bound, or something said in passing."""

import re

from spatial_metrics.reading.cues import phrases
from spatial_metrics.reading.model import Rank
from spatial_metrics.reading.quantities import Quantity
from spatial_metrics.reading.text import Span
from spatial_metrics.reading.words import key_of

_OPERATOR_AFTER = re.compile(
    r"(?: \([a-z ]{1,30}\))? ?(?:[+*×÷·=乘√]|\\sqrt|/ ?[\d√]|x(?![a-z])|- ?\d|\\times|\\cdot"
    r"|(?:plus|minus|times|by|divided by) \(?(?:\d|one|t[wh]|f[oi]))"
)
r"""What makes the number before it a step of a sum.

Fires: count("4+ chairs") is None
Fires: number("It is 3 ___", each=["+ x", r"\sqrt{x}", "(red) + x"]) is None
Spares: count("There are 3 xylophones") == 3
"""

_OPERATOR_BEFORE = re.compile(
    r"(?:\S\+|\+ |[*×÷·√]|sqrt[{(]|[\d)] ?[-/]|(?:π|pi)/|[\d m]x|\\times|\\cdot"
    r"|\b(?:plus|times)|(?:\d ?[a-z]{0,6}|divided) by|乘以?) ?\(?$"
)
"""What makes the number after it a step of a sum.

Fires: number("It is ___3", each=["x + ", "x√"]) is None
Spares: number("It is -3") == -3
"""

_RESULT_BEFORE = re.compile(
    r"(?:[=≈]|\\approx|i\.e\.,?|总共有?|一共有?|共有?|合计"
    r"|\b(?:(?<!in )total(?:s|ing|ling)?(?: of| is)?:?|giv(?:es|ing)(?: us)?"
    r"|mak(?:es|ing)|equals?|yields?|sum is|(?:comes?|adds? up|works? out) to|leav(?:es|ing)))"
    r"(?: (?:about|approximately|roughly|around))? ?$"
)
"""What makes the number after it a result.

Fires: count("2 rows of 3 gives 6 chairs") == 6
Spares: count("2 rows of 3 chairs") is None
"""

_RESULT_AFTER = re.compile(r"(?: [a-z]+){0,2} (?:in total|total|altogether|in all|overall|remain|(?<=s )left\b(?! of))")
"""What makes the number before it a result.

Fires: count("Of 5 chairs, 3 remain") == 3
Spares: count("Of 5 chairs, 3 stand") is None
"""

_DENIED = re.compile(r"(?:\bnot|n't|rather than|instead of|\bof the|out of|不是) ?$")
"""What denies the number after it.

Fires: count("I see 4 chairs, not 5") == 4
Spares: count("I note 5") == 5
"""

_BOUND_BEFORE = phrases(
    r"(?<!just )(?<!slightly )(?<!little )(?<!bit )(?:(?:more|less|[a-z]+er) than|under|over|within|exceeds?) $",
    r"(?<!are )(?<!see )(?<!count )(?<!shows )at least $|at most $|(?<!add )(?<!adds )up to $",
    r"(?<![a-z/])[<>≥≤]=? ?$|(?:至少|超过|不到|[大小多少]于) ?$",
)
"""What makes the number after it a bound. "I see at least 4" reports a count, and "just over 4" an estimate.

Fires: count("___4", each=["More than ", "At least ", "At most ", "Up to ", ">", "超过"]) is None
Spares: count("___ 4", each=["I see at least", "Just over", "It adds up to"]) == 4
"""

_BOUND_AFTER = re.compile(r"(?: [a-z]+)? or (?:more|less|fewer)\b")
"""What makes the number before it a bound.

Fires: count("4 chairs or more") is None
Spares: count("4 chairs or so") == 4
"""

_IN_PARENTHESES = re.compile(r".{16}\((?:about |around |approximately |[约~])?$")
"""A number that is given in parentheses, in passing.

Fires: length("It is 3 m from the tall door (about 2 m)") == 3
Spares: length("(about 2 m)") == 2
"""

_PART_AFTER = re.compile(
    r" (?:each|of (?:them|these|those|which)|more\b|other|(?:is|are|on|by|near|at|in|behind|next|against|beside) )"
)
"""What makes the count before it a part of the whole.

Fires: count("I see 4 chairs, with 2 of them red") == 4
Spares: count("I see 4 chairs with 2 tables") is None
"""

_REFERENCE = re.compile(r"(?:typical|standard|usual|normal|average|reference|assum|一般|通常|标准|参考)")
"""What makes a measure a point of reference.

Fires: length("A typical door is 2 m and the gap is 3 m") == 3
Spares: length("The door is 2 m and the gap is 3 m") is None
"""

CLAUSE_BREAK = re.compile(r"[,;]|\b(?:so|but|and)\b")
"""The end of a clause, for finding the words that belong to a number.

Fires: length("A typical door is 2 m___ the gap is 3 m", each=[",", " and"]) == 3
Spares: length("A typical sand pit is 2 m") == 2
"""

_DESCRIBES_A_THING = re.compile(r"[ -](?!distance|gap|length|width|height|depth|turn|rotation|angle|area|room)[a-z]{3}")
"""What makes a measure part of a thing's description.

Fires: length("It is 3 m from the 2 m door") == 3
Spares: length("It is a 2 m gap") == 2
"""

_AND_MORE = re.compile(r" (?:and|plus) (?:[a-z\d]+ (?:more|other|additional)|another)\b")
"""What makes a count one of several parts.

Fires: count("I see 2 chairs here and another there") is None
Spares: count("I see 2 chairs and a table") == 2
"""


def is_undecided(lower: str, quantity: Quantity, before: str, end: int, *, counts: bool) -> bool:
    """Tell whether a quantity is only a bound, or a step of a sum. The reader never works a sum out."""
    operator = _OPERATOR_AFTER.match(lower, quantity.end, end)
    return bool(
        (operator and not (quantity.unit and "/" in operator[0]))
        or _OPERATOR_BEFORE.search(before)
        or (counts and _AND_MORE.search(lower, quantity.end, end))
        or _BOUND_BEFORE.search(before)
        or _BOUND_AFTER.match(lower, quantity.end, end)
    )


def rank_of(lower: str, quantity: Quantity, sentence: Span, question: str, *, counts: bool) -> Rank:
    before, after = lower[max(sentence[0], quantity.start - 100) : quantity.start], (lower, quantity.end, sentence[1])
    if _DENIED.search(before[-20:]):
        return Rank.REJECTED
    if _RESULT_BEFORE.search(before[-30:]) or _RESULT_AFTER.match(*after):
        return Rank.STRESSED
    if _IN_PARENTHESES.search(before) or (counts and _PART_AFTER.match(*after)):
        return Rank.ASIDE
    clause = CLAUSE_BREAK.split(before)[-1]
    is_reference = (word := _REFERENCE.search(clause)) and word[0] not in question and "estimate" not in clause
    describes = before.endswith((" the ", " a ")) and _DESCRIBES_A_THING.match(*after)
    is_given = f"{quantity.value:g}" in key_of(question)
    return Rank.ASIDE if not counts and (is_reference or describes or is_given) else Rank.PLAIN
