"""Means in which categories count equally, and not questions."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

Weights = Sequence[float] | None
"""A positive number for each question, of which only the ratios matter. With None, all questions count equally."""


def balancing_weights(places: Sequence[tuple[Hashable, ...]]) -> Weights:
    """Return the weights that make categories count equally, given each question's categories, the outermost first.

    Each category's weight is divided equally among those inside it, and the innermost's among its questions.
    """
    sizes = Counter(places)
    branches = {place[: depth + 1] for place in sizes for depth in range(len(place))}
    forks = Counter(branch[:-1] for branch in branches)
    parts = {place: size * math.prod(forks[place[:n]] for n in range(len(place))) for place, size in sizes.items()}
    if len(set(parts.values())) < 2:
        return None
    return [1 / parts[place] for place in places]


def weighted_mean(values: Sequence[float], weights: Weights = None) -> float:
    if weights is None:
        return math.fsum(values) / len(values)
    return math.fsum(value * weight for value, weight in zip(values, weights, strict=True)) / math.fsum(weights)
