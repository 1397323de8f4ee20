"""`metric_list` for every task. A YAML file names a whole task's: `!function spatial_tasks.hosts.lmms.metrics.TASK`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spatial_metrics.classification import MacroScores, macro_scores
from spatial_tasks import aggregation
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.record import Record
from spatial_tasks.specs import get_spec

_LOWER_IS_BETTER = ("unread", "failed", "asked_once", "missing_rotations")


@dataclass(frozen=True)
class _Macro:
    benchmark: str
    name: str

    def __call__(self, pairs: Sequence[Sequence[Any]]) -> float:
        scores = macro_scores(((gold, predicted) for gold, predicted in pairs), get_benchmark(self.benchmark).labels)
        return float(getattr(scores, self.name))


@dataclass(frozen=True)
class _OverRotations:
    metric: str
    stderr: bool = False

    def __call__(self, parts: Sequence[Sequence[Any]]) -> float | str:
        estimate = aggregation.aggregate(self.metric, (aggregation.Contribution(*part) for part in parts))
        return estimate.mean if not self.stderr else "N/A" if estimate.stderr is None else estimate.stderr


def row_metrics(record: Record) -> dict[str, Any]:
    """What `process_results` returns."""
    values = aggregation.metric_values(record) | aggregation.category_values(record)
    if record.condition == "circular":
        parts = {name: list(aggregation.contribution(record, value)) for name, value in values.items()}
        # The host has no standard error for a function of ours. It shows a later metric of this name in its place.
        values = parts | {f"{name}_stderr": part for name, part in parts.items()}
    elif get_benchmark(record.benchmark).labels:
        values |= {f"macro_{name}": [record.gold, record.reading.value] for name in MacroScores._fields}
    return values | {"unread": float(record.unread), "failed": float(record.failed), "record": record.stored()}


def _metric_list(task: str) -> list[dict[str, Any]]:
    spec = get_spec(task)
    benchmark = get_benchmark(spec.benchmark)
    items = () if benchmark.breakdowns else benchmark.at(spec.subset).load(spec.subset).items
    scores = ["score", "official_score", *benchmark.other_scores, *aggregation.category_metrics(benchmark, items)]
    functions: dict[str, Any] = dict.fromkeys([*scores, "unread", "failed"], "mean")
    if spec.condition == "circular":
        for name in (*scores, *aggregation.CIRCULAR_METRICS):
            functions |= {name: _OverRotations(name), f"{name}_stderr": _OverRotations(name, stderr=True)}
    elif benchmark.labels:
        functions |= {f"macro_{name}": _Macro(spec.benchmark, name) for name in MacroScores._fields}
    return [
        {"metric": name, "aggregation": function, "higher_is_better": name not in _LOWER_IS_BETTER}
        for name, function in functions.items()
    ]


def __getattr__(name: str) -> list[dict[str, Any]]:
    if name.startswith("_"):
        raise AttributeError(name)
    return _metric_list(name)
