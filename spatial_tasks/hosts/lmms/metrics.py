"""The metrics of a row, and the functions with which the host sums them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from spatial_metrics.classification import MacroScores, macro_scores
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.conditions import get_condition
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record
from spatial_tasks.scoring import aggregation


@dataclass(frozen=True)
class _Macro:
    benchmark: str
    name: str

    def __call__(self, rows: Sequence[Sequence[Any]]) -> float:
        pairs = ((gold, predicted) for gold, predicted in _of_each_reply(rows))
        return float(getattr(macro_scores(pairs, get_benchmark(self.benchmark).labels), self.name))


@dataclass(frozen=True)
class _OverRotations:
    condition: str | None
    metric: str
    stderr: bool = False

    def __call__(self, rows: Sequence[Sequence[Any]]) -> float | str:
        parts = (aggregation.Contribution(*part) for part in _of_each_reply(rows))
        estimate = aggregation.aggregate(self.condition, self.metric, parts)
        if not self.stderr:
            return estimate.mean
        return "N/A" if estimate.stderr is None else estimate.stderr


def _of_each_reply(rows: Sequence[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """Yield each reply's values. A row has one list of values, or with repeats a list of such lists."""
    return (values for row in rows for values in (row if isinstance(row[0], list) else [row]))


def _mean_if_known(shares: Sequence[float | None]) -> float | None:
    return None if set(shares) == {None} else sum(filter(None, shares)) / len(shares)


def row_metrics(records: Sequence[Record]) -> dict[str, Any]:
    """Return a row's metrics. It has a Record for each repeat, and their numbers are averaged."""
    rows = list(map(_values, records))
    values = rows[0]
    if len(rows) > 1:
        columns = {name: [row[name] for row in rows] for name in values if all(name in row for row in rows)}
        values = {name: each if isinstance(each[0], list) else fmean(each) for name, each in columns.items()}
    return values | {"truncated": aggregation.truncated_share(records)} | stored_records(records)


def stored_records(records: Sequence[Record]) -> dict[str, Any]:
    """Return a row's Records as its line in the samples file has them."""
    first, *further = (record.stored() for record in records)
    return {"record": first, "further_records": further} if further else {"record": first}


def _values(record: Record) -> dict[str, Any]:
    values = aggregation.metric_values(record) | aggregation.category_values(record)
    if get_condition(record.condition).has_rotations:
        parts = {name: _contribution(record, value) for name, value in values.items()}
        # The host has no standard error for a function of ours. It shows a later metric of this name in its place.
        values = parts | {f"{name}_stderr": part for name, part in parts.items()}
    elif get_benchmark(record.benchmark).labels:
        values |= {f"macro_{name}": [record.gold, record.reading.value] for name in MacroScores._fields}
    return values | {"unread": float(record.unread), "failed": float(record.failed)}


def _contribution(record: Record, value: Any) -> list[Any]:
    """Return a reply's part in a metric as a row holds it. With one repeat, its number is left out."""
    *fields, repeat = aggregation.contribution(record, value)
    return [*fields, repeat] if record.repeats > 1 else fields


def metric_list(task: str, options: TaskOptions) -> list[dict[str, Any]]:
    spec = get_spec(task, options.task_path)
    benchmark, condition = get_benchmark(spec.benchmark), get_condition(spec.condition)
    items = () if benchmark.breakdowns else spec.served(options).load(spec.subset, *spec.part.values()).items
    scores = ["score", "official_score", *benchmark.other_scores, *aggregation.category_metrics(benchmark, items)]
    functions: dict[str, Any] = dict.fromkeys([*scores, "unread", "failed"], "mean")
    functions["truncated"] = _mean_if_known
    if condition.has_rotations:
        for name in (*scores, *condition.metrics):
            functions[name] = _OverRotations(spec.condition, name)
            functions[f"{name}_stderr"] = _OverRotations(spec.condition, name, stderr=True)
    elif benchmark.labels:
        functions |= {f"macro_{name}": _Macro(spec.benchmark, name) for name in MacroScores._fields}
    faults = ["unread", "failed", "truncated"]
    faults += [name for name, metric in condition.metrics.items() if not metric.higher_is_better]
    return [
        {"metric": name, "aggregation": function, "higher_is_better": name not in faults}
        for name, function in functions.items()
    ]
