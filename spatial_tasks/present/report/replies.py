"""One reply as the list of questions holds it. `browser.js` reads the same fields in the same order."""

from typing import NamedTuple

from spatial_tasks.conditions import get_condition
from spatial_tasks.present.tables import printable
from spatial_tasks.record import Record, Trace
from spatial_tasks.scoring.judged import judgement_of
from spatial_tasks.study import error_types

_BYTES_OF_THE_MARKS = 60
"""Of the two notes that say how many characters are left out."""
_FEWEST_CHARACTERS = 30
_FEWEST_BYTES_OF_A_STEP = 100


class Texts:
    """Holds each text once, since runs share prompts and many replies are alike."""

    def __init__(self) -> None:
        self.places: dict[str, int] = {}

    def place(self, text: str) -> int:
        return self.places.setdefault(printable(text), len(self.places))


class ListedStep(NamedTuple):
    kind: str
    text: int
    result: int
    failed: bool
    cached: bool
    seconds: float


class ListedTrace(NamedTuple):
    fallback: str | None
    steps: list[ListedStep]


class ListedReply(NamedTuple):
    """`start` and `end` are where the answer is in the reply. The other numbers are places in `Texts`."""

    form: int
    """Which of its question's requests it answers, if there are several."""
    prompt: int
    gold: int
    reply: int
    start: int
    end: int
    facts: int
    outcome: int
    error: int
    trace: ListedTrace | None


def listed_reply(record: Record, texts: Texts, longest: int | None) -> ListedReply:
    reply, (start, end) = clipped(record.response, longest, record.reading.span)
    form = get_condition(record.condition).request_name(record.rotation) if record.rotations > 1 else ""
    facts = [_reading(record), *(f"{name} {value:g}" for name, value in record.scores.items())]
    if record.truncated:
        facts.append("cut off")
    error = judgement_of(record, error_types.USE)
    return ListedReply(
        form=texts.place(form),
        prompt=texts.place(record.prompt or _as_asked(record)),
        gold=texts.place(record.target),
        reply=texts.place(reply),
        start=start,
        end=end,
        facts=texts.place(" · ".join(facts)),
        outcome=texts.place(outcome(record)),
        error=texts.place(str(error.value) if error else ""),
        trace=_listed_trace(record.trace, texts, longest) if record.trace else None,
    )


def outcome(record: Record) -> str:
    if record.failed:
        return "failed"
    if record.unread:
        return "unread"
    return outcome_of_score(record.score)


def outcome_of_score(score: float) -> str:
    if score == 1:
        return "right"
    return "partly right" if score else "wrong"


def clipped(reply: str, longest: int | None, span: tuple[int, int] = (0, 0)) -> tuple[str, tuple[int, int]]:
    """Shorten a reply to about `longest` bytes: its start, and the part around its answer or else its end."""
    size = len(reply.encode(errors="replace"))
    if longest is None or size <= longest:
        return reply, span
    kept = max(_FEWEST_CHARACTERS, longest * len(reply) // size - _BYTES_OF_THE_MARKS)
    head = kept // 3
    tail = kept - head
    answer_start, answer_end = span
    wanted_end = answer_end + kept // 6 if answer_start < answer_end else len(reply)
    start = max(head, min(len(reply), wanted_end) - tail)
    end = min(len(reply), start + tail)
    before, after = _left_out(start - head), _left_out(len(reply) - end)

    def moved(place: int) -> int:
        return place if place <= head else head + len(before) + max(0, place - start)

    return reply[:head] + before + reply[start:end] + after, (moved(answer_start), moved(answer_end))


def _left_out(count: int) -> str:
    return f" [{count:,} characters left out] " if count > 0 else ""


def _as_asked(record: Record) -> str:
    """Return the question with its options, for a file that does not have its prompts."""
    options = record.options or {}
    if all(label in record.question and text in record.question for label, text in options.items()):
        return record.question
    listed = [f"{label}. {text}" if record.is_lettered else text for label, text in options.items()]
    return "\n".join([record.question, *listed])


def _reading(record: Record) -> str:
    value, rule = record.reading.value, record.reading.rule.replace("_", " ")
    shown = f"{value:g} {record.unit or ''}".strip() if isinstance(value, int | float) else value
    found = f"no answer ({rule})" if value is None else f"read as {shown!s:.80} ({rule})"
    if judgement := judgement_of(record, "reading"):
        found += f"; {judgement.judge} reads {'no answer' if judgement.value is None else judgement.value}"
    return found


def _listed_trace(trace: Trace, texts: Texts, longest: int | None) -> ListedTrace:
    if longest and trace.steps:  # The steps' texts and results share the room of one reply.
        longest = max(_FEWEST_BYTES_OF_A_STEP, longest // (2 * len(trace.steps)))

    def place(text: str) -> int:
        shortened, _ = clipped(text, longest)
        return texts.place(shortened)

    steps = [
        ListedStep(step.kind, place(step.text), place(step.result), step.failed, step.cached, round(step.seconds, 2))
        for step in trace.steps
    ]
    return ListedTrace(trace.fallback, steps)
