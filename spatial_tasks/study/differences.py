"""Paired tests between two entries: on which questions they are made, and what they give."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from spatial_metrics.uncertainty import holm, paired_difference
from spatial_metrics.weights import Weights, weighted_mean
from spatial_tasks.study.entries import Entry, Seed, are_alike

K = TypeVar("K", bound=Hashable)
LEVEL = 0.05
"""A difference is clear if its adjusted p-value is below this."""
TIE = 1e-9
"""Scores that are this close differ by rounding alone."""


class Difference(BaseModel, frozen=True):
    """A run's score less the baseline's, on the questions that they share."""

    n: int
    baseline_score: float
    run_score: float
    difference: float
    ci95: tuple[float, float] | None
    p_value: float | None
    p_adjusted: float | None

    @property
    def is_clear(self) -> bool:
        return is_clear(self.p_adjusted)

    def reversed(self) -> "Difference":
        """Return the same test with the run as the baseline."""
        return Difference(
            n=self.n,
            baseline_score=self.run_score,
            run_score=self.baseline_score,
            difference=0.0 - self.difference,  # Negating a zero would show it as -0.0.
            ci95=(-self.ci95[1], -self.ci95[0]) if self.ci95 else None,
            p_value=self.p_value,
            p_adjusted=self.p_adjusted,
        )


ByCategory = dict[str, dict[str, Difference]]
"""By breakdown and category."""


class PairedQuestions(NamedTuple):
    """The questions on which two entries are paired."""

    ids: list[str]
    test_seeds: list[Seed]
    intersects: bool
    """Whether they are only those that both answered, with no failed request."""


def is_clear(p_adjusted: float | None) -> bool:
    return p_adjusted is not None and p_adjusted < LEVEL


def overlap(baseline: Entry, other: Entry, *, intersect: bool = False) -> PairedQuestions:
    """Pair two entries on each test seed in which neither lacks a question of the other's.

    If there is no such seed, or with `intersect`, they are paired on the questions that both answered.
    """
    shared = {
        seed: shared_ids(baseline, other, seed, in_any_weighting=intersect)
        for seed in other.tests
        if seed in baseline.tests
    }
    whole = {seed: ids for seed, ids in shared.items() if ids and _lack_nothing(baseline, other, seed, len(ids))}
    intersects = intersect or not whole
    if intersects:
        failed = baseline.failed | other.failed
        kept = {seed: [id_ for id_ in ids if id_ not in failed] for seed, ids in shared.items()}
    else:
        kept = whole
    return PairedQuestions(
        [id_ for ids in kept.values() for id_ in ids], [seed for seed in kept if kept[seed]], intersects
    )


def shared_ids(baseline: Entry, other: Entry, seed: Seed, *, in_any_weighting: bool = False) -> list[str]:
    theirs = baseline.tests[seed]
    return [
        id_
        for id_, question in other.tests[seed].items()
        if id_ in theirs and are_alike(theirs[id_], question, in_any_weighting=in_any_weighting)
    ]


def difference(baseline: Entry, other: Entry, metric: str, ids: Sequence[str]) -> Difference:
    before, after, questions = baseline.values(metric), other.values(metric), other.questions
    clusters = [questions[id_].cluster for id_ in ids]
    return difference_of(
        [before[id_] for id_ in ids], [after[id_] for id_ in ids], clusters, other.weights(metric, ids)
    )


def difference_of(
    before: Sequence[float], after: Sequence[float], clusters: Sequence[str], weights: Weights
) -> Difference:
    def mean(scores: Sequence[float]) -> float:
        return weighted_mean(scores, weights) if weights else sum(scores) / len(scores)

    found = paired_difference(first=after, second=before, clusters=clusters, weights=weights)
    return Difference(
        n=found.n,
        baseline_score=mean(before),
        run_score=mean(after),
        difference=found.mean if abs(found.mean) > TIE else 0.0,
        ci95=found.ci95,
        p_value=found.p_value,
        p_adjusted=found.p_value,
    )


def adjusted(family: Mapping[K, Difference]) -> dict[K, Difference]:
    """Return the tests with `p_adjusted` worked out for them as one family, by Holm's method."""
    p_values = holm_by_key({key: test.p_value for key, test in family.items()})
    return {key: test.model_copy(update={"p_adjusted": p_values[key]}) for key, test in family.items()}


def holm_by_key(p_values: Mapping[K, float | None]) -> dict[K, float | None]:
    known = {key: value for key, value in p_values.items() if value is not None}
    found = dict(zip(known, holm(list(known.values())), strict=True))
    return {key: found.get(key) for key in p_values}


def by_category(baseline: Entry, other: Entry, metric: str, ids: Collection[str], *, pairs: int) -> ByCategory:
    """Test two entries in each category, where their task has this many `pairs` of entries in all.

    A p-value is adjusted among this pair's categories by Holm's method, or among the pairs by Bonferroni's if that
    gives more. So it holds both along a comparison and down a table's column, and needs no other pair's tests.
    """
    shared, tests = set(ids), {}
    for breakdown, categories in other.breakdowns.items():
        for category, own in categories.items():
            if kept := [id_ for id_ in own if id_ in shared]:
                tests[breakdown, category] = difference(baseline, other, metric, kept)
    found: ByCategory = {breakdown: {} for breakdown in other.breakdowns}
    for (breakdown, category), test in adjusted(tests).items():
        found[breakdown][category] = _among_pairs(test, pairs)
    return found


def _among_pairs(test: Difference, pairs: int) -> Difference:
    if test.p_value is None or test.p_adjusted is None:
        return test
    return test.model_copy(update={"p_adjusted": max(test.p_adjusted, min(1.0, pairs * test.p_value))})


def _lack_nothing(baseline: Entry, other: Entry, seed: Seed, shared: int) -> bool:
    """Tell whether the two have the same questions, but for those that the condition of one cannot ask."""
    for entry, partner in ((baseline, other), (other, baseline)):
        unasked = 0
        if entry.source.task != partner.source.task:
            unasked = sum(partner.runs_by_test[seed][0].source.first.left_out.values())
        if len(entry.tests[seed]) - shared > unasked:
            return False
    return True
