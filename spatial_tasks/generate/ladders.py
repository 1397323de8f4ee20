"""The values that rendered clips are made with at each level, which are also the options of questions about them."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.drafts import NO_SHARED_CREDIT, differ

_JITTER = 0.03


class Ladder(NamedTuple):
    """The options for a quantity at one level. With no rungs, the answer is an open number."""

    unit: str
    rungs: Sequence[float] = ()
    tolerance: float = 0.05
    """How near to a rung the true value must be, as a share of it."""

    @property
    def options(self) -> list[str]:
        return [f"{rung:g} {self.unit}" for rung in self.rungs]

    def answer(self, value: float) -> str | float | None:
        if not self.rungs:
            return round(value, 2)
        options = zip(self.rungs, self.options, strict=True)
        return next((option for rung, option in options if abs(value / rung - 1) <= self.tolerance), None)

    def tells_apart(self, first: float, second: float) -> bool:
        if not self.rungs:
            return differ(first, second, NO_SHARED_CREDIT)
        return self.answer(first) != self.answer(second)


class Measure(NamedTuple):
    """A quantity with coarse options at the first level, finer ones at the second, and none at the third."""

    unit: str
    coarse: Sequence[float]
    fine: Sequence[float]

    @property
    def ladders(self) -> tuple[Ladder, Ladder, Ladder]:
        return Ladder(self.unit, self.coarse), Ladder(self.unit, self.fine), Ladder(self.unit)

    def drawn(self, level: int, random: Random) -> float:
        """Return a value near a rung, or else any. That is often an extreme, so that a typical value earns little."""
        if rungs := self.ladders[level - 1].rungs:
            return random.choice(rungs) * random.uniform(1 - _JITTER, 1 + _JITTER)
        low, high = 0.9 * self.coarse[0], 1.05 * self.coarse[-1]
        return float(low * (high / low) ** random.betavariate(0.5, 0.5))


AREA = Measure("m²", (11, 16, 23, 34), (12, 15, 19, 24, 30))
SPEED = Measure("m/s", (0.25, 0.45, 0.75, 1.25), (0.3, 0.45, 0.65, 0.9, 1.3))
DISPLACEMENT = Measure("m", (1.0, 1.5, 2.2, 3.3), (1.2, 1.6, 2.1, 2.7, 3.4))

LINE, CORNER = "a straight line", "two straight legs at a right angle"
CIRCLE, HALF_CIRCLE, TRIANGLE, SQUARE = "a circle", "half of a circle", "a triangle", "a square"
THREE_LEGS = {
    (first, second): f"three straight legs, turning {first} and then {second}"
    for first in ("left", "right")
    for second in ("left", "right")
}
CURVES = {side: f"half of a circle, curving {side}" for side in ("left", "right")}
SHAPES = (
    (LINE, CORNER, HALF_CIRCLE, TRIANGLE),
    (LINE, CORNER, HALF_CIRCLE, CIRCLE, TRIANGLE, SQUARE),
    (*THREE_LEGS.values(), *CURVES.values()),
)
