"""From Records to metrics, in the same way for a host's table and for `spatial-tasks score`.

A metric is a mean over questions. In a circular task a question has a Record for each rotation, and these are first
folded into one value.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from spatial_metrics.uncertainty import Estimate, estimate_mean
from spatial_tasks.benchmarks import Benchmark, get_benchmark
from spatial_tasks.record import Record


class Contribution(NamedTuple):
    """One Record's part in one metric."""

    id: str
    cluster: str
    rotation: int
    rotations: int
    value: Any


def _every_rotation(values: Mapping[int, Any], rotations: int) -> float:
    return float(min(values.values())) if len(values) == rotations else 0.0


_FOLDS: dict[str, Callable[[Mapping[int, Any], int], float]] = {
    "first_rotation_score": lambda values, _: float(values.get(0, 0)),
    "consistency": lambda values, n: float(
        len(values) == n and len(chosen := set(values.values())) == 1 and None not in chosen
    ),
    "asked_once": lambda _, rotations: float(rotations == 1),
    "missing_rotations": lambda values, rotations: float(len(values) < rotations),
}
CIRCULAR_METRICS = tuple(_FOLDS)


def category_metrics(benchmark: Benchmark) -> list[str]:
    return [
        _category_metric(benchmark, name, c) for name, categories in benchmark.breakdowns.items() for c in categories
    ]


def metric_values(record: Record) -> dict[str, Any]:
    """What a Record gives to each overall metric that it takes part in, other than `unread` and `failed`."""
    values: dict[str, Any] = record.scores
    if record.condition == "circular":
        values |= dict.fromkeys(CIRCULAR_METRICS, record.score)
        values["consistency"] = (record.options or {}).get(str(record.reading.value))
        if record.rotations == 1:
            del values["consistency"]
    return values


def category_values(record: Record) -> dict[str, float]:
    benchmark = get_benchmark(record.benchmark)
    return {_category_metric(benchmark, name, category): record.score for name, category in record.categories.items()}


def contribution(record: Record, value: object) -> Contribution:
    return Contribution(record.id, record.cluster, record.rotation, record.rotations, value)


def aggregate(metric: str, contributions: Iterable[Contribution]) -> Estimate:
    """A question counts only if every rotation is right, so a missing rotation can never raise a score."""
    questions: dict[tuple[str, str, int], dict[int, Any]] = defaultdict(dict)
    for part in contributions:
        questions[part.id, part.cluster, part.rotations][part.rotation] = part.value
    fold = _FOLDS.get(metric, _every_rotation)
    values = [fold(by_rotation, rotations) for (_, _, rotations), by_rotation in questions.items()]
    return estimate_mean(values, [cluster for _, cluster, _ in questions])


def _category_metric(benchmark: Benchmark, breakdown: str, category: str) -> str:
    return f"score_{benchmark.part_name(breakdown, category)}"
