"""Score one of our tasks for VLMEvalKit."""

from collections.abc import Sequence
from pathlib import Path

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.vlmeval.saving import save_run
from spatial_tasks.logs.matching import Matcher
from spatial_tasks.logs.merging import merge
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.logs.rescoring import matched, scored
from spatial_tasks.present.shortfalls import warn_of_shortfalls, why_void
from spatial_tasks.present.wording import in_words
from spatial_tasks.record import Record
from spatial_tasks.study.notes import AgentSpent, WrapperVerdict
from spatial_tasks.study.summary import Summary, summarise
from spatial_tasks.tasks import Task


def records_of_predictions(path: Path, task: Task) -> list[Record]:
    """Score the predictions of an earlier command, and keep the Records beside them."""
    replies = read_replies(path)
    if any(reply.details.truncated for reply in replies):
        replies = [reply.with_details(truncated=bool(reply.details.truncated)) for reply in replies]
    records = scored(merge(matched(replies, Matcher(task.spec.name, task))))
    save_run(records, path)
    return records


def evaluate_records(records: Sequence[Record]) -> dict[str, float]:
    name = records[0].task
    summary = summarise(records)
    if reason := why_void(records):
        raise SpatialTasksError(reason)
    warn_of_shortfalls(name, records)
    if summary.verdict:
        warn(f"{name}: {in_words(WrapperVerdict(summary.verdict))}")
    if summary.agent and summary.agent.fallback:
        warn(in_words(AgentSpent(summary.agent)))
    return _metrics(summary, records[0])


def _metrics(summary: Summary, record: Record) -> dict[str, float]:
    """Return the metrics under the names that they have in lmms-eval."""
    benchmark = get_benchmark(record.benchmark)
    metrics = summary.means | {"unread": summary.unread, "failed": summary.failed}
    if summary.truncated is not None:
        metrics["truncated"] = summary.truncated
    for breakdown, categories in summary.breakdowns.items():
        metrics |= {f"score_{benchmark.part_name(breakdown, name)}": row.score.mean for name, row in categories.items()}
    return metrics | {"n": summary.n, "missing": summary.missing}
