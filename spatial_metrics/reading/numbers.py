"""Stage 3 for counts, numbers and lengths: which of a sentence's quantities could be the answer."""

import math
import re
from dataclasses import replace

from spatial_metrics.reading import roles
from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.distractors import is_distractor, without_grounding
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.quantities import Quantity, quantities
from spatial_metrics.reading.text import ReplyText
from spatial_metrics.reading.totals import is_broken_down
from spatial_metrics.reading.units import Unit, unit_of
from spatial_metrics.reading.words import any_of, counted_in, key_of, topic_of, word_set, words_of

_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,20})?")
r"""A number and nothing else.

Fires: count("Answer: 4\n5") is None
Spares: count("Answer: 4\n5 would be too many") == 4
"""

_NONE = re.compile(
    r"\b(?:none\b(?! of)|(?:are|is|see|has|have|contains?|shows?|found|count|leaves|'s) no\b"
    r"|^no(?= (?:[a-z]+ )?[a-z]+s\b)"
    r"|(?:[a-z]{2,4}n't|not|cannot) (?:(?:see|find|contain|show|spot|have) )?(?:any|a single)\b)"
    rf"(?! {any_of('way other more scale reference image picture information clear doubt need idea answer')})"
    r"|没有(?!办法|图|其他|足够)"
)
"""A count of zero, given in words.

Fires: count("___", each=["There are no chairs.", "没有椅子"]) == 0
Spares: count("There is no way to be sure.") is None
"""

_FEW = re.compile(r"\ba (?:(pair) of|single|lone)\b(?! (?:frame|image|view|photo|picture))")
"""A count of one or two, given in other words.

Fires: count("There is a pair of chairs.") == 2
Spares: count("That is a single frame.") is None
"""

_ASKS_HOW_OFTEN = re.compile(r"(?:how many|number of) (?:\w+ )?times|how often", re.IGNORECASE)
"""A question that asks how often something happens.

Fires: count("Twice.", question="___ does it jump?", each=["How many times", "How often"]) == 2
Spares: count("I looked twice.", question="How many chairs are there?") is None
"""

_TIMES = re.compile(
    r"\b(?:(?<!\bat )once(?! (?:again|the|an?|it|he|she|they|we|you|i|this|that|[a-z]+ed)\b)"
    r"|(?:twice|thrice)(?! (?:as|the)\b)|never(?: (?P<verb>[a-z]+))?)\b"
)
"""A number of times, given in one word.

Fires: count("It jumps twice.", question="How many times does it jump?") == 2
Fires: count("It never jumps.", question="How many times does it jump?") == 0
Spares: count("It jumps once the gate opens.", question="How many times does it jump?") is None
"""
_HOW_OFTEN = {"once": 1, "twice": 2, "thrice": 3}

_NOT_EVEN_ONE = re.compile(r"[^,。]{1,6}[也都]没")
"""The Chinese for "not even one".

Fires: count("一把椅子也没有") == 0
Spares: count("有一把椅子") == 1
"""

_COUNTS_A_THING = re.compile(rf" (?!{any_of('or and because since is as in based by x apart away from but')}\b)[a-z]")
"""What makes a number a count, where a measure is asked for.

Fires: length("I see 3 tiles.") is None
Spares: length("It is 3 because of the tiles.") == 3
"""

_RESTATES = re.compile(
    r"(?: (?:long|wide|tall|high|deep|away|apart))?[ ,}]{0,3}"
    r"(?:\(|or |i\.e\.,? |which is |that is,? |[/=≈即]|也就是)? ?"
    r"(?:(?:or|about|approximately|approx\.?|roughly|around|just|over|under|[~≈=]|约|大约) ?){0,3}"
)
"""What joins a measure to the same measure in another unit.

Fires: length("It is 2 m___", each=[" (6.6 ft)", ", or 79 inches", " 6.6 ft"]) == 2
Spares: length("It is 2 m here and 3 m there") is None
"""

_UNIT_BEFORE = re.compile(r"(?:_|\(|\bin )([a-z]{1,12}2?)[)\"]{0,2}(?::| is| =|, is)(?: about| approximately)? ?\"?$")
"""A unit that is named before its number.

Fires: length('{"height_cm": 110}') == 1.1
Spares: length("The height is 110") == 110
"""

_ASKS_FOR_UNIT = re.compile(r"\bin ((?:square )?[a-z]+)[)?.,]")
"""The unit that the question asks for, which a bare number is in.

Fires: length("15", question="How wide is the hole in mm?") == 0.015
Spares: length("15", question="How wide is the 3 mm wire's reel?") == 15
"""

_UNIT_FIELD = re.compile(r"units?\": ?\"([^\"]{1,20})\"")
"""A JSON field that holds the unit.

Fires: length('{"value": 110, "unit": "cm"}') == 1.1
Spares: length('{"value": 110, "tool": "cm"}') == 110
"""

_SIDES = word_set("height width depth length")


class NumberFinder:
    numeric = True

    def __init__(self, unit: Unit | None, question: str, *, counts: bool, unit_name: str | None = None) -> None:
        """Set what to look for.

        With no `unit` to convert to, "3 m" is read as 3 only if the question or `unit_name` speaks of metres, or if
        nothing says what is measured.
        """
        self.question = question
        self._unit, self._counts, self._unit_name = unit, counts, unit_name or ""
        asked = _ASKS_FOR_UNIT.findall(question.lower())
        named = unit_of(asked[0]) if len(asked) == 1 else None
        self._default_unit = named if named and unit and named.dimension == unit.dimension else None
        self._any_unit = unit_name is None or not (counts or unit_name)

    def whole(self, reply: str) -> float | None:
        return self._value("", Quantity(float(reply), None, 0, 0), "") if _PLAIN_NUMBER.fullmatch(reply) else None

    def mentions(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        lower = text.lower
        amounts = (quantity for part in without_grounding(lower, start, end) for quantity in quantities(lower, *part))
        found = [mention for quantity in amounts if (mention := self._mention(lower, quantity, start, end))]
        if self._counts and _ASKS_HOW_OFTEN.search(self.question) and (times := self._times(lower, start, end)):
            # Beside "twice", a number counts only if it is of times too: "twice, at x = 1 and x = 3".
            found = [mention for mention in found if lower.startswith((" time", " in total"), mention.end)]
            found = sorted(found + times, key=lambda mention: mention.start)
        if self._counts and not any(mention.rank > Rank.ASIDE for mention in found):
            found = sorted(found + self._counts_in_other_words(lower, start, end), key=lambda mention: mention.start)
        if found:
            found = join_lists(text, _without_restatements(lower, found), strict=True)
            plain = [mention for mention in found if mention.rank == Rank.PLAIN]
            rank_in_context(text, found, start, end, deniable=False)
            if self._counts and len(found) > 1:
                self._lower_the_parts(lower, found, bold=[m for m in plain if m.rank == Rank.STRESSED])
            self._prefer_the_thing_asked(lower, found, end)
        return found

    def _mention(self, lower: str, quantity: Quantity, start: int, end: int) -> Mention | None:
        before = lower[max(start, quantity.start - 45) : quantity.start]
        if self._is_another_kind(lower, quantity, end):
            return None
        if is_distractor(lower, quantity, before, self.question, is_plain=not (self._counts or self._unit)):
            return None
        is_undecided = roles.is_undecided(lower, quantity, before, end, counts=self._counts)
        value = None if is_undecided else self._value(lower, quantity, before)
        rank = roles.rank_of(lower, quantity, (start, end), self.question, counts=self._counts)
        rank = min(rank, Rank.ASIDE) if value is None else rank
        spread = quantity.spread and self._value(lower, replace(quantity, value=quantity.spread), before)
        return Mention(value, quantity.start, quantity.end, rank, explicit=not spread, spread=spread or 0)

    def _is_another_kind(self, lower: str, quantity: Quantity, end: int) -> bool:
        """Tell whether a quantity with no unit is of another kind than the one asked for.

        Where a measure is asked for, "3 tiles" is not one, and "half" alone is no count or measure.
        """
        if quantity.unit:
            return False
        if lower.startswith("half", quantity.start) and quantity.value < 1:
            return self._counts or bool(self._unit)
        return bool(self._unit and not self._counts and _COUNTS_A_THING.match(lower, quantity.end, end))

    def _value(self, lower: str, quantity: Quantity, before: str) -> float | None:
        """Return the quantity in the unit asked for, or None if it measures something else, as pixels do."""
        value, unit = quantity.value, quantity.unit
        if self._unit and (unit := unit or _unit_nearby(lower, quantity, before) or self._default_unit):
            if unit.dimension != self._unit.dimension:
                return None
            value = unit.convert(value, self._unit)
        elif unit and (unit.dimension == "pixels" or not (self._any_unit or self._counts_units(lower, quantity))):
            return None
        elif self._counts and value == 1 and _NOT_EVEN_ONE.match(lower, quantity.end):
            return 0
        return int(value) if self._counts and value.is_integer() else value + 0.0

    def _counts_units(self, lower: str, quantity: Quantity) -> bool:
        """Tell whether the quantity's unit is the thing to be counted, as in "how many miles?"."""
        unit = set(words_of(lower[quantity.start : quantity.end])[1:])
        return not unit.isdisjoint(("unit", *topic_of(self.question), *key_of(self._unit_name)))

    def _times(self, lower: str, start: int, end: int) -> list[Mention]:
        """Find "once", "twice" and "never". Of "once here and once there", neither is the count."""
        found = []
        for match in _TIMES.finditer(lower, start, end):
            if match["verb"] and not self._is_asked_about(match["verb"]):
                continue
            is_denied = lower.endswith(" even ", start, match.start())
            times = 0 if is_denied else _HOW_OFTEN.get(match[0], 0)
            if mention := self._mention(lower, Quantity(float(times), None, *match.span()), start, end):
                found.append(mention)
        values = [mention.value for mention in found if mention.rank > Rank.REJECTED]
        if len(values) > 1 and len(set(values)) == 1 and values[0]:
            return [replace(mention, value=None, rank=Rank.ASIDE) for mention in found]
        return found

    def _is_asked_about(self, verb: str) -> bool:
        """Tell whether the question has a verb, of which the start is enough: "crosses" is "cross"."""
        return any(len(word) > 2 and verb.startswith(word[:4]) for word in topic_of(self.question))

    def _counts_in_other_words(self, lower: str, start: int, end: int) -> list[Mention]:
        sentence = lower[start:end].lstrip()
        start = end - len(sentence)
        if match := _NONE.search(sentence):
            # "No sofas" says nothing about how many chairs there are.
            counted = counted_in(self.question)
            following = set(words_of(sentence[match.end() : match.end() + 40]))
            on_topic = match[0] == "none" or not following.isdisjoint(counted)
            if on_topic or not counted:
                rank = Rank.PLAIN if on_topic else Rank.ASIDE
                return [Mention(0, start + match.start(), start + match.end(), rank, explicit=on_topic)]
        elif match := _FEW.search(sentence):
            return [Mention(2 if match[1] else 1, start + match.start(), start + match.end(), Rank.ASIDE)]
        return []

    def _lower_the_parts(self, lower: str, found: list[Mention], *, bold: list[Mention]) -> None:
        """Rank a total above its parts. Where several counts are in bold, that stresses none of them.

        Fires: count("**5 seats** are here: **2 stools** and **3 chairs**.") == 5
        Fires: count("I see **5 seats** and **2 desks**.", question="How many seats?") == 5
        Spares: count("I see 2 rows: 6 seats in total.") == 6
        """
        if is_broken_down(lower, found, self.question):
            for part in found[1:]:
                part.rank = min(part.rank, Rank.ASIDE)
        elif len({mention.value for mention in bold}) > 1:
            for mention in bold:
                mention.rank = Rank.PLAIN

    def _prefer_the_thing_asked(self, lower: str, found: list[Mention], end: int) -> None:
        """Lower the rank of the mentions that are not about the thing asked for.

        Of "4 chairs around 1 table", the chairs count if chairs were asked for. A point also beats a range.
        """
        plain = [mention for mention in found if mention.rank == Rank.PLAIN]
        if len(plain) < 2:
            return
        sides = _SIDES.intersection(topic_of(self.question))
        the_one_side = tuple(sides) if len(sides) == 1 else ()
        asked = counted_in(self.question) if self._counts else the_one_side
        limits = [mention.start for mention in plain[1:]] + [end]
        about_it = [
            mention
            for mention, limit in zip(plain, limits, strict=True)
            if any(word in asked for word in self._words_around(lower, mention, limit))
        ]
        kept = about_it or [mention for mention in plain if mention.explicit] or plain
        for mention in plain:
            mention.rank = Rank.PLAIN if mention in kept else Rank.ASIDE

    def _words_around(self, lower: str, mention: Mention, limit: int) -> list[str]:
        after = roles.CLAUSE_BREAK.split(lower[mention.end : min(limit, mention.end + 30)])[0]
        before = "" if self._counts else roles.CLAUSE_BREAK.split(lower[max(0, mention.start - 30) : mention.start])[-1]
        return words_of(after)[:3] + words_of(before)[:9]


def _unit_nearby(lower: str, quantity: Quantity, before: str) -> Unit | None:
    named = _UNIT_BEFORE.search(before)
    if not named and '":' in lower[max(0, quantity.start - 5) : quantity.start]:
        named = _UNIT_FIELD.search(lower, max(0, quantity.start - 60), quantity.end + 60)
    return unit_of(named[1]) if named else None


def _without_restatements(lower: str, found: list[Mention]) -> list[Mention]:
    """Drop each mention that restates the one before it. Of "2 m (6.6 ft)", the first counts."""
    kept = found[:1]
    for mention in found[1:]:
        last = kept[-1]
        link = _RESTATES.fullmatch(lower, last.end, mention.start) if mention.start - last.end < 40 else None
        first, second = last.value, mention.value
        is_same = isinstance(first, float) and isinstance(second, float) and math.isclose(first, second, rel_tol=0.06)
        if not (link and (is_same or ("(" in link[0] and isinstance(first, float) and second))):
            kept.append(mention)
    return kept
