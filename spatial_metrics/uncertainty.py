"""Standard errors and intervals for scores whose questions share an image or a video."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from spatial_metrics.weights import Weights, weighted_mean


class _Clusters(NamedTuple):
    sizes: NDArray[np.float64]
    """The sum of each one's weights. Without weights, that is its number of questions."""
    totals: NDArray[np.float64]
    """The weighted sum of each one's scores."""


@dataclass(frozen=True)
class Estimate:
    """A mean and its uncertainty. One cluster gives no standard error and no interval."""

    mean: float
    n: int
    n_clusters: int
    stderr: float | None
    ci95: tuple[float, float] | None


@dataclass(frozen=True)
class MeanDifference(Estimate):
    """The mean of first minus second, with the two-sided p-value of its being zero."""

    p_value: float | None


def estimate_mean(
    scores: Sequence[float], clusters: Sequence[Hashable] | None = None, *, weights: Weights = None
) -> Estimate:
    """Return the mean of scores from 0 to 1, with a cluster-robust standard error and a 95% interval.

    The interval is Wilson's, at the number of independent questions that would give the same error, with
    Student's t for the number of clusters. It stays within 0 and 1 and keeps a width at 0% and 100%.
    With `weights`, a cluster's size is the sum of its weights, so that a few heavy questions make few clusters.
    """
    groups = _grouped(_checked(scores), clusters, weights)
    n, mean = len(scores), weighted_mean(scores, weights)
    if len(groups.sizes) < 2:
        return Estimate(mean, n, len(groups.sizes), None, None)
    variance = _variance_of_mean(groups, mean)
    # Few clusters often hide their correlation by chance, so lean by half a cluster towards the worst case, in
    # which each cluster is one observation. Where the scores do not vary at all, that case is all there is.
    worst = _effective_clusters(groups)
    observed = variance / (mean * (1 - mean)) if variance > 1e-18 else 1 / worst
    effective_n = (worst + 0.5) / (worst * observed + 0.5 / worst)
    return Estimate(
        mean, n, len(groups.sizes), math.sqrt(variance), _wilson(mean, effective_n, _degrees_of_freedom(groups))
    )


def paired_difference(
    *,
    first: Sequence[float],
    second: Sequence[float],
    clusters: Sequence[Hashable] | None = None,
    weights: Weights = None,
) -> MeanDifference:
    """Compare two runs on the same questions, given in the same order.

    The interval and the p-value are Student's. They assume at least the spread that one cluster going the other
    way would add. Without that, runs that never disagree would seem to be known exactly equal.
    """
    if len(first) != len(second):
        raise ValueError(f"Cannot pair {len(first)} scores with {len(second)}. Give both for the same questions.")
    differences = [a - b for a, b in zip(_checked(first), _checked(second), strict=True)]
    groups = _grouped(differences, clusters, weights)
    n, count, mean = len(differences), len(groups.sizes), weighted_mean(differences, weights)
    if count < 2:
        return MeanDifference(mean, n, count, None, None, None)
    stderr = math.sqrt(_variance_of_mean(groups, mean))
    spread, freedom = max(stderr, (1 + abs(mean)) / count * _design_effect(weights)), _degrees_of_freedom(groups)
    half = _t_quantile(freedom) * spread
    p_value = 2 * float(stdtr(freedom, -abs(mean) / spread))
    return MeanDifference(mean, n, count, stderr, (max(-1.0, mean - half), min(1.0, mean + half)), p_value)


def average_interval(parts: Sequence[tuple[float, tuple[float, float] | None]]) -> tuple[float, float] | None:
    """Return a 95% interval for the plain average of independent values, each given with its own interval.

    The distances to the limits are added in squares, on each side (Zou and Donner's method of variance recovery).
    """
    if len(known := [(value, limits) for value, limits in parts if limits]) < len(parts):
        return None
    mean = math.fsum(value for value, _ in known) / len(known)
    below, above = (math.hypot(*(limits[side] - value for value, limits in known)) / len(known) for side in (0, 1))
    return mean - below, mean + above


def normal_p_value(value: float, ci95: tuple[float, float]) -> float:
    """Return the two-sided p-value of a value's being zero. It is below 0.05 just if the interval leaves zero out."""
    reach = value - ci95[0] if value > 0 else ci95[1] - value
    return 2 * float(ndtr(-abs(value) / reach * ndtri(0.975))) if reach else float(value == 0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, which bounds the chance of any false finding, even among dependent tests."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, p_values[index] * (len(p_values) - rank)))
    return adjusted


def _checked(scores: Sequence[float]) -> Sequence[float]:
    if len(scores) and not (min(scores) >= 0 and max(scores) <= 1 and sum(scores) >= 0):  # The sum finds a NaN.
        raise ValueError("Scores must be fractions from 0 to 1. If they are in percent, divide them by 100.")
    return scores


def _effective_clusters(groups: _Clusters) -> float:
    """Return Kish's count of clusters, in which a few large ones among many small ones count for fewer."""
    return float(groups.sizes.sum() ** 2 / (groups.sizes**2).sum())


def _design_effect(weights: Weights) -> float:
    """Return Kish's factor: how many times the average weight a question has, if it is drawn by weight."""
    if weights is None:
        return 1.0
    return len(weights) * math.fsum(weight**2 for weight in weights) / math.fsum(weights) ** 2


def _degrees_of_freedom(groups: _Clusters) -> float:
    return max(1.0, _effective_clusters(groups) - 1)


def _t_quantile(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, 0.975))


def _grouped(values: Sequence[float], clusters: Sequence[Hashable] | None, weights: Weights) -> _Clusters:
    if len(values) == 0:
        raise ValueError("There are no scores to average.")
    labels = range(len(values)) if clusters is None else clusters
    if len(labels) != len(values):
        raise ValueError(f"There are {len(values)} scores and {len(labels)} clusters. Give one for each score.")
    numbers: dict[Hashable, int] = {}
    cluster = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    scores = np.array(values, float)
    if weights is None:
        return _Clusters(np.bincount(cluster).astype(float), _sums(cluster, scores))
    if len(weights) != len(values) or not all(0 < weight < math.inf for weight in weights):
        raise ValueError(f"Give a positive weight for each of the {len(values)} scores.")
    sizes = np.array(weights, float)
    groups = _Clusters(_sums(cluster, sizes), _sums(cluster, sizes * scores))
    order = np.argsort(groups.sizes)  # These sizes are not whole, so their sum too would depend on the order.
    return _Clusters(groups.sizes[order], groups.totals[order])


def _sums(cluster: NDArray[np.intp], values: NDArray[np.float64]) -> NDArray[np.float64]:
    order = np.argsort(values)  # So that no sum depends on the order of the questions.
    return np.bincount(cluster[order], values[order]).astype(float)


def _variance_of_mean(groups: _Clusters, mean: float) -> float:
    squares, count = math.fsum((groups.totals - groups.sizes * mean) ** 2), len(groups.sizes)
    return squares / float(groups.sizes.sum()) ** 2 * count / (count - 1)


def _wilson(mean: float, n: float, degrees_of_freedom: float) -> tuple[float, float]:
    k = _t_quantile(degrees_of_freedom) ** 2 / n
    centre = (mean + k / 2) / (1 + k)
    half = math.sqrt(k * mean * (1 - mean) + k**2 / 4) / (1 + k)
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
