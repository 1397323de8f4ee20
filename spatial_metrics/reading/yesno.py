"""Stage 3 for yes and no: the words themselves, or a sentence that restates the question."""

import re
from itertools import pairwise, takewhile

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.cues import REFUSAL
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.text import ReplyText
from spatial_metrics.reading.words import DIRECTIONS, OPPOSITES, RELATIONS, extent, stems, topic_of, words_in, words_of

_ENDS = r"(?= {0,2}(?:[^\w\s'-]|-[ -]|'(?![a-z])|\n|$))"
_JUDGED = rf"(?:{_ENDS}|(?= (?:that|because|since|as|based|for\b|or\b|in th|according)))"
_NOT = r"(?:not|(?:is|does|would)n't) (?:(?:quite|entirely|really|seem|be) )?"
_TRUE = r"(?:true|correct|accurate|the case|holds?)"
_FALSE = r"(?:false|incorrect|wrong|untrue|inaccurate)"
_SURELY = r"(?:absolutely|definitely|certainly|indeed|probably|of course)"
_IT_IS = r"(?:it|they|there|he|she)(?: certainly| sure)?(?: (?:is|are|does|do|can|will|would)|'s(?= not))"
_STOPS = r"(?=[.!]|\s*$)"
_IN_CHINESE = r"(?<![^\s,:。是为\"(])(?:{})(?=[\s,。.!\")]|$)"
_SAID = re.compile(
    r"\b(?:(?P<yes>yes|yeah|yep|yup|affirmative)\b"
    rf"|(?P<no>nope|nah\b|(?:no|negative){_ENDS}(?!(?<=[a-z] no)\. ?\d)"
    r"|no(?= (?:it|the|there|they|i|this|that|because|since|as|or|and|is)\b))"
    rf"|(?P<denies>(?:{_NOT}(?:{_TRUE}|(?:(?<=quite )|(?<=that's not )|(?<=that is not ))right)|{_FALSE}){_JUDGED}"
    rf"|{_SURELY} not(?=[,.!]|\s*$)|not (?:really|at all|quite|exactly){_ENDS}|{_IT_IS}(?: ?not|n't|'t){_STOPS}"
    r"|i (?:don't|do not) (?:think|believe) so|i disagree)"
    rf"|(?:{_NOT}{_FALSE}|{_TRUE}|(?:that's|that is|you're|you are) right){_JUDGED}"
    rf"|(?:{_SURELY}|{_IT_IS}(?: indeed)?){_STOPS}|i (?:think|believe) so|i agree)"
    rf"|(?P<denies_in_chinese>{_IN_CHINESE.format('不是的?|不对|否|没有|不能|不可以|不在|不会|不|错|否定的')}|不正确|不成立|错误的?)"
    rf"|{_IN_CHINESE.format('是的?|对的?|没错|有的?|可以|能|会|肯定的|正确的?')}"
)
"""Yes or no, in so many words. "No" counts only where it stands alone, and "right" only in "that's right".

Fires: yesno("___", each=["Yep", "That's right.", "It is.", "是的"]) == "yes"
Fires: yesno("___", each=["No, never", "That is not true.", "不是"]) == "no"
Spares: yesno("No lamp is right of it.") is None
"""

_NEGATIONS = frozenset(("not", "no", "too", "不", "没"))
_PREAMBLE = re.compile(r"^[^?]{0,400}, (?=(?:is|are|does|do|can|will|was|did|has) )", re.IGNORECASE)
"""What a question says before it asks.

Fires: yesno("The mug is red.", question="According to the shop's old catalogue, is the mug red?") == "yes"
Spares: yesno("The mug is red.", question="Is the mug, of all things, tall?") is None
"""

_SAYS_NOTHING = re.compile(
    r"\([^()]{0,80}\)|\bnot (?:only|just)\b|\bno (?:doubt|question|trouble|problem|difficulty|issue)s?(?: at all)?"
)
"""A denial that does not deny the sentence.

Fires: yesno("The mug is ___ red.", question="Is the mug red?", each=["(no lid)", "not only", "no doubt"]) == "yes"
Spares: yesno("The mug is not red.", question="Is the mug red?") == "no"
"""

_CLAUSE_END = re.compile(r"[;,]|\b(?:but|because|since|so|while)\b")
"""The end of a clause, beyond which a denial does not reach.

Fires: yesno("The mug is red___ not blue.", question="Is the mug red?", each=[",", " but"]) == "yes"
Spares: yesno("The butter is not red.", question="Is the butter red?") == "no"
"""

_PRONOUN = re.compile(r"\W{0,3}(?:so )?(?:it|they|he|she)\b")
"""A pronoun that stands for the question's subject.

Fires: yesno("It will fit.", question="Will the box fit under the desk?") == "yes"
Spares: yesno("Items will fit.", question="Will the box fit under the desk?") is None
"""

_OF_A_MEASURE = re.compile(r"(?<=\d)(?: ?[a-z]{1,12}){0,2}, (which)\b")
"""A "which" after a measure, whose clause is still about the sentence's subject.

Fires: yesno("The gap is 1 m, which is wider than the car.", question="Is the gap wider than the car?") == "yes"
Spares: yesno("The gap has a gate, which is wider than the car.", question="Is the gap wider than the car?") is None
"""

_NO_CLAIM = re.compile(r"\b(?:might|may|could|perhaps|maybe|either|whether|if|please|or(?! any))\b|^ ?(?:is|are|find) ")
"""What makes a clause a guess, a question or a request.

Fires: yesno("___ the mug is red.", question="Is the mug red?", each=["Maybe", "Please see that", "Is"]) is None
Spares: yesno("The mayor is red.", question="Is the mayor red?") == "yes"
"""


class YesNoFinder:
    numeric = False

    def __init__(self, question: str) -> None:
        self.question = question

    def whole(self, reply: str) -> str | None:
        if len(reply) > len("yes."):
            return None
        word = reply.lower().rstrip(".")
        return word if word in ("yes", "no") else None

    def mentions(self, text: ReplyText, start: int, end: int) -> list[Mention]:
        found = []
        for match in _SAID.finditer(text.lower, start, end):
            negative = match["no"] or match["denies"] or match["denies_in_chinese"]
            rank = Rank.STRESSED if match["yes"] or match["no"] else Rank.PLAIN
            found.append(Mention("no" if negative else "yes", match.start(), match.end(), rank, explicit=True))
        found = join_lists(text, found, strict=True)
        rank_in_context(text, found, start, end, deniable=False)
        if all(mention.rank == Rank.REJECTED for mention in found):
            found = self._restatement(text.lower, start, end)
            rank_in_context(text, found, start, end, deniable=False)
        return found

    def _restatement(self, lower: str, start: int, end: int) -> list[Mention]:
        if not (topic := topic_of(_PREAMBLE.sub("", self.question))):
            return []
        sentence = _SAYS_NOTHING.sub(lambda match: " " * len(match[0]), lower[start:end])
        sentence = _OF_A_MEASURE.sub(lambda match: match[0].replace("which", "     "), sentence)
        limits = [0, *(match.start() for match in _CLAUSE_END.finditer(sentence)), len(sentence)]
        for opens, closes in pairwise(limits):
            words = words_in(sentence, opens, closes)
            said = [word for word, _, _ in words]
            if opens:
                said = _subject_left_out(topic, sentence[: limits[1]], said) + said
            agrees = _agrees(topic, said, has_pronoun=bool(_PRONOUN.match(sentence, opens)))
            if agrees is not None and not any(rule.search(sentence, opens, closes) for rule in (_NO_CLAIM, REFUSAL)):
                first, last = extent(words)
                return [Mention("yes" if agrees else "no", start + first, start + last, Rank.ASIDE)]
        return []


def _subject_left_out(topic: tuple[str, ...], first_clause: str, said: list[str]) -> list[str]:
    """Return the question's subject, if a sentence opens with it and a later clause has only the rest of the question.

    Fires: yesno("The gap is 2 m, not wider than the car.", question="Is the gap wider than the car?") == "no"
    Spares: yesno("The door is 2 m, not wider than the car.", question="Is the gap wider than the car?") is None
    """
    subject = list(takewhile(lambda word: word not in RELATIONS, topic))
    rest = topic[len(subject) :]
    relations = {word for word in said if rest and (word == rest[0] or (rest[0], word) in OPPOSITES)}
    if not relations or not set(said) <= {*rest, *relations, "not", "than", "so", "but"}:
        return []
    opens_with_it = words_of(first_clause)[: len(subject)] == subject and "'s " not in first_clause
    is_about_it = opens_with_it or _PRONOUN.match(first_clause)
    return subject if is_about_it and not _NO_CLAIM.search(first_clause) else []


def _agrees(topic: tuple[str, ...], said: list[str], *, has_pronoun: bool) -> bool | None:
    """Tell whether a clause affirms or denies the question. Return None if it says something else."""
    negated = not _NEGATIONS.isdisjoint(said)
    relations = [word for word in topic if word in RELATIONS]
    asked = next((word for word in relations if word not in DIRECTIONS), next(iter(relations), None))
    said_stems = stems(said)
    repeated = [word for word in topic if stems([word]) <= said_stems]
    if has_pronoun and repeated and said_stems <= stems((*topic[1:], *_NEGATIONS, "will", "with", "appear", "any")):
        return not negated
    if not asked:
        share = len(repeated) / len(topic) + (0.25 if negated else 0) - (0 if topic[-1] in repeated else 0.25)
        return not negated if share >= 0.75 and (negated or topic[-1] in repeated) else None
    given = next((word for word in said if word == asked or (asked, word) in OPPOSITES), None)
    if given is None:
        return False if "same" in said and asked.endswith("er") and repeated and not negated else None
    at = topic.index(asked)
    subject, object_ = set(topic[:at]) - set(topic[at:]), set(topic[at + 1 :]) - set(topic[:at])
    first, second = set(said[: said.index(given)]), set(said[said.index(given) + 1 :])
    asked_numbers, said_numbers = ({word for word in words if word[0].isdecimal()} for words in (object_, second))
    if asked_numbers and said_numbers and asked_numbers.isdisjoint(said_numbers):
        return None  # "Narrower than 3 m" does not say whether it is narrower than 2 m.
    if not subject:  # "Are there fewer cups than plates?"
        straight, swapped = [word for word in said if word in topic[at + 1 :]] == list(topic[at + 1 :]), False
    else:
        straight = bool(subject & first and (object_ & second or not object_ or not second))
        swapped = bool(object_ & first and subject & second)
    if straight == swapped:
        return None
    same = (given == asked) == straight
    if not negated:
        return same
    return False if same else None  # "Not to the right" does not make it left.
