"""Worked steps. Each is a typed fact, which a family makes from the same values as its gold."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from spatial_tasks.generate.world import Array, Camera


class Fact(Protocol):
    def words(self) -> str:
        """Return one or more whole sentences. The first gets its capital later."""


class FromAbove(NamedTuple):
    """A map in words."""

    origin: str
    """The camera that it is drawn from."""
    places: Mapping[str, tuple[float, float]]
    """By name, the metres to that camera's right and ahead of it."""

    @classmethod
    def of(cls, points: Mapping[str, Array], camera: Camera, origin: str = "the camera") -> "FromAbove":
        ahead = camera.rotation[2, :2] / np.linalg.norm(camera.rotation[2, :2])
        right = np.array([ahead[1], -ahead[0]])
        offsets = {name: point[:2] - camera.position[:2] for name, point in points.items()}
        return cls(origin, {name: (float(one @ right), float(one @ ahead)) for name, one in offsets.items()})

    def words(self) -> str:
        places = "; ".join(f"{name} ({x:.1f}, {y:.1f})" for name, (x, y) in self.places.items())
        return f"A map from above, in metres to the right and ahead of {self.origin}: {places}."


class Apart(NamedTuple):
    first: str
    second: str
    metres: float
    """From centre to centre."""

    def words(self) -> str:
        return f"{self.first} is {self.metres:.1f} m from {self.second}."


class Bearing(NamedTuple):
    start: str
    faced: str
    target: str
    left_deg: float

    def words(self) -> str:
        side = "left" if self.left_deg > 0 else "right"
        return f"At {self.start}, facing {self.faced}, {self.target} is {abs(self.left_deg):.0f}° to the {side}."


def in_words(steps: Iterable[Fact]) -> str:
    """Put each step on a line of its own."""
    return "\n".join(words[0].upper() + words[1:] for words in (step.words() for step in steps))
