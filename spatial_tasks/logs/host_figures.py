"""What a host itself made of another benchmark: its mark for each reply, and its overall figure."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isclose
from pathlib import Path
from statistics import fmean
from typing import Any

from spatial_tasks.benchmarks.description import Description
from spatial_tasks.benchmarks.description.host_rows import HOST_METRIC, HOST_SCORE, fraction, is_name_of_a_mark, mark_in
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files.rows import file_rows
from spatial_tasks.logs.provenance import lmms_results
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.replies import Reply
from spatial_tasks.record import Record

_OVERALL = re.compile(r"overall|average|total")
_RESULTS = re.compile(r"(?:_[^_]+|_exact_matching)?_(?:result|score|auxmatch)\.(?:xlsx|tsv|csv|json)")
_ROUNDING = 5e-4


def marks_of(replies: Sequence[Reply], file: Path, description: Description) -> tuple[str, list[float]]:
    """Return the name of the host's metric and its mark for each reply, or no marks unless every reply has one."""
    metric, place = description.host_metric.lower(), description.fields and description.fields.mark
    described = [mark_in(metric, reply.clues.row.get(metric), place) for reply in replies]
    if None not in described:
        return metric, [mark for mark in described if mark is not None]
    if found := _marks_in(replies, _declared(lmms_results(file), replies[0].task or "")):
        return found
    for other in sorted(file.parent.iterdir()):  # VLMEvalKit writes its marks to a copy of the predictions.
        if other.name.startswith(file.stem) and _RESULTS.fullmatch(other.name.removeprefix(file.stem)):
            with suppress(SpatialTasksError, KeyError):
                marked = {(reply.id, reply.text): reply for reply in read_replies(other)}
                if found := _marks_in([marked[reply.id, reply.text] for reply in replies], []):
                    return found
    return "", []


def group_of(file: Path, task: str) -> str | None:
    """Return the group that lmms-eval ran a task in, if the task is named after it, as a benchmark's subtasks are."""
    groups = _groups(lmms_results(file))
    return min((name for name in groups if task in groups[name] and task.startswith(f"{name}_")), key=len, default=None)


def reported_size(file: Path, task: str) -> int:
    """Return how many questions a task or a group has, or 0 if the host does not say."""
    results = lmms_results(file)
    subtasks = [name for name in _groups(results).get(task, ()) if name.startswith(f"{task}_")]
    sizes = (_inside(results, "n-samples", name, "original") for name in subtasks or [task])
    return sum(size for size in sizes if isinstance(size, int))


def host_notes(records: Sequence[Record], files: Sequence[Path]) -> list[str]:
    """Say what overall figure the host reported, and how that is weighted if the log shows it."""
    if len(set(map(command_of, files))) > 1:  # Each figure is then of a part of the run.
        return []
    metric, by_category = _reported(records, files[0])
    if (overall := by_category.get("overall")) is None:
        return []
    name = f" as `{metric}`" if metric else ""
    said = f"The host reported {100 * overall:.2f}{name} for this run"
    if records[0].official_score is not None:
        return [f"{said}."]
    marks = [record.other_scores[HOST_SCORE] for record in records if HOST_SCORE in record.other_scores]
    if marks and isclose(fmean(marks), overall, abs_tol=_ROUNDING):
        return [f"{said}, which is the mean of its marks."]
    for breakdown in records[0].categories:
        groups: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            groups[record.categories.get(breakdown, "").lower()].append(record)
        if marks:
            by_category = {name: fmean(r.other_scores[HOST_SCORE] for r in group) for name, group in groups.items()}
        if len(groups) < 2 or not groups.keys() <= by_category.keys():
            continue
        over_questions = fmean(by_category[name] for name, group in groups.items() for _ in group)
        if isclose(over_questions, overall, abs_tol=_ROUNDING):
            return [f"{said}, as a mean over questions."]
        over_categories = fmean(by_category[name] for name in groups)
        if isclose(over_categories, overall, abs_tol=_ROUNDING):
            alike = fmean(fmean(record.score for record in group) for group in groups.values())
            said = f"{said}, giving each {breakdown} the same weight."
            return [said if records[0].weighting else f"{said} Weighted alike, score is {100 * alike:.2f}."]
    if marks:
        return [f"{said}. That is not the mean of its marks, so the benchmark weights them otherwise."]
    return [f"{said}."]


def command_of(file: Path) -> Path:
    """Return what the files that one command of a host wrote have in common."""
    return file.with_name(file.name.partition("samples_")[0] or "samples")


def _marks_in(replies: Sequence[Reply], declared: Sequence[str]) -> tuple[str, list[float]] | None:
    """Choose the metric that is likeliest to be the benchmark's main one, among those that mark every reply."""
    is_table = replies[0].clues.position is None  # Its other columns are the data set's own.
    fields = dict.fromkeys([*declared, *(name for reply in replies for name in reply.clues.row)])
    names = [name for name in fields if name in ("hit", "score") or not (is_table or name == "doc")]
    marks = {name: [mark_in(name, reply.clues.row.get(name)) for reply in replies] for name in names}
    for name in sorted(names, key=lambda name: not (_OVERALL.search(name) or is_name_of_a_mark(name))):
        found = [mark for mark in marks[name] if mark is not None]
        if len(found) == len(replies):
            return name, found
    # Some tasks put each reply's one mark under the name of its part.
    by_reply = [[mark for mark in own if mark is not None] for own in zip(*marks.values(), strict=True)]
    if by_reply and all(len(own) == 1 for own in by_reply):
        return some(name for name in names if set(marks[name]) != {None}), [own[0] for own in by_reply]
    return None


def _reported(records: Sequence[Record], file: Path) -> tuple[str, dict[str, float]]:
    """Return the name of the host's metric, and its figures as fractions: "overall", and those of any categories."""
    results, first, metric = lmms_results(file), records[0], ""
    figures: Mapping[str, object] = {}
    if isinstance(own := _inside(results, "results", first.task), dict):
        metric = first.raw.get(HOST_METRIC) or next(iter(_declared(results, first.task)), "")
        figures = {"overall": next((own[name] for name in own if name.lower().partition(",")[0] == metric), None)}
    else:
        with suppress(SpatialTasksError, ValueError):  # With a row for each split, there is no one figure.
            [(_, figures)] = file_rows(file.with_name(f"{file.stem}_acc.csv"), ("overall",))
    numbers = {name: number for name, value in figures.items() if (number := fraction(value, 100)) is not None}
    # Hosts give percent or fractions. Where it could be either, it is the one nearer to the replies' own scores.
    near = fmean(record.other_scores.get(HOST_SCORE, record.score) for record in records)
    overall = numbers.get("overall", 0)
    is_percent = max(numbers.values(), default=0) > 1 or abs(overall / 100 - near) < min(0.01, abs(overall - near))
    return metric, {name: number / (100 if is_percent else 1) for name, number in numbers.items()}


def _declared(results: Mapping[str, Any], task: str) -> list[str]:
    """Return the metrics of one of lmms-eval's tasks, in the order of its task file."""
    listed = _inside(results, "configs", task, "metric_list")
    return [str(_inside(entry, "metric")).lower() for entry in listed] if isinstance(listed, list) else []


def _groups(results: Mapping[str, Any]) -> dict[str, list[str]]:
    groups = results.get("group_subtasks")
    return {name: own for name, own in groups.items() if isinstance(own, list)} if isinstance(groups, dict) else {}


def _inside(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
