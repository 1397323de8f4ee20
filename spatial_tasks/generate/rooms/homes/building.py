"""Lay out a home as rooms on a grid, and find a camera's path through it. A home is as likely as its mirror image."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise
from random import Random

import numpy as np
from scipy.ndimage import gaussian_filter1d

from spatial_tasks.generate.clips import Track
from spatial_tasks.generate.floor_plan import WALL_M, Doorway, Floor, FloorPlan
from spatial_tasks.generate.world import CLIP_SECONDS, Array

SQUARES_CM = (40, 50, 60, 75)
_SHORTEST_M, _LONGEST_M = 2.9, 7.0
_STEP_M = 0.05
_WAIT_S = 0.6
"""The camera stands still for so long, so that the first frame faces a wall squarely."""
_DEGREES_FOR_A_METRE = 45
"""Turning by so much takes the camera as long as walking a metre."""

_Square = tuple[int, int]


def floor_plan(size: int, draw_area: Callable[[], float], random: Random) -> FloorPlan:
    """Make a chain of so many rooms that turns at least twice. Any two neighbours have a doorway."""
    cells = _chain(size, random)
    while not (sides := _sides(cells, [draw_area() for _ in cells], random)):
        pass
    rooms = []
    for cell in cells:
        low = [sum(side + WALL_M for place, side in sides[axis].items() if place < cell[axis]) for axis in (0, 1)]
        rooms.append(Floor(np.array(low, float), np.add(low, [sides[axis][cell[axis]] for axis in (0, 1)])))
    doorways = [
        _doorway(rooms, start, end, np.subtract(cells[end], cells[start]), random)
        for start, end in combinations(range(len(cells)), 2)
        if math.dist(cells[start], cells[end]) == 1
    ]
    return FloorPlan(rooms, doorways, random.uniform(2.5, 2.9), random.choice(SQUARES_CM))


def _sides(cells: Sequence[_Square], areas: Sequence[float], random: Random) -> list[dict[int, float]]:
    """Return the widths of the grid's columns and rows, or nothing if a room would be too narrow or too long.

    A room has its area if it is the first of its column or of its row.
    """
    sides: list[dict[int, float]] = [{0: math.sqrt(areas[0]) * random.uniform(0.85, 1.15)}, {}]
    for cell, area in zip(cells, areas, strict=True):
        for axis in (0, 1):
            if cell[axis] not in sides[axis]:
                sides[axis][cell[axis]] = area / sides[1 - axis][cell[1 - axis]]
    is_sound = all(_SHORTEST_M <= side <= _LONGEST_M for widths in sides for side in widths.values())
    return sides if is_sound else []


def _chain(rooms: int, random: Random) -> list[_Square]:
    while True:
        turns = [random.choice((1, 1j, 1j, -1j, -1j)) for _ in range(rooms - 1)]
        cells = [(round(place.real), round(place.imag)) for place in np.cumsum([0, *np.cumprod(turns)])]
        if len(set(cells)) == rooms and sum(turn != 1 for turn in turns) >= 2:
            return cells


def _doorway(rooms: Sequence[Floor], start: int, end: int, direction: Array, random: Random) -> Doorway:
    room, along = rooms[start], np.abs(direction[::-1])
    middle = room.middle + direction * (room.sides + WALL_M) / 2
    return Doorway(start, end, middle + along * (room.sides / 2 - 1) * random.uniform(-1, 1), direction)


def walk_through(plan: FloorPlan, look_around_deg: float, random: Random) -> Track:
    """Go from the first room's wall, heading along x, through each room in turn, and look to both sides in each."""
    route = plan.doorways_along(range(len(plan.rooms)))
    first = plan.rooms[0]
    corners = [np.array([first.low[0] + 0.3, first.middle[1]])]
    for doorway in route:
        corners += [plan.rooms[doorway.start].middle, *(doorway.middle + doorway.direction * by for by in (-0.8, 0.8))]
    places = gaussian_filter1d(evenly_along(np.array(corners), _STEP_M), 0.35 / _STEP_M, axis=0, mode="nearest")
    # It looks at where it will be a little later, and at last into the room that it has come to.
    onward = np.concatenate([places, evenly_along(np.array([places[-1], plan.rooms[-1].middle]), _STEP_M)[1:]])
    ahead = onward[np.minimum(np.arange(len(places)) + round(1.2 / _STEP_M), len(onward) - 1)] - places
    headings = np.degrees(np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0])))
    rooms = np.array([plan.room_at(place) for place in places])
    for room in range(1, len(plan.rooms) - 1):
        inside = rooms == room
        headings[inside] += random.choice((-1, 1)) * look_around_deg * np.sin(np.linspace(0, math.tau, inside.sum()))
    last_looks = headings[-1] + random.choice((-1, 1)) * (25 + look_around_deg / 2) * np.array([1, -1])
    headings = np.concatenate([[0], gaussian_filter1d(headings, 4, mode="nearest"), last_looks])
    places = np.concatenate([places[:1], places, places[[-1, -1]]])
    efforts = np.hypot(np.linalg.norm(np.diff(places, axis=0), axis=1), np.diff(headings) / _DEGREES_FOR_A_METRE)
    shares = np.cumsum([0, *efforts]) / efforts.sum()
    return Track(_WAIT_S + shares * (CLIP_SECONDS - _WAIT_S), places, headings)


def evenly_along(corners: Array, step_m: float) -> Array:
    """Return points on the line through some corners, about a step apart."""
    gone = np.cumsum([0, *(math.dist(one, other) for one, other in pairwise(corners))])
    wanted = np.linspace(0, gone[-1], max(2, round(gone[-1] / step_m) + 1))
    return np.column_stack([np.interp(wanted, gone, along) for along in corners.T])
