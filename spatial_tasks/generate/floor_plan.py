"""A home's rooms and doorways, and the routes through them. Its walls run along the world's x and y."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path

from spatial_tasks.generate.world import Array, angle_deg

WALL_M, DOOR_WIDTH_M, DOOR_HEIGHT_M = 0.12, 1.0, 2.1
MIRROR = np.array([1, -1])
_WAYS = ("ahead", "left", "back", "right")


class Floor(NamedTuple):
    """A room, by two corners of its floor."""

    low: Array
    high: Array

    @property
    def middle(self) -> Array:
        return np.asarray((self.low + self.high) / 2)

    @property
    def sides(self) -> Array:
        return np.asarray(self.high - self.low)

    @property
    def area(self) -> float:
        return float(self.sides.prod())

    def holds(self, points: Array, margin: float = 0) -> Array:
        """Tell of each point whether it is at least `margin` inside."""
        return np.asarray(((points[..., :2] >= self.low + margin) & (points[..., :2] <= self.high - margin)).all(-1))


class Doorway(NamedTuple):
    start: int
    end: int
    """The numbers of the rooms that it joins."""
    middle: Array
    direction: Array
    """Through it, from `start` to `end`."""

    @property
    def sill(self) -> Array:
        """A point just above the floor in its middle."""
        return np.array([*self.middle, 0.02])

    def reversed(self) -> "Doorway":
        return Doorway(self.end, self.start, self.middle, -self.direction)


@dataclass(frozen=True)
class FloorPlan:
    rooms: Sequence[Floor]
    """In the order in which a walk comes to them."""
    doorways: Sequence[Doorway]
    height: float
    square_cm: int
    """Every floor is laid in squares of this size."""

    def room_at(self, point: Array) -> int:
        """Return the number of the room that a point is in, or nearest to."""
        outside = [np.maximum(room.low - point[:2], point[:2] - room.high).max() for room in self.rooms]
        return int(np.argmin(outside))

    def exits(self, room: int) -> list[Doorway]:
        both_ways = [*self.doorways, *(doorway.reversed() for doorway in self.doorways)]
        return [doorway for doorway in both_ways if doorway.start == room]

    def doorways_along(self, rooms: Sequence[int]) -> list[Doorway]:
        return [next(one for one in self.exits(start) if one.end == end) for start, end in pairwise(rooms)]

    def shortest_route(self, start: int, end: int) -> list[Doorway] | None:
        """Return the route through the fewest doorways, or None if another is as short."""
        steps = self._doorways_between
        on_the_way = np.flatnonzero(steps[start] + steps[end] == steps[start, end])
        if len(on_the_way) > steps[start, end] + 1:
            return None
        return self.doorways_along(sorted(map(int, on_the_way), key=steps[start].__getitem__))

    @cached_property
    def _doorways_between(self) -> Array:
        links = np.zeros((len(self.rooms), len(self.rooms)))
        for doorway in self.doorways:
            links[doorway.start, doorway.end] = 1
        return np.asarray(shortest_path(links, directed=False, unweighted=True))

    def mirrored(self) -> "FloorPlan":
        rooms = [Floor(*np.sort([room.low * MIRROR, room.high * MIRROR], axis=0)) for room in self.rooms]
        doorways = [one._replace(middle=one.middle * MIRROR, direction=one.direction * MIRROR) for one in self.doorways]
        return replace(self, rooms=rooms, doorways=doorways)


def ways_along(route: Sequence[Doorway], facing: Array) -> list[str]:
    """Say of each doorway which wall it is in, as one faces on coming into its room: ahead, left, back or right."""
    directions = [facing, *(doorway.direction for doorway in route)]
    return [_WAYS[round(angle_deg(before, after) / 90) % 4] for before, after in pairwise(directions)]
