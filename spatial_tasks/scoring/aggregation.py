"""From Records to metrics, in the same way for a host's table and for `spatial-tasks score`.

A metric is a mean over questions, with the weights that `weights_of` gives them. Where a question has a Record for
each of several rotations, its condition first folds these into one value. Where a run has repeats, a question's value
is the mean over them.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from spatial_metrics.uncertainty import Estimate, estimate_mean
from spatial_metrics.weights import Weights, balancing_weights
from spatial_tasks.benchmarks import Benchmark, get_benchmark
from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE
from spatial_tasks.conditions import get_condition
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, Record


class Contribution(NamedTuple):
    """One Record's part in one metric."""

    id: str
    cluster: str
    rotation: int
    rotations: int
    value: Any
    repeat: int = 0


def weighting_of(origin: Origin, metric: str) -> tuple[str, ...]:
    """Return the breakdowns whose categories count equally in a metric, the outermost first."""
    if metric == HOST_SCORE:
        return ()
    return origin.official_weighting if metric == "official_score" else origin.weighting


def weights_of(questions: Iterable[Record], metric: str = "score") -> Weights:
    """Return the weights in a metric of some questions of one task, given one Record of each.

    They follow from these questions alone, so a category that has none of them takes no weight.
    """
    rest = iter(questions)
    first = next(rest)
    if not (breakdowns := weighting_of(first, metric)):
        return None
    return balancing_weights([tuple(one.categories.get(name, "") for name in breakdowns) for one in (first, *rest)])


def category_metrics(benchmark: Benchmark, items: Iterable[Item] = ()) -> list[str]:
    """Name each category's metric. `items` matter only for users' own data, whose categories are not known ahead."""
    breakdowns = benchmark.breakdowns_of(items)
    return [_category_metric(benchmark, name, c) for name, categories in breakdowns.items() for c in categories]


def metric_values(record: Record) -> dict[str, Any]:
    """Return what a Record gives to each overall metric that it takes part in, other than `unread` and `failed`."""
    metrics = get_condition(record.condition).metrics
    return record.scores | {name: metric.value(record) for name, metric in metrics.items() if metric.applies(record)}


def shared_scores(scores: Sequence[Mapping[str, float]]) -> list[str]:
    """Name the scores that all replies have. A mean of only some would pass for the whole run's."""
    return [name for name in scores[0] if all(name in own for own in scores)]


def category_values(record: Record) -> dict[str, float]:
    benchmark = get_benchmark(record.benchmark)
    return {_category_metric(benchmark, name, category): record.score for name, category in record.categories.items()}


def contribution(record: Record, value: object) -> Contribution:
    return Contribution(record.id, record.cluster, record.rotation, record.rotations, value, record.repeat)


def estimates(records: Sequence[Record], *, weighted_as: str | None = None) -> dict[str, Estimate]:
    """Return every overall metric of one run, or of a part of it, other than `unread` and `failed`.

    Each has its own weights, or all have those of the metric `weighted_as`.
    """
    condition, scores = records[0].condition, [record.scores for record in records]
    shared = shared_scores(scores)
    if _has_one_reply_each(records):
        clusters = [record.cluster for record in records]
        return {
            name: estimate_mean(
                [row[name] for row in scores], clusters, weights=weights_of(records, weighted_as or name)
            )
            for name in shared
        }
    parts: dict[str, list[Contribution]] = defaultdict(list)
    wanted = {*shared, *get_condition(condition).metrics}
    for record in records:
        for name, value in metric_values(record).items():
            if name in wanted:
                parts[name].append(contribution(record, value))
    questions, found = {record.id: record for record in records}, {}
    for name, contributions in parts.items():
        values = by_question(condition, name, contributions)
        found[name] = _estimate(values, weights_of((questions[id_] for id_, _ in values), weighted_as or name))
    return found


def question_scores(records: Sequence[Record]) -> dict[str, dict[str, float]]:
    """Return each question's value in every score, by metric and id."""
    scored = [(record, record.scores) for record in records]
    shared = shared_scores([scores for _, scores in scored])
    if _has_one_reply_each(records):
        return {name: {record.id: scores[name] for record, scores in scored} for name in shared}
    found = {}
    for name in shared:
        values = by_question(records[0].condition, name, (contribution(one, scores[name]) for one, scores in scored))
        found[name] = {id_: value for (id_, _), value in values.items()}
    return found


def _has_one_reply_each(records: Sequence[Record]) -> bool:
    return not get_condition(records[0].condition).has_rotations and all(record.repeats == 1 for record in records)


def aggregate(condition: str | None, metric: str, contributions: Iterable[Contribution]) -> Estimate:
    """Return a metric as a plain mean over questions."""
    return _estimate(by_question(condition, metric, contributions), None)


def _estimate(values: Mapping[tuple[str, str], float], weights: Weights) -> Estimate:
    return estimate_mean(list(values.values()), [cluster for _, cluster in values], weights=weights)


def by_question(
    condition: str | None, metric: str, contributions: Iterable[Contribution]
) -> dict[tuple[str, str], float]:
    """Return each question's value, by its id and cluster."""
    attempts: dict[tuple[str, str, int, int], dict[int, Any]] = defaultdict(dict)
    for part in contributions:
        attempts[part.id, part.cluster, part.rotations, part.repeat][part.rotation] = part.value
    rules = get_condition(condition)
    fold = rules.metrics[metric].fold if metric in rules.metrics else rules.fold
    questions: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (id_, cluster, rotations, _), values in attempts.items():
        questions[id_, cluster].append(fold(values, rotations))
    return {key: fmean(values) for key, values in questions.items()}


def truncated_share(records: Sequence[Record]) -> float | None:
    """Return the share of requests whose reply reached the token limit, or None where the wrapper did not tell."""
    flags = [record.truncated for record in records]
    return None if set(flags) == {None} else flags.count(True) / len(flags)


def _category_metric(benchmark: Benchmark, breakdown: str, category: str) -> str:
    return f"score_{benchmark.part_name(breakdown, category)}"
