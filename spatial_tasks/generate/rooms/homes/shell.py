"""A home's floors, walls and ceilings as triangles, each with the place of its paint in one atlas."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from spatial_tasks.generate.floor_plan import DOOR_HEIGHT_M, DOOR_WIDTH_M, WALL_M, Doorway, FloorPlan
from spatial_tasks.generate.rooms.homes.decor import Decor
from spatial_tasks.generate.rooms.surfaces import FRAME, PIXELS_PER_M, shaded
from spatial_tasks.generate.rooms.tracer import Tracer
from spatial_tasks.generate.world import Array, Thing

_PLAIN = {"ceiling": (222, 222, 218), "jamb": np.multiply(FRAME, 0.8), "sill": (150, 120, 88), "shadow": (84, 82, 80)}
"""The colours of what has no pattern. Each has a row of the atlas, in this order."""
_X, _Y, _Z = np.eye(3)
_DISC = np.array([(math.cos(turn), math.sin(turn), 0) for turn in np.linspace(0, math.tau, 17)])


class Patch(NamedTuple):
    triangles: Array
    to_atlas: Array
    """Takes (x, y, z, 1) to a column and a row of the atlas."""


class _Face(NamedTuple):
    """A floor, or a wall as seen from one room."""

    room: int
    origin: Array
    across: Array
    up: Array
    size: Array
    doors: Sequence[float] = ()
    """How far across it each of its doorways is."""
    is_outer: bool = False

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.size[0] * PIXELS_PER_M), round(self.size[1] * PIXELS_PER_M)

    def triangles(self) -> Array:
        """Cover all of it but its doorways."""
        edges = [0, *(door + side * DOOR_WIDTH_M / 2 for door in self.doors for side in (-1, 1)), self.size[0]]
        pieces = []
        for number in range(len(edges) - 1):
            bottom = DOOR_HEIGHT_M if number % 2 else 0
            corner = self.origin + edges[number] * self.across + bottom * self.up
            pieces.append(
                _quad(corner, (edges[number + 1] - edges[number]) * self.across, (self.size[1] - bottom) * self.up)
            )
        return np.concatenate(pieces)


class Shell:
    def __init__(self, plan: FloorPlan, seed: str) -> None:
        self._plan, self._seed = plan, seed
        self._faces = [face for room in range(len(plan.rooms)) for face in _faces_of(plan, room)]
        self.lamps = np.array([(*room.middle, 0.97 * plan.height) for room in plan.rooms], np.float32)

    @cached_property
    def patches(self) -> list[Patch]:
        found, row = [], len(_PLAIN)
        for face in self._faces:
            axes = PIXELS_PER_M * np.array([face.across, face.up])
            # A face has a border of one pixel, whose middle is half a pixel before its start.
            found.append(Patch(face.triangles(), np.column_stack([axes, (0.5, row + 0.5) - axes @ face.origin])))
            row += face.pixels[1] + 2
        for room in self._plan.rooms:
            ceiling = _quad(np.array([*room.low, self._plan.height]), room.sides[0] * _X, room.sides[1] * _Y)
            found.append(_plain(ceiling, "ceiling"))
        return [*found, *(patch for doorway in self._plan.doorways for patch in _lining(doorway))]

    def atlas(self, tracer: Tracer) -> Array:
        """Paint and light every face. The `tracer` has the things that cast shadows on the floors."""
        width = max(face.pixels[0] for face in self._faces) + 2
        rows = [np.broadcast_to(np.array(list(_PLAIN.values()), np.uint8)[:, None], (len(_PLAIN), width, 3))]
        for number, face in enumerate(self._faces):
            decor, random = Decor.drawn(Random(f"decor {self._seed} {face.room}")), Random(f"{self._seed} {number}")
            if face.up[2]:
                doors = [door * PIXELS_PER_M for door in face.doors]
                light = decor.brightness * (1 if face.across[0] else 0.9)
                lit = shaded(decor.wall(face.pixels, doors, face.is_outer, random), light)
            else:
                shadows = tracer.floor_light(*self._plan.rooms[face.room], self.lamps[face.room])
                square = self._plan.square_cm / 100 * PIXELS_PER_M
                lit = shaded(decor.floor(face.pixels, square, random), decor.brightness, shadows)
            rows.append(cv2.copyMakeBorder(lit, 1, 1, 1, width - 1 - face.pixels[0], cv2.BORDER_REPLICATE))
        return np.concatenate(rows)


def shadow_under(thing: Thing) -> Patch:
    """Return a dark disc, which shows where on the floor a thing is that moves."""
    middle = np.array([*thing.centre[:2], 0.003])
    rim = middle + _DISC * 0.42 * thing.size[:2].max()
    return _plain(np.stack([np.broadcast_to(middle, rim[1:].shape), rim[:-1], rim[1:]], axis=1), "shadow")


def _faces_of(plan: FloorPlan, number: int) -> Iterator[_Face]:
    room = plan.rooms[number]
    corner = np.array([*room.low, 0])
    yield _Face(number, corner, _X, _Y, room.sides)
    for axis, (outwards, across) in enumerate(((_X, _Y), (_Y, _X))):
        for side in (-1, 1):
            origin = corner + outwards * room.sides[axis] if side > 0 else corner
            exits = (one for one in plan.exits(number) if one.direction[axis] == side)
            doors = [float((one.middle - room.low)[1 - axis]) for one in exits]
            size = np.array([room.sides[1 - axis], plan.height])
            yield _Face(number, origin, across, _Z, size, doors, is_outer=not doors)


def _lining(doorway: Doorway) -> Iterator[Patch]:
    """Close the gap between the two sides of a wall."""
    through, across = np.array([*doorway.direction, 0]) * WALL_M, np.array([*doorway.direction[::-1], 0]) * DOOR_WIDTH_M
    corner, up = np.array([*doorway.middle, 0]) - through / 2 - across / 2, DOOR_HEIGHT_M * _Z
    yield _plain(_quad(corner, through, across), "sill")
    for start, along in ((corner, up), (corner + across, up), (corner + up, across)):
        yield _plain(_quad(start, through, along), "jamb")


def _quad(corner: Array, one: Array, other: Array) -> Array:
    return np.asarray(corner + np.array([(0 * one, one, one + other), (0 * one, one + other, other)]))


def _plain(triangles: Array, colour: str) -> Patch:
    return Patch(triangles, np.array([(0, 0, 0, 1), (0, 0, 0, list(_PLAIN).index(colour))]))
