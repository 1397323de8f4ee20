"""Worked steps about the things in a room: where they show, where they stand, and which way they face."""

from collections.abc import Sequence
from typing import NamedTuple

from spatial_tasks.generate.world import Camera, SceneView, Thing


class AcrossTheImage(NamedTuple):
    name: str
    share: float
    """How far its middle is from the left edge, as a share of the image's width."""

    @classmethod
    def of(cls, name: str, thing: Thing, view: SceneView) -> "AcrossTheImage":
        left, _, right, _ = view.seen[thing].box
        return cls(name, (left + right) / 2 / view.lens.width)

    def words(self) -> str:
        return f"{self.name} is {self.share:.0%} of the way across the image from the left."


class NoneShown(NamedTuple):
    kind: str

    def words(self) -> str:
        return f"The image shows no {self.kind}."


class InImages(NamedTuple):
    name: str
    images: Sequence[int]
    """Counted from 1, as every image in a step is."""

    def words(self) -> str:
        if not self.images:
            return f"{self.name} is in none of the pictures."
        return f"{self.name} is in {listed([f'picture {number}' for number in self.images])}."


class OutlinedIn(NamedTuple):
    name: str
    own_name: str
    image: int

    def words(self) -> str:
        return f"{self.name}, outlined in picture {self.image}, is {self.own_name}."


class Landmarks(NamedTuple):
    images: tuple[int, int]
    names: tuple[str, str]

    def words(self) -> str:
        return f"Pictures {self.images[0]} and {self.images[1]} both show {listed(self.names)}."


class Counted(NamedTuple):
    number: int

    def words(self) -> str:
        return f"That makes {self.number}."


class Tallness(NamedTuple):
    name: str
    metres: float

    def words(self) -> str:
        return f"{self.name} is {self.metres:.2f} m tall."


class Footprint(NamedTuple):
    name: str
    length_m: float
    width_m: float

    def words(self) -> str:
        return f"{self.name} is {self.length_m:.2f} m long and {self.width_m:.2f} m wide."


class InCameraAxes(NamedTuple):
    name: str
    centre: tuple[float, ...]

    @classmethod
    def of(cls, name: str, thing: Thing, camera: Camera) -> "InCameraAxes":
        return cls(name, tuple(camera.own(thing.centre).tolist()))

    def words(self) -> str:
        x, y, z = self.centre
        return f"The centre of {self.name} is at ({x:.2f}, {y:.2f}, {z:.2f}), in metres right, down and ahead."


class Facing(NamedTuple):
    name: str
    left_deg: float
    """From the way that the camera looks, which is the first one if there are several."""

    def words(self) -> str:
        return f"{self.name} faces {_turn(self.left_deg)} of straight ahead, seen from above."


class LineOnMap(NamedTuple):
    start: str
    end: str
    left_deg: float
    """From the way that the first camera looks."""

    def words(self) -> str:
        return f"The line from {self.start} to {self.end} points {_turn(self.left_deg)} of straight ahead."


class FromNorth(NamedTuple):
    left_deg: float

    def words(self) -> str:
        return f"That is {round(-self.left_deg) % 360}° clockwise from north."


class NextStop(NamedTuple):
    start: str
    end: str
    metres: float

    def words(self) -> str:
        return f"From {self.start}, the nearest that is left is {self.end}, at {self.metres:.1f} m."


def listed(words: Sequence[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _turn(left_deg: float) -> str:
    return f"{abs(left_deg):.0f}° to the {'left' if left_deg > 0 else 'right'}"
