"""Stage 3 for options: their letters, their texts, and the amounts that they stand for."""

import re
from collections.abc import Mapping
from itertools import zip_longest

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.cues import phrases
from spatial_metrics.reading.letters import find_letters
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.numbers import NumberFinder
from spatial_metrics.reading.options import OptionWords, prepare
from spatial_metrics.reading.text import ReplyText, Span
from spatial_metrics.reading.words import (
    DIRECTIONS,
    OPPOSITES,
    RELATIONS,
    any_of,
    extent,
    key_of,
    standard,
    topic_of,
    word_set,
    words_in,
)
from spatial_metrics.reading.yesno import YesNoFinder

_LABELLED = re.compile(r"[(\[]?([A-Za-z]|\d\d?(?!\.$))[)\]]?[.:]?(?: +|$)")
r"""A label at the start of an answer, before the option's text.

Fires: choice("Answer: A\nb right") is None
Spares: choice("behind") == "D"
"""

_NUMBERED_LINE = re.compile(r"^\d[.)] +", re.MULTILINE)
r"""An order of things, given as a numbered list.

Fires: choice("1. bed\n2. desk", "desk, bed", "bed, desk") == "B"
Spares: choice("bed\ndesk", "desk, bed", "bed, desk") == "B"
"""

_BETWEEN_LABEL_AND_TEXT = re.compile(
    r"[)\].:\"' -]{0,4}(?:(?:the|an?|to|in|on) ){0,2}[(\"']?|(?: of)? ?[(\[](?:option )?"
)
"""What joins a label to its text, which then count as one mention.

Fires: choice("___", each=["The answer is (A) left or (B) right", "It is not left (option A)"]) is None
Spares: choice("It is not A but behind.") == "D"
"""

_OTHER_SENSE = phrases(
    r"(?:that's|that is|you're|you are|all|[a-h]\)? is) @right|(?<!the )(?<!your )(?<!my )@right (?:now|away|t?here)",
    r"@right (?:answer|option|choice|one|angle|triangle|next|beside|behind|above|below|under|against|in front)\b",
    r"(?:is|are|sits|stands) @right (?:at|by|on|in)\b",
    r"(?:ha[sdv]e?|nothing|one|what's|what is|are) @left(?! of)|@left (?:the|with|over)\b",
    r"(?:go|com|check|look|think|get|refer)(?:e|r?ing)? @back",
    r"@over (?:t?here|time|the course|\d)|(?:left|all) @over",
    r"(?:explained|given|listed|mentioned|shown|described|noted|see|reasoning|analysis|options|image|picture|of the|as)"
    r" @(?:above|below)(?! (?:the|a|it|you)\b)|the @above (?:analysis|reasoning|options)",
)
"""A word for a direction, used in another sense. An @ stands before the word.

Fires: choice("___, it is in front.", each=["That's right", "Right now", "At a right angle", "Going back"]) == "C"
Fires: choice("In front, ___.", each=["it sits right by me", "as he has left", "we left the mug"]) == "C"
Fires: choice("In front, ___.", "above", "front", each=["over there", "all over", "as shown above"]) == "B"
Fires: choice("From what the above analysis says, it is in front.", "above", "front") == "B"
Spares: choice("It is on the right now.") == "B"
"""

_NOT_WHERE_IT_IS = re.compile(r"\bfrom (?:the )?@|@\w+[ -]to[ -](?:left|right)|@\w+ (?:image|picture|photo|frame|view)")
"""A direction that says where something came from, or that names an image.

Fires: choice("It goes ___.", each=["from the left and ends right", "left to right"]) == "B"
Fires: choice("The left image shows it behind.") == "D"
Spares: choice("It goes to the left.") == "A"
"""

_PREPOSITIONS = any_of("of from behind beside near under beneath above below on to by at past with facing and")
_LANDMARK = re.compile(rf"\b(?!at a ){_PREPOSITIONS} (?:the|an?) (?:[a-z]+ )?$")
"""An option that only helps to say where another is.

Fires: choice("The sofa next to the lamp.", "sofa", "lamp") == "A"
Spares: choice("It is the lamp.", "sofa", "lamp") == "B"
"""

_ONLY_FOR_CONTRAST = re.compile(
    r"\b(?:starts|begins|started|began)(?: out| off)?(?: (?:in|as|at)(?: an?| the)?)? @"
    r"|@[^,;@]{1,40}# would (?!be\b|seem|fit|match)"
)
"""An option that says how things began, or how they would be otherwise. It stands between an @ and a #.

Fires: choice("It starts parked. Then it is rolling.", "parked", "rolling") == "B"
Fires: choice("Slow motion would blur less. It is quick.", "slow motion", "quick") == "B"
Spares: choice("Slow motion would be my bet. It is not quick.", "slow motion", "quick") == "A"
"""

_ABSENT = re.compile(r"\b(?:is|are|shows?|has|with|see) no (?:(?:signs?|evidence|indications?) of (?:any )?)?$")
"""What says that an option is not there.

Fires: choice("There is no ___slow motion.", "slow motion", "quick", each=["", "sign of "]) is None
Spares: choice("No, slow motion.", "slow motion", "quick") == "A"
"""

_ON = re.compile(
    r"\bon\b(?<!based on)(?<!depends on)(?<!depending on)"
    r"(?! (?:the|this|your|my|its|his|her) (?:left|right|image|picture|photo|other|basis|side|far|same))"
)
"""The word "on" as an option.

Fires: choice("The cup is on the shelf.", "on/above", "below") == "A"
Spares: choice("It depends on the view.", "on/above", "below") is None
"""

_NAMES_ITS_REFERENCE = re.compile(
    r"\b(?:(?:in relation|relative|with respect|compared) to|or (?:on|under|above|below|behind|[a-z ]{4,12} of))"
    r" (?:the|an?)\b",
    re.IGNORECASE,
)
"""A question that asks where something is in relation to a thing that it names.

Fires: choice("It is behind the tree.", question="Where is the ball relative to the bench?") is None
Spares: choice("It is behind the tree.", question="Where is the ball?") == "D"
"""

_RELATED_TO = re.compile(r"(?: of)? (?:the|an?) ((?:(?!(?:and|but|next|near|by|in|on|under)\b)[a-z'-]+ ?){1,6})")
"""The thing that a relation is to.

Fires: choice("It is on the grass.", "on", "under", question="Where is it relative to the bench?") is None
Spares: choice("It is on the old bench.", "on", "under", question="Where is it relative to the bench?") == "A"
"""
# Words that may stand for the thing that a question names, or for the view of it.
_ANY_REFERENCE = DIRECTIONS | word_set(
    "image frame scene view viewer camera observer center centre other latter 1 object item vehicle animal furniture "
    "person man woman"
)

_PREDICATE = re.compile(
    r"\)?(?: ?\([^()]{0,60}\))? (?:is|are|appears?|seems?|looks?)"
    r"(?: (?:to be|much|slightly|clearly|a bit|the|located|positioned|far)){0,3} ([a-z]+)"
)
"""What a sentence says of an option.

Fires: choice("The sofa is farther than the lamp.", "sofa", "lamp", question="Which is closer?") == "B"
Spares: choice("The sofa, farther up the wall.", "sofa", "lamp", question="Which is closer?") == "A"
"""

_CLAUSE_BREAK = re.compile(r"[,;]|\b(?:because|since|while|whereas|but|so|as|and)\b")
"""The end of a clause, for finding the clause that is about the question.

Fires: choice("The wall slides left___ the camera goes right.", each=[",", " as"], question="The camera?") == "B"
Spares: choice("It is left of the thing on the right.", question="The camera?") is None
"""


class ChoiceFinder:
    numeric = False

    def __init__(self, options: Mapping[str, str], question: str) -> None:
        self.question = question
        self._options = prepare(tuple((label, str(text).strip()) for label, text in options.items()))

    def whole(self, reply: str) -> str | None:
        options = self._options
        lower = reply.lower().rstrip(".")
        if letter := _LABELLED.match(reply):
            label, rest = options.labels.get(letter[1].upper()), lower[letter.end() :]
            if label and (not rest or (rest == options.text_of[label] and lower not in options.exact)):
                return label
        if "\n" in lower:  # An option may be a matrix, and an order may be given as a numbered list.
            listed = ", ".join(line.strip() for line in _NUMBERED_LINE.sub("", lower).splitlines())
            return options.exact.get(" ".join(lower.split())) or options.exact.get(listed)
        return options.exact.get(lower)

    def mentions(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        letters = find_letters(text, self._options, start, end) if self._options.labels else []
        if self._options.yes_no:
            texts = self._yes_or_no(text, start, end)
        else:
            texts = self._texts(text.lower, start, end) + self._amounts(text, start, end)
        found = join_lists(text, _merged(text.lower, letters, texts))
        rank_in_context(text, found, start, end)
        self._follow_the_comparison(text.lower, found)
        self._prefer_the_clause_asked_about(text.lower, found, start, end)
        return found

    def _texts(self, lower: str, start: int, end: int) -> list[Mention]:
        options = self._options
        words = words_in(lower, start, end)
        plain = tuple(word for word, _, _ in words)
        found, done = [], 0
        for index, word in enumerate(plain):
            if index < done:
                continue
            for key, label in options.by_first_word.get(word, ()):
                if plain[index : index + len(key)] == key:
                    done = index + len(key)
                    span = extent(words[index:done])
                    if (rank := _rank_of_text(lower, key, *span, start)) is not None:
                        found.append(Mention(label, *span, rank))
                    break
        found += self._actions(lower, start, end)
        if not found and "not" not in plain:
            # "First the sink, then the mirror", or "ahead of you, off to the left".
            parts = [word for word in words if word[0] in options.parts]
            if label := options.spread_out.get(tuple(word for word, _, _ in parts)):
                found.append(Mention(label, *extent(parts)))
        if not found and (label := options.reworded_as(set(plain))):
            found.append(Mention(label, *extent(words)))
        if options.on and not found and (on := _ON.search(lower, start, end)):
            found.append(Mention(options.on, *on.span()))
        found = [kept for mention in found if (kept := self._as_path(lower, mention))]
        return [mention for mention in found if not self._relates_to_another_thing(lower, mention, end)]

    def _as_path(self, lower: str, mention: Mention) -> Mention | None:
        """Keep an option such as "left to right" only if it is said in that way. Its "from" then makes it no aside."""
        if mention.value not in self._options.paths:
            return mention
        said = lower[mention.start : mention.end].replace("-", " ")
        return Mention(mention.value, mention.start, mention.end) if " to" in said else None

    def _relates_to_another_thing(self, lower: str, mention: Mention, end: int) -> bool:
        """Tell whether a relation is to something that the question does not name, as "on the grass" may be."""
        thing = _RELATED_TO.match(lower, mention.end, end)
        if not thing or not _NAMES_ITS_REFERENCE.search(self.question):
            return False
        is_relation = DIRECTIONS.issuperset(key_of(lower[mention.start : mention.end]))
        named = _ANY_REFERENCE.union(key_of(self.question))
        endings = tuple(word for word in named if len(word) > 3)  # An "armchair" is the "chair".
        return is_relation and not any(word in named or word.endswith(endings) for word in key_of(thing[1]))

    def _actions(self, lower: str, start: int, end: int) -> list[Mention]:
        """Find the options that are actions, in another tense or with their objects named.

        Fires: choice("She took the book off the shelf.", "reading it", "taking it off the shelf") == "B"
        Spares: choice("She took her hat off by the shelf.", "reading it", "taking it off the shelf") is None
        """
        found: dict[Span, str | None] = {}
        for label, wordings in self._options.actions.items():
            for match in wordings.finditer(lower, start, end):
                found[match.span()] = None if match.span() in found else label
        return [Mention(label, *span) for span, label in found.items()]

    def _amounts(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        if not (amounts := self._options.amounts):
            return []
        unit = next((amount.unit for amount in amounts.values() if amount.unit), None)
        counts = unit is None and all(amount.value.is_integer() for amount in amounts.values())
        found = NumberFinder(unit, self.question, counts=counts).mentions(text, start, end)
        for mention in found:
            if mention.spread:
                mention.value = None
            elif mention.value is not None:
                mention.value = self._options.with_value(float(mention.value), unit.size if unit else 1)
            mention.explicit = False
        return found

    def _yes_or_no(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        found = YesNoFinder(self.question).mentions(text, start, end)
        for mention in found:
            mention.value = self._options.yes_no.get(str(mention.value))
        return found

    def _comparison(self) -> str | None:
        """Return the comparison that the question asks about, or else the one that all options make: "A is closer"."""
        words = (*topic_of(self.question), *self._options.shared)
        return next((word for word in words if word in RELATIONS and word not in DIRECTIONS), None)

    def _follow_the_comparison(self, lower: str, found: list[Mention]) -> None:
        """Rank each mention by whether the reply says of it what the question asks.

        Asked which is closer, "the sofa is farther" is no answer.
        """
        asked = self._comparison()
        for mention, following in zip_longest(found, found[1:]):
            predicate = _PREDICATE.match(lower, mention.end)
            said = standard(predicate[1]) if predicate else ""
            if (asked, said) in OPPOSITES:
                mention.rank = Rank.REJECTED
                of_two = len(self._options.text_of) == 2 or " or " in self.question
                if following and of_two and " than " in lower[mention.end : following.start]:
                    following.rank = Rank.PLAIN
                    return

    def _prefer_the_clause_asked_about(self, lower: str, found: list[Mention], start: int, end: int) -> None:
        """Rank first, of two rival options, the one whose clause has more of the question's words.

        Asked about the camera, "the scene slides left because the camera moves right" says right.

        Fires: choice("The scene slides left and the camera goes right.", question="Where does the camera go?") == "B"
        Spares: choice("The camera goes right.", question="Where does the camera go?") == "B"
        """
        rivals = [mention for mention in found if mention.rank > Rank.REJECTED]
        if len({mention.value for mention in rivals}) != 2 or any(m.rank == Rank.STRESSED for m in rivals):
            return
        topic = set(topic_of(self.question)).difference(self._options.by_first_word)
        breaks = [start, *(match.start() for match in _CLAUSE_BREAK.finditer(lower, start, end)), end]
        fits = []
        for mention in rivals:
            opens = max(at for at in breaks if at <= mention.start)
            closes = min(at for at in breaks if at >= mention.end)
            fits.append(len(topic.intersection(word for word, _, _ in words_in(lower, opens, closes))))
        best = [mention for mention, fit in zip(rivals, fits, strict=True) if fit == max(fits)]
        if len({mention.value for mention in best}) == 1:
            for mention in rivals:
                mention.rank = Rank.PLAIN if mention in best else Rank.ASIDE
        elif self._comparison() and re.search(r"\b(?:while|whereas)\b", lower[rivals[0].end : end]):
            # It describes both, and leaves the comparison to its reader.
            for mention in rivals:
                mention.rank = Rank.ASIDE


def _rank_of_text(lower: str, key: OptionWords, start: int, end: int, sentence_start: int) -> Rank | None:
    """Rank a mention of an option's text, or return None where the words have another sense."""
    before = lower[max(sentence_start, start - 30) : start]
    if _ABSENT.search(before):
        return Rank.REJECTED
    if _ONLY_FOR_CONTRAST.search(f"{before}@{lower[start:end]}#{lower[end : end + 16]}"):
        return Rank.ASIDE
    if key[-1] not in DIRECTIONS:
        return Rank.ASIDE if _LANDMARK.search(before) else Rank.PLAIN
    marked = f"{before}@{lower[start : end + 16]}"
    if _OTHER_SENSE.search(marked):
        return None
    return Rank.ASIDE if _NOT_WHERE_IT_IS.search(marked) else Rank.PLAIN


def _merged(lower: str, letters: list[Mention], texts: list[Mention]) -> list[Mention]:
    """Make one mention of "(B) the table" or "the table (B)". Where the two disagree, the label counts."""
    merged: list[Mention] = []
    for mention in sorted(letters + texts, key=lambda mention: (mention.start, -mention.end)):
        last = merged[-1] if merged else None
        if last and mention.start < last.end:
            if mention.explicit and mention.value == last.value:
                last.explicit, last.rank = True, mention.rank
        elif (
            last
            and last.explicit != mention.explicit
            and _BETWEEN_LABEL_AND_TEXT.fullmatch(lower, last.end, mention.start)
        ):
            label = mention if mention.explicit else last
            merged[-1] = Mention(label.value, last.start, mention.end, label.rank, label.explicit)
        else:
            merged.append(mention)
    return merged
