"""Stage 3 for yes and no: the words themselves, or a sentence that restates the question."""

import re

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.text import Text
from spatial_metrics.reading.words import OPPOSITES, RELATIONS, topic_of, words_in

_ENDS = r"(?= {0,2}(?:[^\w\s'-]|-[ -]|\n|$))"
_JUDGED = rf"(?:{_ENDS}|(?= (?:that|because|since|as|based|for|or|in th|according)))"
_NOT = r"(?:not|(?:is|does|would)n't) (?:(?:quite|entirely|really|seem|be) )?"
_TRUE = r"(?:true|correct|accurate|the case|holds?)"
_FALSE = r"(?:false|incorrect|wrong|untrue|inaccurate)"
_SURELY = r"(?:absolutely|definitely|certainly|indeed|probably|of course)"
_IT_IS = r"(?:it|they|there|he|she)(?: certainly| sure)?(?: (?:is|are|does|do|can|will|would)|'s(?= not))"
_STOPS = r"(?=[.!]|\s*$)"
_IN_CHINESE = r"(?<![^\s,:。是为\"(])(?:{})(?=[\s,。.!\")]|$)"
# "No" is an answer only where it stands alone, and "right" only in "that's right".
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
    rf"|{_IN_CHINESE.format('是的?|对的?|没错|有的?|可以|能|会|肯定的')}|正确的?(?=[,。.!]|$)"
)
_NEGATIONS = frozenset(("not", "no", "too", "不", "没"))
_NO_DENIAL = re.compile(
    r"\bnot (?:only|just)\b|\bno\.|\bno (?:doubt|question|trouble|problem|difficulty|issue)s?(?: at all)?"
)
_CLAUSE_END = re.compile(r"[;,]|\b(?:but|because|since|so|while)\b")
_PARENTHESES = re.compile(r"\([^()]{0,80}\)")
_PRONOUN = re.compile(r"\W{0,3}(?:so )?(?:it|they)\b")
_REPORTS = re.compile(r"\b(?:might|may|could|perhaps|maybe|either|or|whether|if)\b")


class YesNoFinder:
    numeric = False

    def __init__(self, question: str) -> None:
        self.question = question

    def whole(self, reply: str) -> str | None:
        return word if len(reply) < 5 and (word := reply.lower().rstrip(".")) in ("yes", "no") else None

    def mentions(self, text: Text, start: int, end: int) -> list[Mention]:
        found = []
        for match in _SAID.finditer(text.lower, start, end):
            negative = match["no"] or match["denies"] or match["denies_in_chinese"]
            rank = Rank.STRESSED if match["yes"] or match["no"] else Rank.PLAIN
            found.append(Mention("no" if negative else "yes", match.start(), match.end(), rank, explicit=True))
        found = join_lists(text, found, commas=False)
        rank_in_context(text, found, start, end, deniable=False)
        if all(mention.rank == Rank.REJECTED for mention in found):
            found = self._restatement(text.lower, start, end)
            rank_in_context(text, found, start, end, deniable=False)
        return found

    def _restatement(self, lower: str, start: int, end: int) -> list[Mention]:
        topic = topic_of(self.question)
        if not topic:
            return []
        sentence = _PARENTHESES.sub(lambda match: " " * len(match[0]), lower[start:end])
        sentence = _NO_DENIAL.sub(lambda match: " " * len(match[0]), sentence)
        position = 0
        for limit in (*(match.start() for match in _CLAUSE_END.finditer(sentence)), len(sentence)):
            words = words_in(sentence, position, limit)
            said = [word for word, _, _ in words]
            agrees = _agrees(topic, said)
            if (
                agrees is None
                and _PRONOUN.match(sentence, position)
                and set(said) - _NEGATIONS - {"will", "they", "with"} <= set(topic[1:])
            ):
                agrees = _NEGATIONS.isdisjoint(said) if set(said).intersection(topic) else None
            if agrees is not None and not _REPORTS.search(sentence, position, limit):
                return [Mention("yes" if agrees else "no", start + words[0][1], start + words[-1][2], Rank.ASIDE)]
            position = limit
        return []


def _repeats(topic: tuple[str, ...], said: list[str], share: float) -> bool:
    """Tell whether the clause has that share of the question's words in their order, the last among them."""
    present, rest = [word for word in topic if word in said], iter(said)
    return topic[-1] in said and len(present) >= share * len(topic) and all(word in rest for word in present)


def _agrees(topic: tuple[str, ...], said: list[str]) -> bool | None:
    """Tell whether a clause affirms or denies the question. Return None if it says something else."""
    negated = not _NEGATIONS.isdisjoint(said)
    asked = next((word for word in topic if word in RELATIONS), None)
    if _repeats(topic, said, 1 if asked else 0.75):
        return not negated
    if asked is None:
        return None
    given = next((word for word in said if word == asked or (asked, word) in OPPOSITES), None)
    if given is None:
        return None
    if topic[0] == asked:  # "Are there fewer cups than plates?"
        return False if not negated and given != asked and _repeats(topic[1:] or topic, said, 1) else None
    subject, object_ = set(topic[: topic.index(asked)]), set(topic[topic.index(asked) + 1 :])
    subject, object_ = subject - object_, object_ - subject
    first, second = set(said[: said.index(given)]), set(said[said.index(given) + 1 :])
    straight = bool(subject & first and (object_ & second or not object_ or not second - {"it"}))
    swapped = bool(object_ & first and subject & second)
    if straight == swapped:
        return None
    same = (given == asked) == straight
    # "Not to the right" does not make it left.
    return (False if same else None) if negated else same
