"""Stage 3 for yes and no: the words themselves, or a sentence that restates the question."""

import re

from spatial_metrics.reading.context import join_lists, rank_in_context
from spatial_metrics.reading.model import Mention, Rank
from spatial_metrics.reading.text import Text
from spatial_metrics.reading.words import OPPOSITES, RELATIONS, topic_of, words_in

_ENDS = r"(?=[ ]{0,2}(?:[^\w\s'-]|-[ -]|\n|$))"
_SAID = re.compile(
    rf"""\b(?:
        (?P<yes>yes|yeah|yep|yup|affirmative)\b
      | (?P<no>nope|nah|negative{_ENDS}|no{_ENDS}
          |no(?=\ (?:it|the|there|they|i|he|she|this|that|because|since|as|or|and|is\ the|is\ my)\b))
      | (?P<flip>(?:not|(?:is|does|would)n't)\ (?:(?:quite|entirely|really|seem|be)\ )?)?
        (?:(?P<true>true|correct|accurate|the\ case|holds?|(?:(?<=that's\ )|(?<=that\ is\ )|(?<=you're\ )|(?<=you\ are\ )|(?<=that's\ not\ )|(?<=that\ is\ not\ ))right)
          |(?P<false>false|incorrect|wrong|untrue|inaccurate))(?:{_ENDS}|(?=\ (?:that|because|since|as|based|for|or|in\ th|according)))
      | (?P<sure>absolutely|definitely|certainly|indeed|probably|of\ course|i\ (?:think|believe)\ so|i\ agree)(?P<sure_not>\ not)?(?=[.!]|\s*$|(?<=not),)
      | (?P<doubt>not\ (?:really|at\ all|quite|exactly){_ENDS}|i\ (?:don't|do\ not)\ (?:think|believe)\ so|i\ disagree)
      | (?:it|they|there|he|she)(?:\ (?:is|are|does|do|can|will|would)|'s(?=\ not))(?P<short_not>\ ?not|n't|'t)?(?:\ indeed)?(?P<short>)(?=[.!]|\s*$)
    )
    | (?<![^\s,:。是为"(])(?:(?P<chinese_no>不是的?|不对|不正确|错误的?|否|没有|不能|不可以|不在|不会|不|错|否定的)
                        |(?P<chinese_yes>是的?|对的?|正确的?|没错|有的?|可以|能|会|肯定的))(?=[\s,。.!")]|$)""",
    re.VERBOSE,
)
_NO_GROUPS = ("no", "false", "sure_not", "doubt", "short_not", "chinese_no")
_NEGATIONS = frozenset(("not", "no", "不", "没"))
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
            negative = any(match[group] for group in _NO_GROUPS) != bool(match["flip"])
            rank = Rank.STRESSED if match["yes"] or match["no"] else Rank.PLAIN
            found.append(Mention("no" if negative else "yes", match.start(), match.end(), rank, explicit=True))
        found = join_lists(text, found, commas=False) or self._restatement(text.lower, start, end)
        if found:
            rank_in_context(text, found, start, end, deniable=False)
        return found

    def _restatement(self, lower: str, start: int, end: int) -> list[Mention]:
        topic = topic_of(self.question)
        if not topic:
            return []
        sentence = _PARENTHESES.sub(lambda match: " " * len(match[0]), lower[start:end])
        position = 0
        for limit in (*(match.start() for match in _CLAUSE_END.finditer(sentence)), len(sentence)):
            words = words_in(sentence, position, limit)
            said = [word for word, _, _ in words]
            agrees = _agrees(topic, said)
            if (
                agrees is None
                and _PRONOUN.match(sentence, position)
                and set(said) - _NEGATIONS - {"will", "they"} <= set(topic[1:])
            ):
                agrees = _NEGATIONS.isdisjoint(said) if set(said).intersection(topic) else None
            if agrees is not None and not _REPORTS.search(sentence, position, limit):
                return [Mention("yes" if agrees else "no", start + words[0][1], start + words[-1][2], Rank.ASIDE)]
            position = limit
        return []


def _repeats(topic: tuple[str, ...], said: list[str], share: float) -> bool:
    """Whether the clause has that share of the question's words in their order, the last among them."""
    present, rest = [word for word in topic if word in said], iter(said)
    return topic[-1] in said and len(present) >= share * len(topic) and all(word in rest for word in present)


def _agrees(topic: tuple[str, ...], said: list[str]) -> bool | None:
    """Whether a clause affirms or denies the question. None if it says something else."""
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
