"""A finding about a model's mistakes, and the test that it must pass."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from spatial_metrics.uncertainty import paired_difference

LEVEL = 0.01
"""The chance that one family of tests finds a pattern in mistakes that are mere noise."""
LENIENT = 0.05
"""For a further condition on a finding that has passed such a test."""
FEWEST = 10
"""Fewer questions than these are not tested."""

SymptomKind = Literal["exchanged", "camera_view", "mixed_up", "constant", "favourite", "wrong_scale", "typical_value"]


class Symptom(BaseModel, frozen=True):
    kind: SymptomKind
    answers: tuple[str, ...] = ()
    """The one or two answers that it is about."""
    where: str | None = None
    """The category or the quantity, if it does not hold for the whole task."""
    n: int
    """How many replies it rests on."""
    value: float
    """The share of those that show it, or for a quantity the factor or the typical value."""
    against: float | None
    """What that share is held against, or for a quantity the rank correlation."""


def p_above(observed: Sequence[float], expected: Sequence[float], clusters: Sequence[str]) -> float:
    """Return the one-sided p-value of what is observed being no more than is expected."""
    if sum(observed) <= sum(expected):
        return 1.0
    test = paired_difference(first=observed, second=expected, clusters=clusters)
    return 1.0 if test.p_value is None else test.p_value / 2
