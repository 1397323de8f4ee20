"""The last rules of stage 4, for a reply that does not mark its answer."""

import re
from bisect import bisect_right
from itertools import pairwise
from typing import NamedTuple

from spatial_metrics.reading import cues
from spatial_metrics.reading.model import Decision, Mention, Rank
from spatial_metrics.reading.passages import Passages, best_of
from spatial_metrics.reading.text import Span
from spatial_metrics.reading.totals import is_broken_down
from spatial_metrics.reading.words import key_of, topic_of


def read(passages: Passages, start: int, end: int) -> Decision:
    lines = option_lines(passages, start, end)
    if mention := _approved(passages, lines):
        return "endorsed", mention
    if (mention := _closing(passages, start, end)) and not _continues_the_list(lines, mention):
        return "closing", mention
    if refusals := [*cues.REFUSAL.finditer(passages.lower, start, end)]:
        return _despite_refusal(passages, refusals, start, end)
    # What is said about each option in turn is no answer yet.
    limits = [position for line in lines for position in line.span()]
    sentences = [span for span in passages.text.sentences(start, end) if bisect_right(limits, span[0]) % 2 == 0]
    if mention := concluded(passages, sentences):
        first = _answer_before_its_effect(passages, sentences[0], mention)
        return ("main_claim", first) if first else ("concluded", mention)
    return _claim(passages, sentences)


def _answer_before_its_effect(passages: Passages, sentence: Span, conclusion: Mention) -> Mention | None:
    """Return the answer that a reply opens with, if its conclusion is about a thing that the question does not name."""
    if passages.finder.numeric or conclusion.explicit:
        return None
    effect = cues.EFFECT.search(passages.lower, max(0, conclusion.start - 80), conclusion.start)
    if not effect or set(key_of(effect[1])) <= set(key_of(passages.finder.question)):
        return None
    first = next(iter(passages.mentions(*sentence)), None)
    is_answer = first and first.rank >= Rank.PLAIN and first.end <= effect.start()
    return first if first and is_answer and passages.answers((sentence[0], first.end)) else None


def option_lines(passages: Passages, start: int, end: int) -> list[re.Match[str]]:
    """Return the lines on which the reply takes the options one by one, if it does."""
    lines = list(cues.OPTION_LINE.finditer(passages.text.cased, passages.lower.rfind("\n", 0, start) + 1, end))
    in_turn = [ord(second[1]) == ord(first[1]) + 1 for first, second in pairwise(lines)]
    return [line for index, line in enumerate(lines) if any(in_turn[max(0, index - 1) : index + 1])]


def _approved(passages: Passages, lines: list[re.Match[str]]) -> Mention | None:
    lower = passages.lower
    approved = [
        line
        for line in lines
        if cues.APPROVAL.search(lower, *line.span()) and not cues.DISAPPROVAL.search(lower, *line.span())
    ]
    return passages.best(approved[0].start(), approved[0].end(1) + 1) if len(approved) == 1 else None


def _closing(passages: Passages, start: int, end: int) -> Mention | None:
    r"""Return an answer that is alone on the last line and ends no list, or the one label that has a line to itself.

    Fires: choice("So the mug is left. The best fit:\n(B) right\nThat is my view.") == "B"
    Spares: choice("The mug is left.\nB\nC") is None
    """
    lines = passages.lines(start, end)
    if len(lines) < 2:
        return None
    last = passages.only(*lines[-1]) or passages.only(*passages.text.sentences(*lines[-1])[-1])
    previous = passages.only(*lines[-2])
    if last and last.rank >= Rank.PLAIN and not previous:
        return last
    labels = [line for line in lines if not passages.finder.numeric and passages.whole(*line) is not None]
    if len(labels) != 1:
        return None
    opens, closes = labels[0]
    only = passages.only(opens, closes)
    return only if passages.lower[start:opens].rstrip().endswith(":") else None


def _continues_the_list(lines: list[re.Match[str]], mention: Mention) -> bool:
    r"""Tell whether a mention opens the next of the lines that take the options in turn.

    Fires: choice("A. That is too far.\nB. That is too near.\nC.") is None
    Spares: choice("A. That is too far.\nB. That is too near.\n\nC.") == "C"
    """
    is_next = any(line.start() == above.end() + 1 and line.start(1) == mention.start for above, line in pairwise(lines))
    return is_next and (len(lines) > 2 or mention.end - mention.start <= len("C."))


def _despite_refusal(passages: Passages, refusals: list[re.Match[str]], start: int, end: int) -> Decision:
    """Read a reply that declines to answer.

    An answer stands if it is an option that declines, is offered as a guess, or comes before a caveat.
    """
    text, lower, first, last = passages.text, passages.lower, refusals[0], refusals[-1]
    opens, closes = text.sentence_at(first.start())
    for mention in passages.mentions(max(start, opens), min(end, closes)):
        if mention.start <= first.start() + 4 and first.end() <= mention.end + 4 and mention.end - mention.start > 3:
            return "only_mention", mention
    guess = cues.GUESS.search(lower, last.end(), end)
    places = [(max(last.end(), text.sentence_at(guess.start())[0]), end)] if guess else []
    before = text.sentences(start, max(opens, lower.rfind(",", opens, first.start())))
    if before and (cues.CAVEAT.search(lower, opens, closes) or _gives_the_answer(passages, before[0])):
        _, end_of_answer = before[-1]
        places.append((start, end_of_answer))
    for place in places:
        sentences = text.sentences(*place)
        answer = concluded(passages, sentences) or _claim(passages, sentences)[1]
        if answer and (answer.rank >= Rank.PLAIN or (place[0] == start and answer.value in ("yes", "no"))):
            return "best_guess", answer
    return "refusal", None


def _gives_the_answer(passages: Passages, sentence: Span) -> bool:
    """Tell whether a sentence answers the question, and does not count something else."""
    if (mention := passages.best(*sentence)) and isinstance(mention.value, int):
        return passages.fit((mention.end, mention.end + 20)) > 0
    return passages.answers(sentence)


def concluded(passages: Passages, sentences: list[Span]) -> Mention | None:
    """Return the answer of the last conclusion ("so", "therefore", "in total") that has one."""
    lower, topic = passages.lower, topic_of(passages.finder.question)
    for index in reversed(range(len(sentences))):
        (start, end), later = sentences[index], sentences[index + 1 : index + 4]
        for cue in [*cues.CONCLUSION.finditer(lower, start, end)][:-4:-1]:
            if cue[0] in topic or (cue.lastgroup and not passages.finder.numeric):
                continue
            if passages.is_supposed(cue.start()) and any(passages.best(*span) for span in later):
                continue
            # A total may come before its cue, and an answer on the line after it.
            after = start if cue["total"] else cue.end()
            mention = best_of([mention for mention in passages.mentions(start, end) if mention.start >= after])
            if later and not mention and lower[start:end].rstrip().endswith((":", " is", cue[0])):
                _, limit = later[-1]
                line = passages.statement_after(end, limit)
                mention = passages.best(*line) if passages.finder.numeric else passages.leading(*line)
            if mention and (mention.rank >= Rank.PLAIN or not later):
                return mention
    return None


class _Claim(NamedTuple):
    mention: Mention
    sentence: Span


def _claim(passages: Passages, sentences: list[Span]) -> Decision:
    """Read sentences with no cue at all: take the one answer put forward, or the one put forward most firmly."""
    numeric = passages.finder.numeric
    claims = [_Claim(mention, span) for span in sentences if (mention := passages.best(*span))]
    if not claims:
        return "no_answer", None
    last = claims[-1].mention
    if last.value is not None and last.rank >= Rank.PLAIN:
        claims = [claim for claim in claims if claim.mention.value is not None]  # It hedged, and then chose.
    if len({mention.value for mention, _ in claims}) == 1:
        return "only_mention", max((mention for mention, _ in claims), key=lambda mention: mention.rank)
    if numeric:
        mentions = [mention for _, span in claims for mention in passages.mentions(*span)]
        if mentions[0] is claims[0].mention and is_broken_down(passages.lower, mentions, passages.finder.question):
            return "main_claim", mentions[0]

    firmness = [
        (m.rank >= Rank.PLAIN and not _explains(passages, span), m.rank, m.explicit and not numeric)
        for m, span in claims
    ]
    firmest = max(firmness)
    claims = [claim for claim, value in zip(claims, firmness, strict=True) if value == firmest]
    fits = [passages.fit(span) for _, span in claims]
    claims = [claim for claim, fit in zip(claims, fits, strict=True) if fit >= 0.7 * max(fits)]
    first, last = claims[0].mention, claims[-1].mention
    values = {mention.value for mention, _ in claims}
    opens_reply = claims[0].sentence == sentences[0]
    counted = [passages.lower.endswith("there are ", 0, mention.start) for mention, _ in claims]
    if opens_reply and counted[0] and not counted[-1]:
        return "main_claim", first
    if numeric and (max(fits) or firmest[1] == Rank.STRESSED):
        return "main_claim", last  # Working leads up to its result.
    if len(values) == 1 or (len(values) == 2 and opens_reply and not (numeric or first.explicit)):
        return "main_claim", first
    return "main_claim", Mention(None, first.start, last.end)


def _explains(passages: Passages, sentence: Span) -> bool:
    return bool(cues.EXPLANATION.match(passages.lower, *sentence))
