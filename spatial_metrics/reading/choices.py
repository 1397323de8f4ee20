"""Stage 3 for options: their letters, their texts, and the amounts that they stand for."""

import re
from collections.abc import Mapping

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.numbers import NumberFinder
from spatial_metrics.reading.options import prepare
from spatial_metrics.reading.text import Text
from spatial_metrics.reading.words import DIRECTIONS, OPPOSITES, RELATIONS, standard, topic_of, words_in
from spatial_metrics.reading.yesno import YesNoFinder

_LABELLED = re.compile(r"[(\[]?([A-Za-z])[)\]]?[.:]?(?: +|$)")
_CAPITAL = re.compile(
    r"[A-Z](?<![A-Za-z0-9°∠△⊙'\\].)(?<![\d][ -]D)(?<![A-Za-z]\..)(?![A-Za-z0-9]|'[a-z]|-[a-z]|\.[A-Z]\.)"
)
_SMALL = re.compile(r"\((?<![a-z]\()([a-z])\)|option ([a-z])\b(?! [a-z]{2,}(?<! is))")
_SMALL_ALONE = re.compile(r"[\s\"'\[]{0,9}([a-z])(?:[)\]\"'}]|[.:,]?\s*$|[.:,] |(?<!a)(?<!i) )")
_SAYS_OPTION = re.compile(r"(?:option|choice|answer|letter|选项?) ?[(\[\"']?$")
_NAMES_A_THING = re.compile(
    r"\b(?:point|box|view|image|figure|picture|photo|frame|camera|object|region|angle|dot|circle|marker|label(?:l?ed)?"
    r"|marked|shape|room|person|triangle|line|vertex|side|position|location|area|zone|cube|plan|bbox)s? [\"']?$|[点图框]$"
)
# After these words an "A" is a letter. Before most others it is the article.
_AFTER_A_LETTER = re.compile(
    r" (?:is|was|and|or|nor|because|since|as|would|seems|appears|looks|has|does|doesn't|isn't|can|can't|cannot|could|might"
    r"|must|should|fits|matches|shows|fails|says|best|but|with|for|in|on|to|at|if|then|here|which|given|based|describes"
    r"|corresponds|[a-z]+s (?:the|that|to|with))\b"
)
_OTHER_SENSE_BEFORE = re.compile(r"(?:that's|that is|you're|you are|all|is|be|seems|looks|sounds) $")
_OTHER_SENSE_AFTER = re.compile(
    r" (?:answer|option|choice|one\b|angle|triangle|now|away|next|beside|there|here|at\b|by\b|after|before|against|up\b"
    r"|in front|behind|above|below|under|on\b)"
)
_OF_THE_INPUT = re.compile(r"(?:-hand)? (?:image|picture|photo|frame|view|panel)\b")
_LANDMARK = re.compile(
    r"\b(?:of|from|behind|beside|near|under|above|below|on|to|by|at|past|with|facing|and) (?:the|a|an) (?:[a-z]+ )?$"
)
_ON = re.compile(
    r"\bon\b(?<!based on)(?<!depends on)(?<!depending on)(?! top| (?:the|this|your|my|its|his|her) (?:left|right|image|picture|photo|other|basis|side))"
)
_PREDICATE = re.compile(
    r"(?: ?\([^()]{0,60}\))? (?:is|are|appears?|seems?|looks?)(?: (?:to be|much|slightly|clearly|a bit|the|located|positioned|far)){0,3} ([a-z]+)"
)


class ChoiceFinder:
    numeric = False

    def __init__(self, options: Mapping[str, str], question: str) -> None:
        self.question = question
        self._options = prepare(tuple(options.items()))

    def whole(self, reply: str) -> str | None:
        options = self._options
        if len(reply) > options.longest + 6:
            return None
        lower = reply.lower().rstrip(".")
        if letter := _LABELLED.match(reply):
            label, rest = options.labels.get(letter[1].upper()), lower[letter.end() :]
            if label and (not rest or (rest == options.text_of[label] and lower not in options.exact)):
                return label
        return options.exact.get(lower)

    def mentions(self, text: Text, start: int, end: int) -> list[Mention]:
        found = self._letters(text, start, end) if self._options.labels else []
        if self._options.yes_no:
            by_text = self._yes_or_no(text, start, end)
        else:
            by_text = self._texts(text.lower, start, end) + self._amounts(text, start, end)
        if not found and not by_text:
            return []
        found = join_lists(text, _merged(text.lower, found, by_text))
        rank_in_context(text, found, start, end)
        if self.question:
            self._follow_the_comparison(text.lower, found)
        return found

    def _letters(self, text: Text, start: int, end: int) -> list[Mention]:
        labels, lower = self._options.labels, text.lower
        found = [
            m for match in _CAPITAL.finditer(text.cased, start, end) if (m := self._capital(text, match.start(), start))
        ]
        if not found:
            small = [*_SMALL.finditer(lower, start, end)] or [_SMALL_ALONE.match(lower, start, end)]
            for match in filter(None, small):
                if label := labels.get(match[match.lastindex or 0].upper()):
                    if not text.cased[match.start(match.lastindex or 0)].isupper():
                        found.append(Mention(label, *match.span(match.lastindex or 0), Rank.STRESSED, explicit=True))
        return found

    def _capital(self, text: Text, at: int, start: int) -> Mention | None:
        letter, lower = text.cased[at], text.lower
        before, after = lower[max(start, at - 16) : at], lower[at + 1 : at + 2]
        label = self._options.labels.get(letter)
        opens = not before.strip(" \t\r\n\"'-*>{")
        if before[-1:] == "(" and text.cased[max(0, at - 2) : at - 1].isupper():
            return None  # The argument of a function, as in P(A).
        if (after in (")", "]") and (opens or before[-1] in "([ ")) or _SAYS_OPTION.search(before):
            if after != " " or letter != "I":
                return Mention(label, at, at + 1, Rank.STRESSED, explicit=True)
        if _NAMES_A_THING.search(before):
            named = self._options.named.get(letter)
            return Mention(named, at, at + 1) if named else None
        if label is None:
            return (
                Mention(None, at, at + 1, explicit=True)
                if opens and after in ("", *".:\n}<") and letter != "I"
                else None
            )
        if (
            after == " "
            and letter in "AI"
            and not self._is_letter_before_a_word(text, at, label, opens or before.endswith(": "))
        ):
            return None
        if lower.startswith((" =", "="), at + 1):
            return None
        return Mention(label, at, at + 1, Rank.STRESSED, explicit=True)

    def _is_letter_before_a_word(self, text: Text, at: int, label: str, opens: bool) -> bool:
        following = text.lower[at + 2 : at + 3]
        if (
            not following.isalnum()
            or not following.isascii()
            or text.is_emphasised(at, at + 1)
            and text.closes_at(at + 1)
        ):
            return True
        if text.lower.startswith(self._options.text_of[label], at + 2):
            return True
        return text.cased[at] == "A" and (not opens or bool(_AFTER_A_LETTER.match(text.lower, at + 1)))

    def _texts(self, lower: str, start: int, end: int) -> list[Mention]:
        options = self._options
        if not options.by_first_word:
            return []
        words = words_in(lower, start, end)
        plain = tuple(word for word, _, _ in words)
        found, index = [], 0
        while index < len(words):
            step = 1
            for key, label in options.by_first_word.get(plain[index], ()):
                if plain[index : index + len(key)] == key:
                    step = len(key)
                    span = words[index][1], words[index + step - 1][2]
                    if (rank := _rank_of_text(lower, key, *span, start)) is not None:
                        found.append(Mention(label, *span, rank))
                    break
            index += step
        if options.on and not found and (on := _ON.search(lower, start, end)):
            found.append(Mention(options.on, *on.span()))
        return found

    def _amounts(self, text: Text, start: int, end: int) -> list[Mention]:
        if not (amounts := self._options.amounts):
            return []
        unit = next((amount.unit for amount in amounts.values() if amount.unit), None)
        counts = unit is None and all(amount.value.is_integer() for amount in amounts.values())
        found = NumberFinder.for_options(unit, counts, self.question).mentions(text, start, end)
        for mention in found:
            if mention.value is not None:
                mention.value = self._options.with_value(float(mention.value), unit.size if unit else 1)
            mention.explicit, mention.rank = False, min(mention.rank, Rank.PLAIN) if len(found) == 1 else mention.rank
        return found

    def _yes_or_no(self, text: Text, start: int, end: int) -> list[Mention]:
        found = YesNoFinder(self.question).mentions(text, start, end)
        for mention in found:
            mention.value = self._options.yes_no.get(str(mention.value))
        return found

    def _follow_the_comparison(self, lower: str, found: list[Mention]) -> None:
        """Asked which is closer, "the sofa is farther than the table" answers with the table."""
        asked = next((word for word in topic_of(self.question) if word in RELATIONS and word not in DIRECTIONS), None)
        if not asked or asked in self._options.by_first_word:
            return
        for mention, following in zip(found, [*found[1:], None], strict=True):
            predicate = _PREDICATE.match(lower, mention.end + (lower[mention.end : mention.end + 1] == ")"))
            if predicate and (asked, standard(predicate[1])) in OPPOSITES and mention.rank > Rank.REJECTED:
                mention.rank = Rank.REJECTED
                if following and len(self._options.text_of) == 2 and " than " in lower[mention.end : following.start]:
                    following.rank = Rank.PLAIN
                    return


def _rank_of_text(lower: str, key: tuple[str, ...], start: int, end: int, sentence_start: int) -> Rank | None:
    """None where the words have another sense."""
    before = lower[max(sentence_start, start - 30) : start]
    if key[-1] not in DIRECTIONS:
        return Rank.ASIDE if _LANDMARK.search(before) else Rank.PLAIN
    if key == ("right",) and lower[start] == "r":
        if _OTHER_SENSE_AFTER.match(lower, end) and not before.endswith(("the ", "your ", "my ", "s ", "d ", "g ")):
            return None
        if lower.startswith(
            (
                " answer",
                " option",
                " choice",
                " angle",
                " triangle",
                " next",
                " in front",
                " behind",
                " above",
                " below",
            ),
            end,
        ):
            return None
        if before.endswith(("that's ", "that is ", "you're ", "you are ")) or re.search(r"\b[a-h]\)? is $", before):
            return None
    return None if _OF_THE_INPUT.match(lower, end) else Rank.PLAIN


_BETWEEN_LABEL_AND_TEXT = re.compile(
    r"[)\].:,\"' -]{0,4}(?:(?:the|an?|to|in|on) ){0,2}[(\"']?|(?: of)? ?[(\[](?:option )?"
)


def _merged(lower: str, letters: list[Mention], texts: list[Mention]) -> list[Mention]:
    """One mention for "(B) the table" or "the table (B)". Where the two disagree, the label counts."""
    merged: list[Mention] = []
    for mention in sorted(letters + texts, key=lambda mention: (mention.start, -mention.end)):
        last = merged[-1] if merged else None
        if last and mention.start < last.end:
            if mention.explicit and mention.value == last.value:
                last.explicit, last.rank = True, mention.rank
        elif (
            last
            and (last.explicit != mention.explicit or last.value == mention.value)
            and _BETWEEN_LABEL_AND_TEXT.fullmatch(lower, last.end, mention.start)
            and (last.value == mention.value or "," not in lower[last.end : mention.start])
        ):
            label = mention if mention.explicit and not last.explicit else last
            merged[-1] = Mention(label.value, last.start, mention.end, label.rank, label.explicit)
        else:
            merged.append(mention)
    return merged
