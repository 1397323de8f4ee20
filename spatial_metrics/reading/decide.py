"""Stage 4: the rules, in order of precedence. The first that finds something decides.

A mention with no value decides too: the reply has given its answer, and the question does not allow it.
"""

import re
from collections.abc import Iterator
from itertools import islice

from spatial_metrics.reading import cues, prose
from spatial_metrics.reading.context import FIRST_IMPRESSION
from spatial_metrics.reading.corrections import corrected
from spatial_metrics.reading.model import Decision, Mention, Rank
from spatial_metrics.reading.passages import LONGEST_STATEMENT, Passages, best_of

EXPLICIT = ("bare", "answer_tag", "json_field", "stated", "boxed", "endorsed", "opening")
"""The rules for an answer that the reply marks as its answer."""

_MOST_CUES = 100  # Only a degenerate reply has more, and none of them followed by an answer.
_SET_OFF = re.compile(r"[)\]\"'}]{0,2}[ \t\r]{0,3}(?:[\n.,:;!。—(-]|$|because|since)|[)\]]")
"""What sets an opening label off from its explanation.

Fires: choice("___ the door is at C.", each=["B, since", "(B) as"]) == "B"
Spares: choice("A and the wall hide it, so C.") == "C"
"""

_ALTERNATIVE = re.compile(r"[ )}]{0,3}(?:</\w+>)?[ ,/]{0,3}(?:(?:or|and) (?:the )?)?\\?")
r"""What lies between two marked answers that are offered side by side.

Fires: choice("___", each=[r"\boxed{A} or \boxed{B}", "<answer>A</answer><answer>B</answer>"]) is None
Spares: choice(r"\boxed{A} was a slip. \boxed{B}") == "B"
"""

_OR_ANOTHER = re.compile(r"\.?(?<=\.) ([^.\n]{1,80}?),? (?:or|and) [a-h]\. ")
"""An option's text after its label, and then a second label.

Fires: choice("<answer>A. left or B. right</answer>") is None
Spares: choice("A. It cannot be C or D. They are hidden.") == "A"
"""

Mark = tuple[int, str, Mention]
"""Where a cue starts, its rule, and the answer that it marks."""


def decide(passages: Passages) -> Decision:
    end = len(passages.lower)
    if passages.whole(0, end) is not None:
        return "bare", passages.best(0, end)
    # Some models go on to invent further questions, and answer those too.
    invented = cues.NEXT_QUESTION.search(passages.lower, 1)
    rule, mention = _by_precedence(passages, 0, invented.end() if invented else end)
    if invented and not mention:
        return _by_precedence(passages, 0, end)
    return rule, mention


def _by_precedence(passages: Passages, start: int, end: int) -> Decision:
    tagged = _last_mark(passages, _tags(passages, start, end))
    return tagged or _in_field(passages, start, end) or _in_text(passages, start, end)


def _in_text(passages: Passages, start: int, end: int) -> Decision:
    """Read text outside tags. An explicit answer stands unless it is explicitly withdrawn."""
    rule, explicit = _stated(passages, start, end) or opening(passages, start, end) or ("", None)
    if not explicit:
        return corrected(passages, start, end, is_explicit=False) or prose.read(passages, start, end)
    if _heads_a_list(passages, explicit, end) or _offers_another(passages, explicit, end):
        return rule, Mention(None, start, end)
    return corrected(passages, explicit.end, end, is_explicit=True) or (rule, explicit)


def _heads_a_list(passages: Passages, mention: Mention, end: int) -> bool:
    r"""Tell whether the next line is another answer and nothing else.

    Fires: choice("___", each=["A\nB\nC\nD", "- A\n- B"]) is None
    Spares: choice("B\nright") == "B"
    """
    lines = passages.lines(mention.end - 1, end)[:2]
    if len(lines) < 2:
        return False
    (_, end_of_its_line), next_line = lines
    return end_of_its_line - mention.end < 4 and passages.whole(*next_line) not in (None, mention.value)


def _offers_another(passages: Passages, mention: Mention, end: int) -> bool:
    hedge = _OR_ANOTHER.match(passages.lower, mention.end, end)
    return bool(hedge and passages.whole(*hedge.span(1)) == mention.value)


def _last_mark(passages: Passages, marks: Iterator[Mark]) -> Decision | None:
    """Read the last of the marks, which come from the end. Two that are offered side by side are no answer."""
    if not (last := next(marks, None)):
        return None
    position, rule, mention = last
    rival = next((earlier for _, _, earlier in islice(marks, 9) if earlier.end <= position), mention)
    is_hedge = rival.value != mention.value and _ALTERNATIVE.fullmatch(passages.lower, rival.end, position)
    return rule, Mention(None, rival.start, mention.end) if is_hedge else mention


def _tags(passages: Passages, start: int, end: int) -> Iterator[Mark]:
    """Yield each `<answer>` tag, or the like, that holds an answer."""
    lower = passages.lower
    for tag in reversed([*cues.TAG.finditer(lower, start, end)][-_MOST_CUES:]):
        close = lower.find("</" if tag[1] else "<|end_of", tag.end(), end)
        if mention := _within(passages, tag.end(), end if close < 0 else close):
            yield tag.start(), "answer_tag", mention
        end = tag.start()


def _in_field(passages: Passages, start: int, end: int) -> Decision | None:
    """Read the last JSON field named "answer", or the like."""
    lower, numeric = passages.lower, passages.finder.numeric
    fields = [*cues.FIELD.finditer(lower, start, end)]
    if numeric and not fields:
        fields = [*cues.NUMERIC_FIELD.finditer(lower, start, end)]
    if not fields:
        return None
    field = fields[-1]
    closers = {"": ",}\n", "[": "]"}.get(field[1][:1], field[1][:1])
    close = min((at for mark in closers if (at := lower.find(mark, field.end(), end)) >= 0), default=end)
    if numeric:  # The unit may be in another field, where only the finder looks.
        return "json_field", best_of(passages.finder.mentions(passages.text, field.end(), close))
    return "json_field", _within(passages, field.end(), close)


def _within(passages: Passages, start: int, end: int) -> Mention | None:
    return passages.best(start, end) if passages.whole(start, end) else _in_text(passages, start, end)[1]


def _stated(passages: Passages, start: int, end: int) -> Decision | None:
    """Read the last box, "the answer is B" or "B is correct". A supposed answer counts only if there is no other."""
    marks = [*_statements(passages, start, end)]
    firm = [mark for mark in marks if not _is_tentative(passages, *mark)]
    if firm or not marks or opening(passages, start, end):
        return _last_mark(passages, iter(firm))
    _, rule, _ = marks[0]
    return rule, best_of([mention for _, _, mention in marks])


def _statements(passages: Passages, start: int, end: int) -> Iterator[Mark]:
    patterns = {"stated": cues.STATED, "boxed": cues.BOX}
    if not passages.finder.numeric:
        patterns["endorsed"] = cues.ENDORSED
    found = [(*cue.span(), rule) for rule in patterns for cue in patterns[rule].finditer(passages.lower, start, end)]
    for opens, closes, rule in sorted(found, reverse=True)[:_MOST_CUES]:
        before = passages.lower[max(0, opens - 30) : opens]
        if FIRST_IMPRESSION.search(before.rpartition(".")[2].rpartition(",")[2]):
            continue
        if rule == "endorsed":
            mention = _endorsed(passages, start, opens)
        else:
            mention = (_in_box if rule == "boxed" else _after_cue)(passages, closes, end)
        if mention:
            yield opens, rule, mention


def _is_tentative(passages: Passages, position: int, rule: str, mention: Mention) -> bool:
    """Tell whether a statement only supposes, or is a box that holds working and no option."""
    if rule == "boxed":
        return mention.value is None and not passages.finder.numeric
    return passages.is_supposed(position) or passages.lower.endswith("would be ", position, mention.start)


def _in_box(passages: Passages, start: int, end: int) -> Mention | None:
    depth, end = 1, min(end, start + LONGEST_STATEMENT)
    for at in range(start, end):
        if (depth := depth + {"{": 1, "}": -1}.get(passages.lower[at], 0)) == 0:
            end = min(end, at + 21) if passages.finder.numeric else at  # A unit may follow.
            break
    return passages.leading(start, end) or passages.best(start, end)


def _after_cue(passages: Passages, position: int, end: int) -> Mention | None:
    span = passages.statement_after(position, end)
    if mention := passages.leading(*span):
        return mention
    return Mention(None, *span) if cues.REFUSAL.search(passages.lower, *span) else passages.best(*span)


def _endorsed(passages: Passages, start: int, position: int) -> Mention | None:
    opens, closes = passages.text.sentence_at(position)
    if closes - opens > LONGEST_STATEMENT:
        return None
    before = [m for m in passages.mentions(max(start, opens), closes) if 0 <= position - m.end <= 3]
    return before[-1] if before and before[-1].rank >= Rank.PLAIN else None


def opening(passages: Passages, start: int, end: int) -> Decision | None:
    """Read an answer that stands by itself at the start of the reply.

    Fires: choice("B. The door is at C, so the lamp is left.") == "B"
    Spares: choice("A door is left, so C.") == "C"
    """
    lower, (start, stop) = passages.lower, passages.statement_after(start, end)
    if not (mention := passages.leading(start, stop)):
        return None
    is_alone = passages.only(start, stop)
    if is_alone and not passages.text.sentences(stop, end):
        return "bare", mention
    if any(line.start() <= mention.start < line.end() for line in prose.option_lines(passages, start, end)[:1]):
        return None
    if passages.finder.numeric:
        if not (mention.explicit and is_alone):
            return None
        # A stray number gives way to a sentence that answers the question with a measure.
        sentence = passages.text.sentences(stop, end)[0]
        answer = passages.best(*sentence) if isinstance(passages.whole(mention.start, mention.end), float) else None
        return (
            ("main_claim", answer) if answer and answer.value and passages.answers(sentence) else ("opening", mention)
        )
    is_followed = _SET_OFF.match(lower, mention.end, end) if mention.explicit else lower.startswith(";", mention.end)
    stands_out = mention.explicit and passages.text.is_emphasised(mention.start)
    return ("opening", mention) if is_alone or stands_out or is_followed else None
