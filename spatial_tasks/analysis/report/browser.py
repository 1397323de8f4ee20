"""The data behind the item browser. `browser.js` names the same fields."""

from collections.abc import Callable
from typing import Any

from spatial_tasks.analysis.judge import error_types
from spatial_tasks.analysis.report.sections import Section, outcome
from spatial_tasks.analysis.report.thumbnails import thumbnails
from spatial_tasks.analysis.tables import printable
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.record import Record
from spatial_tasks.scoring.judged import judgement_of
from spatial_tasks.tasks import interleave


def browser_data(section: Section, image_bytes: float) -> dict[str, Any]:
    by_id = {r.id: r for run in reversed(section.runs) for r in sorted(run.records, key=lambda r: -r.rotation)}
    breakdowns = list(get_benchmark(section.reference.first.benchmark).breakdowns_of(by_id.values()))
    # In the task's own order, so that the questions that get images are a fair sample.
    questions = [by_id[item.id] for item in interleave(list(by_id.values()), breakdowns)]
    pictures = thumbnails(questions, image_bytes)
    texts: dict[str, int] = {}  # Runs share prompts, and many replies are alike.

    def text(value: str) -> int:
        return texts.setdefault(printable(value), len(texts))

    answers: dict[str, list[list[Any]]] = {question.id: [] for question in questions}
    for number, run in enumerate(section.runs):
        for record in sorted(run.records, key=lambda record: record.rotation):
            asked = [record.rotation if record.rotations > 1 else None, text(record.prompt or _as_asked(record))]
            read = [text(record.target), text(record.response), *record.reading.span, text(_reading(record))]
            marks = [text(outcome(record)), record.score, record.official_score, text(_error_type(record))]
            answers[record.id].append([number, *asked, *read, *marks, _trace(record, text)])
    rows = [
        [
            q.id,
            [text(f"{name}: {value}") for name, value in q.categories.items()],
            *pictures.shown.get(q.id, ([], 0)),
            answers[q.id],
        ]
        for q in questions
    ]
    return {
        "runs": [run.name for run in section.runs],
        "categories": [f"{name}: {value}" for name, values in section.breakdowns.items() for value in values],
        "questions": rows,
        "texts": list(texts),
        "images": list(pictures.images),
        "note": pictures.note,
    }


def _as_asked(record: Record) -> str:
    """Return the question with its options, for a file that does not have its prompts."""
    options = record.options or {}
    listed = [f"{label}. {text}" if record.is_lettered else text for label, text in options.items()]
    return "\n".join([record.question, *listed * (not all(text in record.question for text in options.values()))])


def _reading(record: Record) -> str:
    value, rule = record.reading.value, record.reading.rule.replace("_", " ")
    shown = f"{value:g} {record.unit or ''}".strip() if isinstance(value, int | float) else value
    found = f"no answer ({rule})" if value is None else f"read as {shown} ({rule})"
    if judgement := judgement_of(record, "reading"):
        found += f"; {judgement.judge} reads {'no answer' if judgement.value is None else judgement.value}"
    return found


def _trace(record: Record, text: Callable[[str], int]) -> list[Any] | None:
    if not (trace := record.trace):
        return None
    steps = [[s.kind, text(s.text), text(s.result), s.failed, s.cached, round(s.seconds, 2)] for s in trace.steps]
    return [trace.fallback, steps]


def _error_type(record: Record) -> str:
    return str(judgement.value) if (judgement := judgement_of(record, error_types.USE)) else ""
