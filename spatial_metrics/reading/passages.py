"""Ask what a passage of the reply puts forward."""

import re

from spatial_metrics.reading import cues
from spatial_metrics.reading.model import Finder, Mention, Rank
from spatial_metrics.reading.text import ReplyText, Span
from spatial_metrics.reading.words import gist_of, stems, topic_of, words_of

LONGEST_STATEMENT = 400
_HALF_A_RUN_ON = 1000  # Of a sentence over twice this long, only the two ends are read.
_LEAD_IN = re.compile(r"(?:[\s:=\"'…]|(?<![^\n])> |[-.](?![.]?\d)){0,40}")
r"""What lies between a cue and its answer. A minus sign is no part of it.

Fires: choice("A is near. Answer:\n\n- B\nC is far.") == "B"
Spares: number("-30 degrees", unit="deg") == -30
"""

_NOTHING_MORE = re.compile(r"[\s.!。)\]}\"']*(?:</\w+>\s*)?")
r"""What may follow an answer that stands alone.

Fires: count("4.\nThat makes 2 by the door.") == 4
Spares: count("4 stand here, so 6.") == 6
"""

_LINE = re.compile(r"(?!- )\S[^\n]*")
r"""A line that has something on it.

Fires: choice("So the door is at C.\nB") == "B"
Spares: choice("It is B, so I hope") == "B"
"""

_NO_CONTENT = re.compile(
    r"[\W_]{0,20}(?:(?:option|choice|about|approximately|roughly|around|the|an?"
    r"|(?:most )?likely|probably|clearly) \W?){0,2}"
)
"""What may come before an answer that opens a passage.

Fires: count("The answer is probably 4 with 2 rows") == 4
Spares: choice("The answer is not A but B") == "B"
"""


class Passages:
    def __init__(self, text: ReplyText, finder: Finder) -> None:
        self.text, self.lower, self.finder = text, text.lower, finder
        self._found: dict[Span, list[Mention]] = {}

    def mentions(self, start: int, end: int) -> list[Mention]:
        found = self._found.get((start, end))
        if found is None:
            passage = self.text.cased[start:end]
            words = passage.strip()
            if words and (value := self.finder.whole(words)) is not None:
                first = start + passage.index(words)
                found = [Mention(value, first, first + len(words), Rank.STRESSED, explicit=True)]
            elif end - start > 2 * _HALF_A_RUN_ON:
                # Cut at spaces where there are any, so that no word or number is split.
                head = max(self.lower.rfind(" ", start, start + _HALF_A_RUN_ON), start + _HALF_A_RUN_ON - 50)
                tail = self.lower.find(" ", end - _HALF_A_RUN_ON, end - _HALF_A_RUN_ON + 50)
                found = self.mentions(start, head) + self.mentions(max(tail, end - _HALF_A_RUN_ON), end)
            else:
                found = self.finder.mentions(self.text, start, end) if words else []
            self._found[start, end] = found
        return found

    def whole(self, start: int, end: int) -> str | float | None:
        """Return the value, if the passage is exactly an answer and nothing else."""
        return self.finder.whole(self.text.cased[start:end].strip())

    def best(self, start: int, end: int) -> Mention | None:
        return best_of(self.mentions(start, end))

    def leading(self, start: int, end: int) -> Mention | None:
        """Return the mention that a passage starts with."""
        mentions = self.mentions(start, end)
        if not mentions or not _NO_CONTENT.fullmatch(self.lower, start, (first := mentions[0]).start):
            return None
        outranked = (first.rank == Rank.ASIDE or not first.explicit) and any(m.rank > first.rank for m in mentions)
        return None if outranked or first.rank == Rank.REJECTED else first

    def only(self, start: int, end: int) -> Mention | None:
        """Return the mention that is all of a passage."""
        mention = self.leading(start, end)
        return mention if mention and _NOTHING_MORE.fullmatch(self.lower, mention.end, end) else None

    def fit(self, span: Span) -> float:
        """Return the share of the question's words that a passage repeats."""
        return self._share_of(topic_of(self.finder.question), span)

    def _share_of(self, words: tuple[str, ...], span: Span) -> float:
        topic = stems(words)
        return len(topic & stems(words_of(self.lower[slice(*span)]))) / len(topic) if topic else 0

    def answers(self, span: Span) -> bool:
        """Tell whether a sentence is worded as an answer to the question."""
        return self.fit(span) >= 0.6 or self.restates(span)

    def restates(self, span: Span) -> bool:
        """Tell whether a sentence repeats nearly all of the question, apart from how to measure."""
        return self._share_of(gist_of(self.finder.question), span) >= 0.75

    def is_supposed(self, position: int) -> bool:
        """Tell whether a supposition comes earlier in the sentence."""
        return bool(
            cues.SUPPOSITION.search(self.lower, max(self.text.sentence_at(position)[0], position - 200), position)
        )

    def lines(self, start: int, end: int) -> list[Span]:
        return [line.span() for line in _LINE.finditer(self.lower, start, end)]

    def statement_after(self, position: int, end: int) -> Span:
        """Return the span of the rest of the sentence after a cue, which may start on a later line."""
        lead_in = _LEAD_IN.match(self.lower, position, end)
        start = lead_in.end() if lead_in else position
        return start, max(start, min(end, self.text.sentence_at(start)[1], start + LONGEST_STATEMENT))


def best_of(mentions: list[Mention]) -> Mention | None:
    """Return the highest-ranked mention. A tie between different values is a mention of no value."""
    top = max([mention.rank for mention in mentions], default=Rank.REJECTED)
    if top == Rank.REJECTED:
        return None
    best = [mention for mention in mentions if mention.rank == top]
    if all(mention.value == best[0].value for mention in best):
        return best[0]
    if top == Rank.STRESSED and isinstance(best[-1].value, int | float):
        return best[-1]  # The last step of a calculation.
    return Mention(None, best[0].start, best[-1].end, Rank.ASIDE)
