"""Score a VLMEvalKit predictions file, and keep its Records beside it."""

import hashlib
from pathlib import Path

from spatial_tasks.analysis.shortfalls import warn_of_shortfalls, why_void
from spatial_tasks.analysis.summary import Summary, summarise
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.vlmeval.messages import Asking
from spatial_tasks.logs.matching import Matcher
from spatial_tasks.logs.merging import merge
from spatial_tasks.logs.provenance import run_info
from spatial_tasks.logs.reading import Originals, read_replies
from spatial_tasks.logs.rescoring import matched, scored
from spatial_tasks.logs.saving import write_records
from spatial_tasks.record import Record
from spatial_tasks.tasks import Task


def evaluate_predictions(path: Path, task: Task, in_memory: Originals, asking: Asking) -> dict[str, float]:
    name, replies = task.spec.name, read_replies(path, in_memory)
    # An earlier run's Records may have other settings.
    if asking.has_asked and (run := run_info(path, name)):
        run = run.model_copy(update={"backbone": asking.backbone or run.backbone})
        replies = [reply.with_details(run=run) for reply in replies]
    if asking.tells_truncation or any(reply.details.truncated for reply in replies):
        replies = [reply.with_details(truncated=bool(reply.details.truncated)) for reply in replies]
    records = scored(merge(matched(replies, Matcher(name, task))))
    write_records(records, _records_path(path, records))
    summary = summarise(records)
    if reason := why_void(records):
        raise SpatialTasksError(reason)
    warn_of_shortfalls(name, records)
    if verdict := summary.verdict:
        warn(f"{name}: Verdict: {verdict.status}. {verdict.reason}")
    if summary.agent and summary.agent.fallback:
        warn(summary.agent.in_words())
    return _metrics(summary, records[0])


def _records_path(predictions: Path, records: list[Record]) -> Path:
    """Name the Records' file after the questions that were asked, so that it stays.

    The host overwrites its own file when other questions are asked in the same folder.
    """
    asked = sorted({record.id for record in records})
    part = "" if len(asked) == records[0].task_size else "_" + hashlib.sha256(str(asked).encode()).hexdigest()[:8]
    return predictions.with_name(f"{predictions.stem}_records{part}.jsonl")


def _metrics(summary: Summary, record: Record) -> dict[str, float]:
    """Return the metrics under the names that they have in lmms-eval."""
    benchmark = get_benchmark(record.benchmark)
    metrics = summary.means | {"unread": summary.unread, "failed": summary.failed}
    metrics |= {} if summary.truncated is None else {"truncated": summary.truncated}
    for breakdown, categories in summary.breakdowns.items():
        metrics |= {f"score_{benchmark.part_name(breakdown, name)}": row.score.mean for name, row in categories.items()}
    return metrics | {"n": summary.n, "missing": summary.missing}
