"""Score a VLMEvalKit predictions file, and keep its Records beside it."""

import hashlib
from pathlib import Path
from typing import Any

from spatial_tasks.analysis.summary import summarise, warn_of_shortfalls, why_void
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.vlmeval.messages import Asking
from spatial_tasks.logs.provenance import run_info
from spatial_tasks.logs.replies import Originals, read_replies
from spatial_tasks.logs.rescoring import score_replies
from spatial_tasks.logs.saving import write_records
from spatial_tasks.logs.traces import cost_in_words
from spatial_tasks.record import Record
from spatial_tasks.tasks import Task


def evaluate_predictions(path: Path, task: Task, in_memory: Originals, asking: Asking) -> dict[str, float]:
    name, replies = task.spec.name, list(read_replies(path, in_memory))
    run = run_info(path, name) if asking.has_asked else None  # An earlier run's Records may have other settings.
    is_known = asking.tells_truncation or any(reply.truncated for reply in replies)
    for reply in replies:
        reply.run = run or reply.run
        reply.truncated = bool(reply.truncated) if is_known else reply.truncated
    records = score_replies(replies, name, task)
    write_records(records, _records_path(path, records))
    summary = summarise(records)
    if reason := why_void(records):
        raise SpatialTasksError(reason)
    warn_of_shortfalls(name, records)
    if verdict := summary.get("verdict"):
        warn(f"{name}: Verdict: {verdict['status']}. {verdict['reason']}")
    if summary["agent"] and summary["agent"]["fallback"]:
        warn(cost_in_words(summary["agent"]))
    return _metrics(summary, records[0])


def _records_path(predictions: Path, records: list[Record]) -> Path:
    """The host overwrites its own file when other questions are asked in the same folder. These files stay."""
    asked = sorted({record.id for record in records})
    part = "" if len(asked) == records[0].task_size else "_" + hashlib.sha256(str(asked).encode()).hexdigest()[:8]
    return predictions.with_name(f"{predictions.stem}_records{part}.jsonl")


def _metrics(summary: dict[str, Any], record: Record) -> dict[str, float]:
    """Under the names that they have in lmms-eval."""
    benchmark = get_benchmark(record.benchmark)
    metrics = {name: value for name, value in summary.items() if isinstance(value, float) and "stderr" not in name}
    for breakdown, categories in summary["breakdowns"].items():
        metrics |= {f"score_{benchmark.part_name(breakdown, name)}": row["score"] for name, row in categories.items()}
    return metrics | {"n": summary["n"], "missing": summary["missing"]}
