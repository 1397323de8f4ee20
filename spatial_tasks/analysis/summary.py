"""A run's scores, with their uncertainty and the baselines that they should be read against."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from spatial_metrics.baselines import best_constant, chance
from spatial_metrics.classification import macro_scores
from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.record import Record


def summarise(records: Sequence[Record]) -> dict[str, Any]:
    """The object that `spatial-tasks score --json` prints. Scores are means over the questions answered."""
    first = records[0]
    benchmark = get_benchmark(first.benchmark)
    missing = first.task_size - len(records)
    failed = sum(record.failed for record in records) / len(records)
    constant = best_constant(records)
    summary = {
        "task": first.task,
        "task_version": first.task_version,
        "data_revision": first.data_revision,
        "missing": missing,
        "complete": not missing and not failed,
        **_scores(records),
        "unread": sum(record.unread for record in records) / len(records),
        "failed": failed,
        "baselines": {"chance": chance(records), "best_constant": constant.score},
        "best_constant_answers": constant.answers,
        "breakdowns": {name: _breakdown(records, name, order) for name, order in benchmark.breakdowns.items()},
    }
    if benchmark.labels:
        macro = macro_scores(((record.gold, record.reading.value) for record in records), benchmark.labels)
        summary |= {f"macro_{name}": value for name, value in macro._asdict().items()}
    return summary | {"notes": _notes(summary, benchmark.note)}


def _scores(records: Sequence[Record]) -> dict[str, Any]:
    clusters = [record.cluster for record in records]
    rows = [record.scores for record in records]
    result: dict[str, Any] = {"n": len(records)}
    for name in rows[0]:
        estimate = estimate_mean([row[name] for row in rows], clusters)
        prefix = "" if name == "score" else f"{name}_"
        result |= {name: estimate.mean, f"{prefix}stderr": estimate.stderr, f"{prefix}ci95": estimate.ci95}
    return result


def _breakdown(records: Sequence[Record], name: str, order: Sequence[str]) -> dict[str, dict[str, Any]]:
    groups: dict[str, list[Record]] = defaultdict(list, {category: [] for category in order})
    for record in records:
        if name in record.categories:
            groups[record.categories[name]].append(record)
    return {category: _scores(group) for category, group in groups.items() if group}


def _notes(summary: dict[str, Any], benchmark_note: str) -> list[str]:
    n, missing = summary["n"], summary["missing"]
    notes = []
    if missing:
        notes.append(f"Partial run: {missing:,} of {n + missing:,} questions have no reply and are left out.")
    if summary["failed"]:
        notes.append(f"Incomplete run: {round(summary['failed'] * n):,} of {n:,} requests failed and score 0.")
    if summary["data_revision"].startswith("unverified"):
        notes.append("The questions come from a file that differs from the pinned one.")
    if not summary["ci95"] or summary["ci95"][0] <= summary["baselines"]["best_constant"]:
        notes.append("The score is not clearly above that of the best constant answer.")
    return [*notes, benchmark_note] if benchmark_note else notes
