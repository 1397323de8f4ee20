"""Grade a value that has already been read."""

from typing import Literal, get_args

Grading = Literal["exact", "ratio", "mra", "mra_strict"]

# Doubles on purpose. SpatialScore takes 1 minus evenly spaced floats, so an error of exactly 20% or 45%
# misses its limit. Published scores include that rounding.
SPATIALSCORE_LIMITS = tuple(1 - (0.5 + step * ((0.95 - 0.5) / 9)) for step in range(10))
# SIBench steps its limits in another way, which gives other doubles, and the error must be strictly below them.
SIBENCH_LIMITS = tuple(1 - (0.5 + step * (0.55 - 0.5)) for step in range(10))
_GRADINGS = get_args(Grading)


def mean_relative_accuracy(*, predicted: float, gold: float, strict: bool = False) -> float:
    """Return the share of the tolerances 5%, 10%, ..., 50% that the prediction meets.

    The limits are SpatialScore's (and VSI-Bench's), or with `strict` SIBench's, where a tie misses.
    The error is relative to the gold's magnitude. A gold of zero is matched only by zero.
    """
    if gold == 0:
        return float(predicted == 0)
    error = abs(predicted - gold) / abs(gold)
    if strict:
        return sum(error < limit for limit in SIBENCH_LIMITS) / len(SIBENCH_LIMITS)
    return sum(error <= limit for limit in SPATIALSCORE_LIMITS) / len(SPATIALSCORE_LIMITS)


def within_ratio(*, predicted: float, gold: float, inclusive: bool = False) -> bool:
    """Tell whether the two differ by less than a factor of 2, or by at most 2 if `inclusive`.

    Zero matches only zero, and opposite signs never match.
    """
    if predicted == 0 or gold == 0:
        return predicted == gold
    ratio = max(predicted / gold, gold / predicted)
    return 0 < ratio < 2 or (inclusive and ratio == 2)


def grade(*, predicted: str | float | None, gold: str | float, grading: Grading) -> float:
    """Score a reading from 0 to 1. No reading scores 0."""
    if grading not in _GRADINGS:
        raise ValueError(f"Unknown grading {grading!r}. Use one of: {', '.join(_GRADINGS)}.")
    if predicted is None:
        return 0.0
    if grading == "exact":
        return float(predicted == gold)
    if grading == "ratio":
        return float(within_ratio(predicted=float(predicted), gold=float(gold)))
    return mean_relative_accuracy(predicted=float(predicted), gold=float(gold), strict=grading == "mra_strict")
