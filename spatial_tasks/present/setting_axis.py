"""The axis of a figure that has a setting along it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from matplotlib.axes import Axes

from spatial_tasks.logs.naming import short_value
from spatial_tasks.present.canvas import wrapped

_MARGIN = 0.09
_CHARACTERS_IN_AN_INCH = 15


@dataclass(frozen=True)
class SettingAxis:
    places: dict[str, float]
    """Where each value stands, from left to right."""
    is_log: bool = False

    @classmethod
    def of(cls, values: Iterable[str]) -> "SettingAxis":
        """Set numbers at their size, on the scale that spaces them more evenly. With any word, all are categories."""
        numbers = {value: _number(value) for value in values}
        ordered = sorted(numbers, key=lambda value: (numbers[value], value))
        sizes = [numbers[value] for value in ordered]
        if math.inf in sizes or len(set(sizes)) < len(sizes):
            return cls({value: place for place, value in enumerate(ordered)})
        is_log = sizes[0] > 0 and _narrowest_gap(list(map(math.log2, sizes))) > _narrowest_gap(sizes)
        return cls(dict(zip(ordered, sizes, strict=True)), is_log)

    def draw(self, axes: Axes, width_in: float) -> None:
        places = list(self.places.values())
        spaced = list(map(math.log2, places)) if self.is_log else places
        margin = (spaced[-1] - spaced[0]) * (0.3 if len(places) == 2 else _MARGIN)
        left, right = spaced[0] - margin, spaced[-1] + margin
        if self.is_log:
            axes.set_xscale("log", base=2)
            axes.minorticks_off()
            left, right = 2**left, 2**right
        room = int(_CHARACTERS_IN_AN_INCH * width_in * _narrowest_gap(spaced) / (1 + 2 * _MARGIN))
        labels = [wrapped(short_value(value), max(1, room)) for value in self.places]
        if max(len(line) for label in labels for line in label.splitlines()) > room:
            labels = [wrapped(short_value(value), 24) for value in self.places]
            axes.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor")
        else:
            axes.set_xticks(places, labels)
        axes.set_xlim(left, right)


def _number(value: str) -> float:
    """Return infinity for a word, which then comes after the numbers, as the full size does after any other."""
    try:
        number = float(value)
    except ValueError:
        return math.inf
    return number if math.isfinite(number) else math.inf


def _narrowest_gap(places: list[float]) -> float:
    """Return it as a share of the whole span."""
    return min(right - left for left, right in pairwise(places)) / (places[-1] - places[0])
