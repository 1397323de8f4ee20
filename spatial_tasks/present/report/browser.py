"""The data behind the list of questions, within a budget of bytes. `browser.js` names the same fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from spatial_tasks.conditions import get_condition
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.thumbnails import thumbnails
from spatial_tasks.present.tables import printable
from spatial_tasks.record import Record
from spatial_tasks.scoring.judged import judgement_of
from spatial_tasks.study import error_types
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.tasks import interleave

OUTCOMES = ("right", "partly right", "wrong", "unread", "failed", "cut off")
_FILTERS = (*OUTCOMES, "scorers differ", "the agent fell back")
_BYTES_BESIDE_A_REPLY = 70
_SHORTEST_CUT = 300
Text = Callable[[str], int]


@dataclass(frozen=True)
class Browser:
    data: dict[str, Any]
    counts: dict[ScoredRun, Counter[str]]
    """How many of each run's questions have each outcome, whether or not the page has room for them."""
    size: int
    """How many questions the runs have."""
    left_out: list[str]


def browser(section: Section, colours: dict[str, int], *, image_bytes: float, text_bytes: float) -> Browser:
    widest_first = sorted(section.runs, key=lambda run: -run.source.n)
    by_id = {id_: question for run in reversed(widest_first) for id_, question in run.questions.items()}
    breakdowns = section.boards[0].best.breakdowns
    longest, share = _room(section.runs, text_bytes)
    # In the task's own order, so that the questions that there is room for are a fair sample.
    order = interleave(list(by_id.values()), list(breakdowns))
    questions = [by_id[item.id] for item in order[: max(1, int(share * len(order)))]]
    images, texts = thumbnails(questions, image_bytes), dict[str, int]()

    def text(value: str) -> int:  # Runs share prompts, and many replies are alike.
        return texts.setdefault(printable(value), len(texts))

    attempts: dict[str, list[list[Any]]] = {question.id: [] for question in questions}
    counts, cut = {run: Counter[str]() for run in section.runs}, 0
    for number, run in enumerate(section.runs):
        asked: dict[str, list[Record]] = defaultdict(list)
        for record in sorted(run.records(), key=lambda record: (record.rotation, record.repeat)):
            asked[record.id].append(record)
        for id_, records in asked.items():
            counts[run].update(tags := _tags(records, score := run.values["score"][id_]))
            if id_ in attempts:
                cut += sum(len(_clipped(record.response, longest)[0]) != len(record.response) for record in records)
                mask = sum(1 << _FILTERS.index(tag) for tag in tags)
                attempts[id_].append([number, mask, _short(score), [_answer(r, text, longest) for r in records]])
    left_out = []
    if len(questions) < len(order):
        left_out.append(f"Only a representative {len(questions):,} of the {len(order):,} questions are listed.")
    if cut:
        left_out.append(f"{cut:,} long replies are shortened to their start and the part around the answer.")
    left_out += ["Scores and counts use every reply. For more, raise --text-mb or report fewer runs."] * bool(left_out)
    left_out += filter(None, [images.note])
    data = {
        "runs": [[printable(r.name), colours[r.source.label], r.source.condition.shows_images] for r in section.runs],
        "seeds": [
            [printable(e.name), list(map(section.runs.index, e.runs))] for e in section.entries if len(e.runs) > 1
        ],
        "outcomes": _FILTERS,
        "categories": list(
            dict.fromkeys(
                category_filter(n, c) for b in section.boards for n, s in b.breakdowns.items() for c in s.columns
            )
        ),
        "questions": [
            [
                printable(question.id),
                [text(category_filter(name, value)) for name, value in question.categories.items()],
                *images.shown.get(question.id, ([], 0)),
                attempts[question.id],
            ]
            for question in questions
        ],
        "texts": list(texts),
        "images": list(images.images),
        "note": " ".join(left_out),
    }
    return Browser(data, counts, len(order), left_out)


def category_filter(breakdown: str, category: str) -> str:
    return printable(f"{breakdown}: {category}")


def outcome(record: Record) -> str:
    if record.failed or record.unread:
        return "failed" if record.failed else "unread"
    return "right" if record.score == 1 else "partly right" if record.score else "wrong"


def _room(runs: Sequence[ScoredRun], budget: float) -> tuple[int | None, float]:
    """Return the bytes to which replies must be cut, if any, and the share of the questions that then fit."""
    replies = sum(len(run.wordings) for run in runs)
    prompts = {wording.prompt or wording.question for run in runs for wording in run.wordings}
    fixed = _BYTES_BESIDE_A_REPLY * replies + sum(len(prompt.encode(errors="replace")) for prompt in prompts)
    if fixed + sum(run.reply_bytes for run in runs) <= budget:
        return None, 1
    longest = max(_SHORTEST_CUT, int((budget - fixed) / replies))
    return longest, min(1, budget / (fixed + sum(min(run.reply_bytes, longest * len(run.wordings)) for run in runs)))


def _tags(records: Sequence[Record], score: float) -> set[str]:
    """Return the filters that list a question. It is right only if it scores, whatever some of its replies do."""
    tags = {found for record in records if (found := outcome(record)) in ("unread", "failed")}
    if score or not tags or any(outcome(record) == "wrong" for record in records):
        tags.add("right" if score == 1 else "partly right" if score else "wrong")
    tags |= {"cut off" for record in records if record.truncated}
    tags |= {"scorers differ" for record in records if len(set(record.scores.values())) > 1}
    return tags | {"the agent fell back" for record in records if record.trace and record.trace.fallback}


def _answer(record: Record, text: Text, longest: int | None) -> list[Any]:
    reply, span = _clipped(record.response, longest, record.reading.span)
    scores = " · ".join(f"{name} {value:g}" for name, value in record.scores.items())
    error = judgement_of(record, error_types.USE)
    return [
        text(get_condition(record.condition).request_name(record.rotation) * (record.rotations > 1)),
        *(text(record.prompt or _as_asked(record)), text(record.target), text(reply), *span),
        *(text(f"{_reading(record)} · {scores}{' · cut off' * bool(record.truncated)}"), text(outcome(record))),
        text(str(error.value) if error else ""),
        *([_trace(record, text, longest)] if record.trace else []),
    ]


def _clipped(reply: str, longest: int | None, span: tuple[int, int] = (0, 0)) -> tuple[str, tuple[int, int]]:
    """Shorten a reply to about `longest` bytes: its start, and the part around its answer or else its end."""
    if longest is None or (size := len(reply.encode(errors="replace"))) <= longest:
        return reply, span
    kept = max(30, longest * len(reply) // size - 60)
    head, has_answer = kept // 3, span[0] < span[1]
    end = min(len(reply), span[1] + kept // 6) if has_answer else len(reply)
    start = max(head, end - (kept - head))
    end = min(len(reply), start + kept - head)
    before, after = (f" [{count:,} characters left out] " * (count > 0) for count in (start - head, len(reply) - end))

    def moved(place: int) -> int:
        return place if place <= head else head + len(before) + max(0, place - start)

    return reply[:head] + before + reply[start:end] + after, (moved(span[0]), moved(span[1]))


def _as_asked(record: Record) -> str:
    """Return the question with its options, for a file that does not have its prompts."""
    options = record.options or {}
    listed = [f"{label}. {text}" if record.is_lettered else text for label, text in options.items()]
    has_them = all(label in record.question and text in record.question for label, text in options.items())
    return "\n".join([record.question, *listed * (not has_them)])


def _reading(record: Record) -> str:
    value, rule = record.reading.value, record.reading.rule.replace("_", " ")
    shown = f"{value:g} {record.unit or ''}".strip() if isinstance(value, int | float) else value
    found = f"no answer ({rule})" if value is None else f"read as {shown!s:.80} ({rule})"
    if judgement := judgement_of(record, "reading"):
        found += f"; {judgement.judge} reads {'no answer' if judgement.value is None else judgement.value}"
    return found


def _trace(record: Record, text: Text, longest: int | None) -> list[Any]:
    steps = record.trace.steps if record.trace else ()
    each = longest and max(100, longest // (2 * len(steps) or 1))
    shown = [
        [
            s.kind,
            *(text(_clipped(part, each)[0]) for part in (s.text, s.result)),
            s.failed,
            s.cached,
            round(s.seconds, 2),
        ]
        for s in steps
    ]
    return [record.trace and record.trace.fallback, shown]


def _short(score: float) -> float:
    return int(score) if score.is_integer() else score
