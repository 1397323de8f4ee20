"""The kinds of thing that stand in a room, at their true sizes. Each faces along x, and stands on z = 0."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from random import Random

import numpy as np
from scipy.spatial import ConvexHull

from spatial_tasks.generate.rooms.shapes import Colour, Shape, blob, box, ring, rod, turned
from spatial_tasks.generate.world import Array

PAINTS: dict[str, Colour] = {
    "red": (205, 32, 32),
    "orange": (250, 130, 15),
    "yellow": (245, 220, 40),
    "green": (40, 160, 60),
    "blue": (35, 90, 215),
    "purple": (130, 50, 175),
    "pink": (255, 150, 195),
}
_WOOD, _DARK, _METAL, _WHITE = (120, 82, 50), (30, 30, 34), (175, 178, 184), (242, 242, 238)
_SKIN, _LEAF, _GLASS, _CARD = (214, 160, 124), (52, 112, 48), (60, 78, 98), (190, 150, 100)
_BOTH = (-1, 1)

Shapes = Iterator[Shape]


@dataclass(frozen=True)
class FurnitureModel:
    kind: str
    build: Callable[[], Shapes]
    scales: tuple[float, float] = (0.95, 1.05)
    has_front: bool = False
    is_flat_behind: bool = False
    """Whether it is a plain box from behind. It then stands against a wall."""
    comes_in_numbers: bool = False
    wording: str = "the {colour} {kind}"

    @cached_property
    def _shapes(self) -> list[Shape]:
        return list(self.build())

    @cached_property
    def triangles(self) -> Array:
        """Its mesh, with the middle of its footprint at the origin."""
        found = np.concatenate([shape.triangles for shape in self._shapes])
        low, high = found.min(axis=(0, 1)), found.max(axis=(0, 1))
        return np.asarray(found - ((low[0] + high[0]) / 2, (low[1] + high[1]) / 2, low[2]))

    @cached_property
    def hull(self) -> Array:
        points = self.triangles.reshape(-1, 3)
        return np.asarray(points[ConvexHull(points).vertices])

    @cached_property
    def size(self) -> Array:
        return np.asarray(np.ptp(self.hull, axis=0))

    def colours(self, paint: str) -> Array:
        """Return the colour of each triangle."""
        counts = [len(shape.triangles) for shape in self._shapes]
        return np.repeat([shape.colour or PAINTS[paint] for shape in self._shapes], counts, axis=0)


def _legs(x: float, y: float, height: float, radius: float, colour: Colour | None = _WOOD) -> Shapes:
    for a, b in product(_BOTH, _BOTH):
        yield rod((a * x, b * y, 0), (a * x, b * y, height), radius, colour)


def _chair() -> Shapes:
    yield from _legs(0.19, 0.19, 0.44, 0.022, None)
    yield box((-0.22, 0.23), (-0.23, 0.23), (0.42, 0.47))
    yield from (box((-0.22, -0.18), (y - 0.02, y + 0.02), (0.47, 0.92)) for y in (-0.21, -0.07, 0.07, 0.21))
    yield box((-0.225, -0.175), (-0.23, 0.23), (0.76, 0.93))


def _sofa() -> Shapes:
    yield from _legs(0.35, 0.85, 0.12, 0.035)
    yield box((-0.42, 0.4), (-0.9, 0.9), (0.1, 0.3))
    yield box((-0.44, -0.28), (-0.9, 0.9), (0.1, 0.8))
    for y in (-0.85, 0.85):
        yield box((-0.43, 0.42), (y - 0.1, y + 0.1), (0.1, 0.55))
        yield rod((-0.43, y, 0.55), (0.43, y, 0.55), 0.11)
    for y in (-0.5, 0, 0.5):
        yield box((-0.28, 0.44), (y - 0.235, y + 0.235), (0.31, 0.44))
        yield blob((-0.22, y, 0.66), (0.11, 0.28, 0.2))


def _table() -> Shapes:
    yield from _legs(0.33, 0.53, 0.7, 0.035, None)
    yield box((-0.35, 0.35), (-0.55, 0.55), (0.63, 0.71))
    yield box((-0.4, 0.4), (-0.6, 0.6), (0.71, 0.75))


def _bed() -> Shapes:
    yield from _legs(0.93, 0.45, 0.2, 0.04)
    yield box((-1, 1), (-0.5, 0.5), (0.18, 0.3), _WOOD)
    yield box((-1.03, -0.97), (-0.52, 0.52), (0, 0.95), _WOOD)
    yield box((-0.96, 0.97), (-0.48, 0.48), (0.3, 0.5), _WHITE)
    yield box((-0.45, 1.01), (-0.52, 0.52), (0.27, 0.53))
    yield blob((-0.73, 0, 0.56), (0.2, 0.36, 0.09), _WHITE)


def _bookcase() -> Shapes:
    books, tones = Random(0), (_WHITE, _DARK, _CARD, _GLASS, _WOOD, _METAL)
    yield box((-0.16, -0.14), (-0.45, 0.45), (0, 1.8))
    yield from (box((-0.16, 0.16), (y - 0.025, y + 0.025), (0, 1.8)) for y in (-0.43, 0.43))
    yield from (box((-0.16, 0.165), (-0.45, 0.45), (z, z + 0.05)) for z in np.linspace(0, 1.76, 6))
    for z, y in product(np.linspace(0.05, 1.458, 5), np.linspace(-0.39, 0.33, 12)):
        if books.random() < 0.75:
            yield box((-0.1, 0.13), (y, y + 0.055), (z, z + books.uniform(0.18, 0.27)), books.choice(tones))


def _refrigerator() -> Shapes:
    yield box((-0.32, 0.26), (-0.34, 0.34), (0.05, 1.75))
    yield box((-0.3, 0.275), (-0.33, 0.33), (0, 1.74), _DARK)
    for low, high, handle in ((0.07, 1.17, (0.7, 1.1)), (1.2, 1.75, (1.27, 1.55))):
        yield box((0.275, 0.33), (-0.34, 0.34), (low, high))
        yield box((0.33, 0.37), (-0.28, -0.24), handle, _WHITE)


def _washing_machine() -> Shapes:
    yield box((-0.3, 0.3), (-0.3, 0.3), (0, 0.85))
    yield box((0.3, 0.305), (-0.28, 0.28), (0.71, 0.83), _WHITE)
    yield ring((0.305, 0, 0.38), (1, 0, 0), 0.19, 0.032, _WHITE)
    yield rod((0.3, 0, 0.38), (0.315, 0, 0.38), 0.18, _GLASS)
    yield rod((0.3, 0, 0.77), (0.33, 0, 0.77), 0.041, _METAL)
    yield box((0.305, 0.31), (0.1, 0.24), (0.745, 0.795), _DARK)


def _chest_of_drawers() -> Shapes:
    yield from _legs(0.18, 0.4, 0.1, 0.03)
    yield box((-0.22, 0.21), (-0.45, 0.45), (0.08, 0.95))
    yield box((0.21, 0.215), (-0.42, 0.42), (0.11, 0.92), _DARK)
    for z in (0.125, 0.325, 0.525, 0.725):
        yield box((0.21, 0.23), (-0.405, 0.405), (z, z + 0.18))
        yield from (blob((0.245, y, z + 0.09), 0.025, _WHITE) for y in (-0.2, 0.2))


def _television() -> Shapes:
    yield from _legs(0.16, 0.5, 0.2, 0.025)
    yield box((-0.2, 0.2), (-0.58, 0.58), (0.18, 0.42))
    yield box((-0.1, 0.1), (-0.22, 0.22), (0.42, 0.44), _DARK)
    yield box((-0.03, 0.01), (-0.05, 0.05), (0.44, 0.6), _DARK)
    yield box((-0.02, 0.03), (-0.56, 0.56), (0.54, 1.2), _DARK)
    yield box((0.03, 0.034), (-0.53, 0.53), (0.57, 1.17), _GLASS)


def _piano() -> Shapes:
    yield box((-0.3, 0.05), (-0.74, 0.74), (0, 1.22))
    yield box((-0.31, 0.08), (-0.76, 0.76), (1.22, 1.25))
    yield box((0.05, 0.33), (-0.74, 0.74), (0.6, 0.69))
    yield box((0.1, 0.335), (-0.67, 0.67), (0.69, 0.725), _WHITE)
    for key, y in enumerate(np.linspace(-0.63, 0.6, 28)):
        if key % 7 not in (2, 6):  # An octave has five black keys.
            yield box((0.1, 0.25), (y, y + 0.024), (0.72, 0.745), _DARK)
    yield from (rod((0.27, y, 0), (0.27, y, 0.6), 0.035) for y in (-0.68, 0.68))
    yield from (box((0.05, 0.16), (y - 0.02, y + 0.02), (0.04, 0.06), _METAL) for y in (-0.1, 0, 0.1))
    yield box((0.05, 0.06), (-0.2, 0.2), (0.82, 1.08), _WHITE)


def _toilet() -> Shapes:
    bowl = turned((0, 0), (0.14, 0), (0.11, 0.15), (0.2, 0.33), (0.2, 0.39), (0.14, 0.39), (0, 0.22), x=0.08)
    yield Shape(bowl.triangles * (1.25, 1, 1), None)
    yield Shape(ring((0.08, 0, 0.405), (0, 0, 1), 0.17, 0.032).triangles * (1.25, 1, 1), _WHITE)
    yield box((-0.32, 0), (-0.11, 0.11), (0, 0.39))
    yield box((-0.34, -0.15), (-0.22, 0.22), (0.39, 0.77))
    yield box((-0.35, -0.14), (-0.235, 0.235), (0.77, 0.8), _WHITE)
    yield rod((-0.25, 0, 0.8), (-0.25, 0, 0.815), 0.03, _METAL)


def _person() -> Shapes:
    for side in _BOTH:
        yield blob((0.06, side * 0.1, 0.045), (0.15, 0.058, 0.048), _DARK)
        yield rod((0, side * 0.1, 0.05), (0, side * 0.085, 0.92), 0.072, _GLASS)
        yield blob((0, side * 0.2, 1.39), 0.065)
        yield rod((0, side * 0.21, 1.39), (0.01, side * 0.25, 1.1), 0.05)
        yield rod((0.01, side * 0.25, 1.11), (0.2, side * 0.24, 0.95), 0.042)
        yield blob((0.23, side * 0.24, 0.92), 0.05, _SKIN)
        yield blob((0.098, side * 0.042, 1.635), 0.019, _DARK)
    torso = turned((0, 0.86), (0.18, 0.86), (0.17, 1.1), (0.2, 1.38), (0.15, 1.45), (0, 1.47))
    yield Shape(torso.triangles * (0.62, 1, 1), None)
    yield from (blob((0.112, 0, z), 0.016, _WHITE) for z in (1, 1.12, 1.24, 1.35))
    yield rod((0, 0, 1.44), (0, 0, 1.55), 0.048, _SKIN)
    yield blob((0.01, 0, 1.61), (0.105, 0.095, 0.125), _SKIN)
    yield blob((-0.025, 0, 1.645), (0.105, 0.103, 0.11), (58, 38, 26))
    yield blob((0.118, 0, 1.6), (0.028, 0.017, 0.024), _SKIN)
    yield blob((0.1, 0, 1.552), (0.012, 0.034, 0.01), (130, 50, 50))


def _bicycle() -> Shapes:
    rear, front, crank, seat, head = (
        (-0.52, 0, 0.35),
        (0.54, 0, 0.35),
        (-0.1, 0, 0.3),
        (-0.24, 0, 0.82),
        (0.37, 0, 0.84),
    )
    for hub in (rear, front):
        yield ring(hub, (0, 1, 0), 0.32, 0.028, _DARK)
        for turn in np.linspace(0, math.pi, 6, endpoint=False):
            spoke = 0.3 * np.array([math.cos(turn), 0, math.sin(turn)])
            yield rod(tuple(hub - spoke), tuple(hub + spoke), 0.004, _METAL)
    for start, end in ((rear, crank), (rear, seat), (crank, seat), (seat, head), (crank, head), (head, front)):
        yield rod(start, end, 0.03)
    yield rod(head, (0.33, 0, 1), 0.025)
    yield rod((0.33, -0.27, 1), (0.33, 0.27, 1), 0.02, _DARK)
    yield rod(seat, (-0.27, 0, 0.92), 0.015, _METAL)
    yield blob((-0.27, 0, 0.94), (0.14, 0.08, 0.035), _DARK)
    yield rod((-0.1, -0.03, 0.3), (-0.1, 0.03, 0.3), 0.09, _METAL)


def _floor_lamp() -> Shapes:
    yield turned((0, 0), (0.17, 0), (0.17, 0.03), (0.02, 0.06), (0.02, 1.3), (0, 1.3), colour=_DARK)
    yield turned((0, 1.22), (0.25, 1.2), (0.13, 1.55), (0, 1.54))


def _potted_plant() -> Shapes:
    leaves = Random(0)
    yield turned((0, 0), (0.14, 0), (0.2, 0.31), (0.22, 0.31), (0.22, 0.37), (0.18, 0.37), (0.18, 0.33), (0, 0.33))
    yield rod((0, 0, 0.3), (0, 0, 0.345), 0.18, _DARK)
    yield rod((0, 0, 0.3), (0, 0, 0.85), 0.014, _WOOD)
    for number in range(22):
        turn, rise = number * 2.4, leaves.uniform(0.3, 0.8) + number / 25
        along = np.array([math.cos(turn), math.sin(turn), rise]) / math.hypot(1, rise)
        centre = along * 0.16 + (0, 0, 0.45 + number * 0.019)
        yield blob(tuple(centre), (0.03, 0.055, 0.16), _LEAF if number % 2 else (74, 136, 58), tuple(along))


def _ball() -> Shapes:
    yield blob((0, 0, 0.25), 0.25)
    yield from (ring((0, 0, 0.25), axis, 0.244, 0.01, _WHITE) for axis in ((1, 0, 0.5), (-0.5, 0, 1)))


def _suitcase() -> Shapes:
    yield box((-0.12, 0.12), (-0.21, 0.21), (0.06, 0.64))
    yield box((-0.012, 0.012), (-0.215, 0.215), (0.055, 0.645), _DARK)
    yield from (rod((x, y, 0.12), (x, y, 0.58), 0.014) for x, y in product((-0.12, 0.12), (-0.14, -0.05, 0.05, 0.14)))
    yield from (blob((x, y, 0.035), 0.035, _DARK) for x, y in product((-0.09, 0.09), (-0.17, 0.17)))
    yield from (rod((-0.07, y, 0.6), (-0.07, y, 0.9), 0.013, _DARK) for y in (-0.1, 0.1))
    yield rod((-0.07, -0.115, 0.9), (-0.07, 0.115, 0.9), 0.02, _DARK)


def _traffic_cone() -> Shapes:
    yield box((-0.19, 0.19), (-0.19, 0.19), (0, 0.035))
    yield turned((0, 0.03), (0.145, 0.03), (0.025, 0.7), (0, 0.7))
    yield turned((0.094, 0.33), (0.071, 0.46), colour=_WHITE)


def _vase() -> Shapes:
    outside = ((0.09, 0), (0.1, 0.03), (0.17, 0.2), (0.185, 0.3), (0.15, 0.42), (0.065, 0.53), (0.06, 0.6), (0.11, 0.7))
    yield turned((0, 0), *outside, (0.095, 0.7), (0, 0.55))


def _barrel() -> Shapes:
    yield turned((0, 0), (0.24, 0), (0.29, 0.22), (0.305, 0.43), (0.29, 0.64), (0.24, 0.86), (0.22, 0.83), (0, 0.83))
    hoops = ((0.252, 0.06), (0.293, 0.27), (0.293, 0.59), (0.252, 0.8))
    yield from (ring((0, 0, z), (0, 0, 1), radius, 0.016, _DARK) for radius, z in hoops)


def _stepladder() -> Shapes:
    for a, b in product(_BOTH, _BOTH):
        yield rod((a * 0.4, b * 0.24, 0), (a * 0.06, b * 0.19, 1.4), 0.028)
    for side, z in product(_BOTH, (0.28, 0.56, 0.84, 1.12)):
        x, y = side * (0.4 - z * 0.243), 0.24 - z * 0.036
        yield box((x - 0.045, x + 0.045), (-y, y), (z - 0.018, z + 0.018))
    yield box((-0.12, 0.12), (-0.23, 0.23), (1.38, 1.43))


def _gift_box() -> Shapes:
    yield box((-0.2, 0.2), (-0.2, 0.2), (0, 0.34))
    yield box((-0.215, 0.215), (-0.215, 0.215), (0.28, 0.36))
    yield box((-0.218, 0.218), (-0.03, 0.03), (0, 0.363), _WHITE)
    yield box((-0.03, 0.03), (-0.218, 0.218), (0, 0.363), _WHITE)
    yield from (ring((side * 0.045, side * 0.045, 0.41), (1, -1, 0), 0.05, 0.015, _WHITE) for side in _BOTH)


MODELS = (
    FurnitureModel("chair", _chair, has_front=True, comes_in_numbers=True),
    FurnitureModel(
        "person", _person, (0.92, 1.08), has_front=True, comes_in_numbers=True, wording="the person in {colour}"
    ),
    FurnitureModel("sofa", _sofa, has_front=True),
    FurnitureModel("toilet", _toilet, has_front=True),
    FurnitureModel("bicycle", _bicycle, has_front=True),
    FurnitureModel("table", _table, (0.9, 1.1)),
    FurnitureModel("bed", _bed, is_flat_behind=True),
    FurnitureModel("bookcase", _bookcase, (0.8, 1.15), has_front=True, is_flat_behind=True),
    FurnitureModel("refrigerator", _refrigerator, (0.85, 1.1), has_front=True, is_flat_behind=True),
    FurnitureModel("washing machine", _washing_machine, has_front=True, is_flat_behind=True),
    FurnitureModel("chest of drawers", _chest_of_drawers, (0.85, 1.2), has_front=True, is_flat_behind=True),
    FurnitureModel("television", _television, (0.85, 1.15), True, True, wording="the television on the {colour} stand"),
    FurnitureModel("piano", _piano, is_flat_behind=True),  # Its left may be taken for its player's.
    FurnitureModel("floor lamp", _floor_lamp, (0.75, 1.2), comes_in_numbers=True),
    FurnitureModel(
        "potted plant", _potted_plant, (0.65, 1.4), comes_in_numbers=True, wording="the plant in the {colour} pot"
    ),
    FurnitureModel("ball", _ball, (0.75, 1.5), comes_in_numbers=True),
    FurnitureModel("suitcase", _suitcase, (0.8, 1.25), comes_in_numbers=True),
    FurnitureModel("traffic cone", _traffic_cone, (0.7, 1.35), comes_in_numbers=True),
    FurnitureModel("vase", _vase, (0.7, 1.4), comes_in_numbers=True),
    FurnitureModel("barrel", _barrel, (0.7, 1.15), comes_in_numbers=True),
    FurnitureModel("gift box", _gift_box, (0.8, 1.45), comes_in_numbers=True),
    FurnitureModel("stepladder", _stepladder, (0.8, 1.3)),
)
