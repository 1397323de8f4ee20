"""Stage 3 for counts, numbers and lengths: which of a sentence's quantities could be the answer."""

import math
import re

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.quantities import Quantity, quantities
from spatial_metrics.reading.text import Text
from spatial_metrics.reading.units import Unit, convert, unit_of
from spatial_metrics.reading.words import standard, topic_of

_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,20})?")

# Numbers that name or locate something, and numbers of things that are part of the input.
_NAMED = re.compile(
    r"(?:\b(?:image|img|frame|view|photo|picture|figure|fig\.|region|object|point|step|option|box|bbox|camera|scene"
    r"|timestamp|question|number|no\.|id|row|column|level|floor|room|angle|label|gpt-)(s?) ?[\[(#]?|#|第|图片?|图像|区域|[_^√∠]\{?|sqrt[{(])$"
)
_NAMES_GO_ON = re.compile(r"(?:image|frame|view|photo|picture|region|step)s \d[\d, -]{0,30}(?:and |to |through |& )?$")
_NOT_AN_AMOUNT = re.compile(
    r"-?d\b|(?:st|nd|rd|th)\b|-dimensional|:\d|[a-wyz]|√|π|\\(?:sqrt|pi)| o'clock|-(?:seat|door|drawer|tier|stor|sided|legged|person)"
    r"|[些下共般样定起直致旁边侧维号者]"
)
_OF_THE_INPUT = re.compile(
    r"[ -](?:(?:different|separate|sampled|provided|given|video|input|2d|still) ){0,2}"
    r"(frame|image|view|photo|picture|viewpoint|angle|perspective|timestamp)s?\b(?! frames)|[张幅]?(?:图|帧|照片)|个视角"
)
_LIST_MARK = re.compile(r"[.)] +[^\s\d]")
_COORDINATES = re.compile(r"[(\[] ?-?[\d.]{1,25}(?:, ?-?[\d.]{1,25}){1,9} ?[)\]]")
_PRONOUN_BEFORE = re.compile(
    r"\b(?:the|this|that|each|which|no|any|every|another|other|a|[a-z]{2,9}(?:er|est)|red|blue|green) $"
)
_PRONOUN_AFTER = re.compile(r" (?:of|can|could|might|would|must|another|by one|side|end|that|which)\b|'s")
_NONE = re.compile(
    r"\b(?:none\b(?! of)|(?:are|is|see|has|have|contains?|shows?|found|count|'s) no\b|(?:aren't|isn't|not|(?:[a-z]{2,4}n't|can't|not|cannot) (?:see|find|contain|show|spot|have)) any\b"
    r"|^no(?= (?:[a-z]+ )?[a-z]+s\b))(?! (?:way|other|more|scale|reference|image|picture|information|clear|doubt|need|idea|additional|further|answer))|没有(?!办法|图|其他|足够)"
)
_SINGLE = re.compile(
    r"\b(?:a single|(?:just|only) a|a lone)\b(?! (?:frame|image|view|photo|picture|few|couple|guess|rough))|\ba pair of\b"
)

_OPERATOR_AFTER = re.compile(
    r" ?(?:[+*×÷/·=]|x(?![a-z])|- ?\d|\\times|\\cdot|(?:plus|minus|times|by|divided)\b ?(?:by )?\(?[\do-t]|乘)"
)
_OPERATOR_BEFORE = re.compile(r"(?:[+*×÷/·]|[\d m]x|[\d)] ?-|\\times|\\cdot|\b(?:plus|times)|[\dmts] by|乘以?) ?\(?$")
_TOLERANCE = re.compile(r"(?:±|\+/?-|\\pm|give or take|plus or minus|confidence\W{0,4}(?:is |of )?) ?$")
_RESULT_BEFORE = re.compile(
    r"(?:[=≈]|\\approx|\b(?:(?<!in )total(?:s|ing|ling)?(?: of| is)?:?|giv(?:es|ing)(?: us)?|mak(?:es|ing)|equals?|yields?|sum is)"
    r"|总共有?|一共有?|共有?|合计)(?: (?:about|approximately|roughly|around))? ?$"
)
_RESULT_AFTER = re.compile(r"(?: [a-z]+){0,2} (?:in total|total|altogether|in all|overall)\b")
_PART_AFTER = re.compile(
    r" (?:of (?:them|these|those|which)|more\b|other|each\b|per\b|is\b|are\b|(?:on|by|near|at|in|behind|next|against|beside) )|[ -]?mark\b"
)
_BOUND = re.compile(r"\b(?:than|least|most|under|over|within) $")
_DENIED = re.compile(r"(?:\bnot|n't|rather than|instead of|不是) ?$")
_REFERENCE = re.compile(r"typical|standard|usual|normal|average|general|common|reference|assum|一般|通常|标准|参考")
_CLAUSE = re.compile(r"[,;:]|\b(?:so|but|and)\b")
_NOUN_FOLLOWS = re.compile(r"[ -](?!distance|gap|length|width|height|depth|turn|rotation|angle|area|room)[a-z]{3}")
_UNIT_BEFORE = re.compile(r"(?:_|\(|\bin )([a-z]{1,12}2?)[)\"]{0,2}(?::| is| =|, is)(?: about| approximately)? ?\"?$")
_UNIT_FIELD = re.compile(r"\"?,\s{0,9}\"[a-z_]{0,12}units?\": ?\"([^\"]{1,20})\"")
_SIDES = [frozenset(words.split()) for words in ("tall high height", "wide width", "deep depth", "long length")]
_NEXT_WORDS = re.compile(r"[a-z]+")


class NumberFinder:
    numeric = True

    def __init__(self, kind: str, unit: str | None, question: str) -> None:
        self.question = question
        self._counts = kind == "count"
        self._any_unit = not self._counts
        self._unit = unit_of(unit) if unit else unit_of("m") if kind == "length" else None
        if kind == "length" and (not self._unit or self._unit.dimension not in ("length", "area", "volume")):
            raise ValueError(
                f"Cannot convert lengths to {unit!r}. Use m, cm, mm, km, in, ft or yd, or m2 and the like."
            )

    @classmethod
    def for_options(cls, unit: Unit | None, counts: bool, question: str) -> "NumberFinder":
        finder = cls("count" if counts else "number", None, question)
        finder._unit, finder._any_unit = unit, unit is None
        return finder

    def whole(self, reply: str) -> float | None:
        return self._typed(float(reply)) if len(reply) < 40 and _PLAIN_NUMBER.fullmatch(reply) else None

    def mentions(self, text: Text, start: int, end: int) -> list[Mention]:
        lower = text.lower
        found = [m for q in quantities(lower, start, end) if (m := self._mention(lower, q, start, end))]
        if self._counts:
            found = found or self._counts_in_other_words(lower, start, end)
        if found:
            found = join_lists(text, _without_restatements(lower, found), commas=False)
            rank_in_context(text, found, start, end, deniable=False)
            self._prefer_the_thing_asked(lower, found)
        return found

    def _typed(self, value: float) -> float:
        return int(value) if self._counts and value.is_integer() else value + 0.0

    def _mention(self, lower: str, quantity: Quantity, start: int, end: int) -> Mention | None:
        before = lower[max(start, quantity.start - 24) : quantity.start]
        if self._is_distractor(lower, quantity, before):
            return None
        value: float | None = quantity.value
        unit, rank = quantity.unit or (self._unit and _unit_nearby(lower, before, quantity.end)), Rank.PLAIN
        if unit and self._unit and unit.dimension == self._unit.dimension:
            value = convert(quantity.value, unit, self._unit)
        elif unit and (
            self._unit or unit.dimension == "pixels" or not self._allows(lower[quantity.start : quantity.end])
        ):
            value, rank = None, Rank.ASIDE
        elif not unit and self._unit and self._counts_something(lower, quantity, end):
            return None
        if _DENIED.search(before):
            rank = Rank.REJECTED
        elif _OPERATOR_AFTER.match(lower, quantity.end, end) or _OPERATOR_BEFORE.search(before):
            value, rank = None, Rank.ASIDE  # A step in a sum, which is never worked out here.
        elif _RESULT_BEFORE.search(before) or _RESULT_AFTER.match(lower, quantity.end, end):
            rank = Rank.STRESSED if value is not None else rank
        elif self._is_in_passing(lower, quantity, before, start, end):
            rank = Rank.ASIDE
        if value is not None and not math.isfinite(value):
            return None
        return Mention(
            None if value is None else self._typed(value), quantity.start, quantity.end, rank, not quantity.is_range
        )

    def _is_distractor(self, lower: str, quantity: Quantity, before: str) -> bool:
        if _TOLERANCE.search(before):
            return True
        if quantity.unit:
            return False
        start, end = quantity.start, quantity.end
        if _NOT_AN_AMOUNT.match(lower, end) or (before[-1:] == ":" and before[-2:-1].isdigit()):
            return True
        if ((named := _NAMED.search(before)) and not named[1]) or _NAMES_GO_ON.search(lower, max(0, start - 45), start):
            return True
        if (of_input := _OF_THE_INPUT.match(lower, end)) and not self._asks_for(of_input[1]):
            return True
        if not before.strip() and _is_list_mark(lower, start, end):
            return True
        if lower[start:end] == "one" and (_PRONOUN_BEFORE.search(before) or _PRONOUN_AFTER.match(lower, end)):
            return True
        if lower.startswith("half", start) and (self._counts or self._unit):
            return True
        opening = max(lower.rfind("(", max(0, start - 120), start), lower.rfind("[", max(0, start - 120), start))
        listed = _COORDINATES.match(lower, opening) if opening >= 0 else None
        return bool(listed and listed.end() > end and listed.end() - opening > end - start + 2)

    def _allows(self, measure: str) -> bool:
        """With no unit to convert to: "3 m" is no count, unless the question is how many metres."""
        return self._any_unit or "unit" in measure or standard(measure.split()[-1]) in topic_of(self.question)

    def _asks_for(self, noun: str | None) -> bool:
        return bool(noun and re.search(rf"many (?:\w+ )?{noun}", self.question.lower()))

    @staticmethod
    def _counts_something(lower: str, quantity: Quantity, end: int) -> bool:
        """Where a measure is asked for, "3 tiles" is not one."""
        following = lower[quantity.end : min(end, quantity.end + 20)].split(" ")
        if len(following) < 2 or following[0] or not following[1][:1].isalpha():
            return False
        return not following[1].startswith(
            ("or", "and", "because", "since", "is", "as", "in", "based", "by", "x", "apart", "away", "from", "but")
        )

    def _is_in_passing(self, lower: str, quantity: Quantity, before: str, start: int, end: int) -> bool:
        if _BOUND.search(before):
            return True
        if before.endswith(("(", "(about ", "(around ", "(approximately ", "(约", "(~")) and len(before.strip()) > 16:
            return True
        if self._counts:
            return bool(_PART_AFTER.match(lower, quantity.end, end))
        if before.endswith((" the ", " a ")) and _NOUN_FOLLOWS.match(lower, quantity.end, end):
            return True
        clause = _CLAUSE.split(lower[max(start, quantity.start - 100) : quantity.start])[-1]
        return bool(_REFERENCE.search(clause) and "estimate" not in clause) or lower.startswith(" mark", quantity.end)

    def _counts_in_other_words(self, lower: str, start: int, end: int) -> list[Mention]:
        sentence = lower[start:end].lstrip()
        start = end - len(sentence)
        if match := _SINGLE.search(sentence):
            return [Mention(2 if "pair" in match[0] else 1, start + match.start(), start + match.end(), Rank.ASIDE)]
        if match := _NONE.search(sentence):
            # "No red ones" says nothing about how many balls there are, if we know that balls were asked for.
            nouns = {standard(word) for word in _NEXT_WORDS.findall(sentence, match.start(), match.end() + 40)}
            counted = topic_of(self.question[self.question.lower().rfind("how many") :])[:3]
            if not counted or match[0] in ("none", "没有") or nouns.intersection(counted):
                return [Mention(0, start + match.start(), start + match.end(), Rank.ASIDE)]
        return []

    def _prefer_the_thing_asked(self, lower: str, found: list[Mention]) -> None:
        """Of "4 chairs around 1 table", the chairs if chairs were asked for. And a point beats a range."""
        plain = [mention for mention in found if mention.rank == Rank.PLAIN]
        if len(plain) < 2:
            return
        preferred = [mention for mention in plain if mention.explicit]
        if self._counts and (position := self.question.lower().rfind("how many")) >= 0:
            counted = set(topic_of(self.question[position:])[:2])
            limits = [*(mention.start for mention in plain[1:]), len(lower)]
            preferred = [
                mention
                for mention, limit in zip(plain, limits, strict=True)
                if counted.intersection(
                    map(standard, _NEXT_WORDS.findall(lower, mention.end, min(limit, mention.end + 30))[:2])
                )
            ]
        elif sides := [words for words in _SIDES if words.intersection(topic_of(self.question))]:
            preferred = [m for m in plain if len(sides) == 1 and _names_side(lower, m, sides[0])] or preferred
        if preferred:
            kept = set(map(id, preferred))
            for mention in plain:
                mention.rank = Rank.PLAIN if id(mention) in kept else Rank.ASIDE


def _unit_nearby(lower: str, before: str, end: int) -> Unit | None:
    """A unit that is not written after its number: `"height_cm": 110`, or a field named unit."""
    named = _UNIT_BEFORE.search(before) or _UNIT_FIELD.match(lower, end)
    return unit_of(named[1]) if named else None


def _names_side(lower: str, mention: Mention, side: frozenset[str]) -> bool:
    after = _NEXT_WORDS.findall(lower[mention.end : mention.end + 12].replace(" in ", " ").partition(",")[0])[:1]
    before = _NEXT_WORDS.findall(_CLAUSE.split(lower[max(0, mention.start - 30) : mention.start].replace(":", ""))[-1])
    return not side.isdisjoint(after + before)


_RESTATES = re.compile(
    r"(?: (?:long|wide|tall|high|deep|away|apart))?[ ,}]{0,3}(?:(\()|or |i\.e\.,? |which is |that is,? |/ ?|=|≈|即|也就是)"
    r"(?:(?:or|about|approximately|approx\.?|roughly|around|just|over|under|[~≈=]|约|大约) ?){0,3} ?"
)


def _without_restatements(lower: str, found: list[Mention]) -> list[Mention]:
    """Of "2 m (6.6 ft)", the first counts."""
    kept = found[:1]
    for mention in found[1:]:
        last = kept[-1]
        link = _RESTATES.fullmatch(lower, last.end, mention.start) if mention.start - last.end < 40 else None
        if link and isinstance(last.value, float) and isinstance(mention.value, float):
            if link[1] or math.isclose(last.value, mention.value, rel_tol=0.06):
                continue
        kept.append(mention)
    return kept


def _is_list_mark(lower: str, start: int, end: int) -> bool:
    """ "1. a chair" starts a list. "4. They stand by the table" is an answer, unless it has neighbours."""
    mark = lower[start:end]
    if (
        not mark.isdecimal()
        or not _LIST_MARK.match(lower, end)
        or lower[max(0, start - 9) : start].rpartition("\n")[2].strip()
    ):
        return False
    if start > 9 or lower[:start].strip():
        return True
    return bool(re.search(rf"\s{int(mark) + 1}[.)] ", lower[end : end + 1500]))
