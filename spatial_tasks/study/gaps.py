"""Why two runs of one model gave different figures: their replies, the reading, the questions or the weights."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from spatial_metrics.weights import Weights, weighted_mean
from spatial_tasks.study.differences import TIE
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.published import comparable_metric
from spatial_tasks.study.twins import without_owner


class GapSplit(BaseModel, frozen=True):
    """The gap between the figures that two runs gave, each on all of its questions. The four parts add up to it."""

    baseline_metric: str
    run_metric: str
    baseline_score: float
    run_score: float
    gap: float
    replies: float
    """What is left on the same questions, with one reader and the same weights."""
    reading: float
    """From scorers that read or grade otherwise than `score` does now: the authors', a host's or an earlier reader."""
    questions: float
    """From questions that only one run has an answer to."""
    weighting: float
    different_replies: int
    """How many of the shared questions have another reply."""

    @property
    def is_from_replies_alone(self) -> bool:
        return not (self.reading or self.questions or self.weighting)


class _Steps(NamedTuple):
    """A run's figure, as one thing after another is made the same for both runs."""

    as_given: float
    on_shared_questions: float
    with_shared_weights: float


def gap_split(baseline: Entry, other: Entry, metric: str, ids: Sequence[str]) -> GapSplit | None:
    """Return None unless the two may be one model under one condition. `ids` are the questions that they share."""
    models = {without_owner(model) for entry in (baseline, other) if (model := entry.source.model)}
    if len(models) > 1 or baseline.source.first.condition != other.source.first.condition:
        return None
    first_metric, second_metric = (_given_metric(entry, metric) for entry in (baseline, other))
    weights = other.weights(second_metric, ids)
    first, second = _steps(baseline, first_metric, ids, weights), _steps(other, second_metric, ids, weights)
    gaps = _Steps(*(after - before for before, after in zip(first, second, strict=True)))
    changed = {id_ for id_ in ids if _replies_to(baseline, id_) != _replies_to(other, id_)}
    before, after = baseline.values("score"), other.values("score")
    replies = weighted_mean([after[id_] - before[id_] if id_ in changed else 0.0 for id_ in ids], weights)
    parts = {
        "gap": gaps.as_given,
        "replies": replies,
        "reading": gaps.with_shared_weights - replies,
        "questions": gaps.as_given - gaps.on_shared_questions,
        "weighting": gaps.on_shared_questions - gaps.with_shared_weights,
    }
    if not (baseline.source.model and other.source.model) and abs(gaps.as_given - replies) <= TIE:
        return None  # Nothing suggests that they are one model.
    return GapSplit(
        baseline_metric=first_metric,
        run_metric=second_metric,
        baseline_score=first.as_given,
        run_score=second.as_given,
        different_replies=len(changed),
        **{name: part if abs(part) > TIE else 0.0 for name, part in parts.items()},
    )


def _given_metric(entry: Entry, metric: str) -> str:
    """A host that asked its own task gave its own figure, and not our `score`."""
    return comparable_metric(entry.metrics) if metric == "score" and not entry.source.is_ours else metric


def _steps(entry: Entry, metric: str, ids: Sequence[str], weights: Weights) -> _Steps:
    values: Mapping[str, float] = entry.first_scores if metric == "score" else entry.values(metric)
    whole, shared = [values[id_] for id_ in entry.questions], [values[id_] for id_ in ids]
    return _Steps(
        weighted_mean(whole, entry.weights(metric, entry.questions)),
        weighted_mean(shared, entry.weights(metric, ids)),
        weighted_mean(shared, weights),
    )


def _replies_to(entry: Entry, id_: str) -> list[int]:
    return sorted(run.replies[id_] for run in entry.runs if id_ in run.replies)
