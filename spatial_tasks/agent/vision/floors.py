"""Where pixels lie on an indoor floor, by perspective alone, and how the floors of several views fit together."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Floats, View
from spatial_tasks.agent.vision.lines import calibration
from spatial_tasks.agent.vision.poses import Shot
from spatial_tasks.agent.vision.steps import levelled

_LEAST_DIP = math.tan(math.radians(4))
_MOST_MISFIT = 0.3
"""How far the shared spots may be from their places in the other view, as a share of their spread."""

Place = complex
"""To the right of a camera, plus i times forward of it, in that camera's heights above the floor."""


class FloorInView(NamedTuple):
    shot: Shot
    level: Floats
    """From the camera's axes to those of a level camera with the same heading."""
    along_a_wall: Place
    """A unit vector."""

    @classmethod
    def of(cls, view: View, focal_px: float | None) -> "FloorInView":
        """The focal length is only needed for an image whose edges do not show it."""
        focal_px = None if calibration(view) else focal_px
        lens, level = calibration(view, focal_px), levelled(view, focal_px)
        if not (lens and level):
            remedy = "" if focal_px else " If it looks squarely at a wall, they will once you give focal_length_px."
            raise ToolError(f"The straight edges do not show how the floor lies.{remedy}")
        right, _, forward = level.apply(lens.axes[0])
        return cls(Shot(view, lens.focal_px), level.as_matrix(), complex(right, forward))

    def place_of(self, pixel: tuple[float, float]) -> Place:
        """The pixel may lie outside the image, as the foot of something that is cut off does."""
        right, down, forward = self.level @ self.shot.rays(np.array([pixel], float))[0]
        if down < _LEAST_DIP * math.hypot(right, forward):
            raise ToolError(f"{list(pixel)} is above the horizon or too near it to be on the floor.")
        return complex(right, forward) / float(down)


class Station(NamedTuple):
    """A camera on the first camera's floor. A place of its own lies at `place + factor * own` there."""

    place: Place
    factor: complex
    """Its angle is the camera's turn to the left, and its size is the camera's height."""
    miss: float = 0
    """How far its shared spots lie from their known places, on average."""


def joined(
    floors: Sequence[FloorInView], spots: Sequence[Mapping[str, Place]]
) -> tuple[list[Station], dict[str, Place]]:
    """Put each camera and each spot on the first camera's floor. Spots of one name are the same spot."""
    stations, known = [Station(0, 1)], dict(spots[0])
    for number, (floor, own) in enumerate(zip(floors[1:], spots[1:], strict=True), 2):
        if len(shared := [name for name in own if name in known]) < 2:
            raise ToolError(f"List number {number} needs two spots or more whose names an earlier list has.")
        here, there = np.array([own[name] for name in shared]), np.array([known[name] for name in shared])
        station = _fitted(here, there, floors[0].along_a_wall / floor.along_a_wall)
        if not station:
            raise ToolError(f"The shared spots of list number {number} do not agree. Check that each is on the floor.")
        stations.append(station)
        known = {name: station.place + station.factor * place for name, place in own.items()} | known
    return stations, known


def _fitted(here: Floats, there: Floats, wall_to_wall: complex) -> Station | None:
    """The walls give the turn exactly, but for a multiple of 90 degrees, so the spots only choose among those."""
    own, other = here - here.mean(), there - there.mean()
    if not (own.any() and other.any()):
        return None
    rough = np.vdot(own, other) / np.vdot(own, own)
    turn = min((wall_to_wall * 1j**quarters for quarters in range(4)), key=lambda one: abs(np.angle(rough / one)))
    factor = complex(turn * abs(rough))
    misses = np.abs(factor * own - other)
    if np.linalg.norm(misses) > _MOST_MISFIT * np.linalg.norm(other):
        return None
    return Station(complex(there.mean() - factor * here.mean()), factor, float(misses.mean()))
