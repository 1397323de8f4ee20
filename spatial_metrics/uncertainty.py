"""Standard errors and intervals for scores whose questions share an image or a video."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A mean and its uncertainty. One cluster gives no standard error and no interval."""

    mean: float
    n: int
    n_clusters: int
    stderr: float | None
    ci95: tuple[float, float] | None


def estimate_mean(scores: Sequence[float], clusters: Sequence[Hashable] | None = None) -> Estimate:
    """The mean of scores from 0 to 1, with a cluster-robust standard error and a 95% interval.

    The interval is Wilson's, at the number of independent questions that would give the same error, with
    Student's t for the number of clusters. It stays within 0 and 1 and keeps a width at 0% and 100%.
    """
    groups = _grouped(scores, clusters)
    n, mean = len(scores), math.fsum(scores) / len(scores)
    if len(groups) < 2:
        return Estimate(mean, n, len(groups), None, None)
    variance = _variance_of_mean(groups, mean)
    # Where the scores do not vary, assume the worst: each cluster is one observation.
    effective_n = mean * (1 - mean) / variance if variance > 1e-18 else len(groups)
    return Estimate(mean, n, len(groups), math.sqrt(variance), _wilson(mean, effective_n, len(groups) - 1))


def _grouped(values: Sequence[float], clusters: Sequence[Hashable] | None) -> list[list[float]]:
    if len(values) == 0:
        raise ValueError("There are no scores to average.")
    groups: dict[Hashable, list[float]] = defaultdict(list)
    for value, cluster in zip(values, range(len(values)) if clusters is None else clusters, strict=True):
        groups[cluster].append(value)
    return list(groups.values())


def _variance_of_mean(groups: list[list[float]], mean: float) -> float:
    n = sum(map(len, groups))
    squares = math.fsum((math.fsum(group) - len(group) * mean) ** 2 for group in groups)
    return squares / n**2 * len(groups) / (len(groups) - 1)


def _wilson(mean: float, n: float, degrees_of_freedom: float) -> tuple[float, float]:
    from scipy.special import stdtrit  # Imported late: the reader alone should start quickly.

    k = float(stdtrit(degrees_of_freedom, 0.975)) ** 2 / n
    centre = (mean + k / 2) / (1 + k)
    half = math.sqrt(k * mean * (1 - mean) + k**2 / 4) / (1 + k)
    return max(0.0, min(mean, centre - half)), min(1.0, max(mean, centre + half))
