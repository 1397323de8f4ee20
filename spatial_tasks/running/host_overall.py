"""Check that the host's marks, as we sum them up, give the overall that its own function gives."""

from collections import defaultdict
from collections.abc import Sequence
from math import isclose

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.benchmarks.description.host_rows import HOST_METRIC, IS_OFFICIAL
from spatial_tasks.benchmarks.hosted.questions import HOST_TASK
from spatial_tasks.errors import warn
from spatial_tasks.record import Record
from spatial_tasks.scoring import rescored
from spatial_tasks.scoring.aggregation import estimates

_ROUNDING = 1e-5


def held_against_the_host(records: list[Record], *, warns: bool) -> list[Record]:
    """Return a run's Records. If the two figures differ, they keep the marks as `host_score`, and lose the official."""
    by_task: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if IS_OFFICIAL in record.raw and not (record.failed or record.repeat) and record.response:
            by_task[record.raw[HOST_TASK]].append(record.model_copy(update={"condition": None, "repeats": 1}))
    for name, marked in by_task.items():
        if problem := _disagreement(name, marked):
            if warns:
                warn(problem)
            return list(map(_unofficial, records))
    return records


def _disagreement(name: str, records: Sequence[Record]) -> str | None:
    first = records[0]
    theirs, ours = get_benchmark(first.benchmark).host_overall(records), estimates(records)["official_score"].mean
    if theirs is None or any(isclose(theirs / scale, ours, abs_tol=_ROUNDING) for scale in (1, 100)):
        return None
    return (
        f"lmms-eval's {first.raw[HOST_METRIC]} for these replies to {name} is {theirs:.6g}, and its marks come to "
        f"{ours:.6g}. So {first.task} has no official_score, and its score may be weighted otherwise than the "
        "benchmark's. Give `weighting` or `host_metric` in a description of the task: see docs/host-tasks.md."
    )


def _unofficial(record: Record) -> Record:
    raw = {key: value for key, value in record.raw.items() if key != IS_OFFICIAL}
    return rescored(record.model_copy(update={"raw": raw, "reader_version": None}))
