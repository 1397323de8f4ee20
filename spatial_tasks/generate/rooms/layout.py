"""Choose where a room's cameras and things stand. A layout is as likely as its mirror image."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.rooms.furniture import MODELS, PAINTS, FurnitureModel
from spatial_tasks.generate.rooms.tracer import Mesh
from spatial_tasks.generate.world import Array, Camera, Sighting, Thing, angle_deg

IMAGE_SIZE = (640, 480)
_STATIONS = 4
_SMALLEST_PX = 36
_GAP_M, _FROM_CAMERAS_M, _FROM_WALLS_M = 0.3, 1.6, 0.03


@dataclass(frozen=True)
class Placed:
    thing: Thing
    model: FurnitureModel
    paint: str

    @cached_property
    def mesh(self) -> Mesh:
        thing, model = self.thing, self.model
        axes, foot = thing.axes * (thing.size / model.size)[:, None], thing.centre * (1, 1, 0)
        triangles = (model.triangles.reshape(-1, 3) @ axes + foot).reshape(-1, 3, 3)
        return Mesh(triangles, model.colours(self.paint), model.hull @ axes + foot)

    def as_recognised(self, sighting: Sighting, camera: Camera) -> Sighting:
        """Give it a share of 0 if it is too small to recognise, or is seen from a side that says nothing."""
        left, top, right, bottom = sighting.box
        towards = (camera.position - self.thing.centre)[:2]
        squareness = towards @ self.thing.axes[0, :2] / np.linalg.norm(towards)
        is_blank = self.model.is_flat_behind and squareness < 0.45
        is_end_on = self.thing.kind == "bicycle" and abs(squareness) > 0.9
        is_small = max(right - left, bottom - top) < _SMALLEST_PX
        return sighting._replace(share=0) if is_blank or is_end_on or is_small else sighting


class _Pose(NamedTuple):
    position: Array
    heading_deg: float
    pitch_deg: float
    field_deg: float

    def camera(self) -> Camera:
        return Camera.level(**self._asdict(), size=IMAGE_SIZE)


def cameras_in(size: Array, random: Random) -> list[Camera]:
    """Return cameras that look inwards from around the room, and two of them again after one simple movement."""
    start, poses = random.uniform(0, 360), []
    for number in range(_STATIONS):
        around = start + number * 70 + random.uniform(-15, 15)
        outwards = np.array([math.cos(math.radians(around)), math.sin(math.radians(around))])
        place = size[:2] / 2 + outwards * np.min((size[:2] / 2 - 0.85) / np.abs(outwards))
        heading, field = around + 180 + random.uniform(-15, 15), random.uniform(52, 92)
        poses.append(_Pose(np.array([*place, random.uniform(1.6, 2.1)]), heading, random.uniform(-20, -14), field))
    ways = random.sample(("sideways", "ahead", "turn", "tilt"), 2)
    moved = [_moved(pose, way, random) for pose, way in zip(random.sample(poses, 2), ways, strict=True)]
    return [pose.camera() for pose in random.sample([*poses, *moved], _STATIONS + 2)]


def _moved(pose: _Pose, way: str, random: Random) -> _Pose:
    amount = random.choice((-1, 1)) * random.uniform(0.75, 1)
    if way == "turn":
        return pose._replace(heading_deg=pose.heading_deg + amount * pose.field_deg / 3)
    if way == "tilt":
        return pose._replace(pitch_deg=pose.pitch_deg + amount * 13)
    direction = math.radians(pose.heading_deg + 90 if way == "sideways" else pose.heading_deg)
    return pose._replace(
        position=pose.position + 0.8 * amount * np.array([math.cos(direction), math.sin(direction), 0])
    )


def things_in(size: Array, cameras: Sequence[Camera], random: Random) -> list[Placed]:
    """Return things that touch neither each other nor a camera. No two of a kind have one colour."""
    against_walls = random.sample([model for model in MODELS if model.is_flat_behind], 3)
    singles = random.sample([model for model in MODELS if not (model.is_flat_behind or model.comes_in_numbers)], 2)
    several = random.sample([model for model in MODELS if model.comes_in_numbers], 4)
    counts = [1] * 5 + [random.randint(3, 5), 2, random.randint(1, 2), 1]
    placed: list[Placed] = []
    for model, count in zip([*against_walls, *singles, *several], counts, strict=True):
        for paint in random.sample(list(PAINTS), count):
            for thing in _tries(model, paint, size, random):
                if is_free(thing, size, cameras, placed):
                    placed.append(Placed(thing, model, paint))
                    break
    return random.sample(placed, len(placed))


def is_free(thing: Thing, room: Array, cameras: Sequence[Camera], others: Sequence[Placed]) -> bool:
    """Tell whether a thing is inside a room, away from its cameras, and apart from its other things."""
    if not ((thing.corners[:, :2] > 0).all() and (thing.corners < room).all()):
        return False
    eyes = np.array([camera.position * (1, 1, 0) for camera in cameras])
    return thing.distance_to(eyes).min() > _FROM_CAMERAS_M and all(are_apart(thing, one.thing) for one in others)


def against_wall(thing: Thing, wall: int, room: Array) -> Thing:
    """Return a thing with its back to the middle of a wall."""
    turned = thing.turned(90 * wall - angle_deg(np.array([1, 0]), thing.axes[0]))
    to_wall = room[wall % 2] / 2 - thing.size[0] / 2 - _FROM_WALLS_M
    return turned.moved_to(room[:2] / 2 - to_wall * turned.axes[0, :2])


def has_its_back_to_a_wall(thing: Thing, room: Array) -> bool:
    ahead = thing.axes[0, :2]
    behind = thing.centre[:2] - ahead * (thing.size[0] / 2 + _FROM_WALLS_M)
    axis = np.abs(ahead).argmax()
    wall = 0 if ahead[axis] > 0 else room[axis]
    return math.isclose(abs(ahead[axis]), 1) and math.isclose(behind[axis], wall, abs_tol=1e-9)


def _tries(model: FurnitureModel, paint: str, room: Array, random: Random) -> Iterator[Thing]:
    size, name = model.size * random.uniform(*model.scales), model.wording.format(colour=paint, kind=model.kind)
    for _ in range(30):
        place, heading = np.array([random.uniform(0.5, side - 0.5) for side in room[:2]]), random.uniform(0, math.tau)
        if model.is_flat_behind:
            wall = random.randrange(4)
            heading, from_wall = wall * math.pi / 2, size[0] / 2 + _FROM_WALLS_M
            place[wall % 2] = from_wall if wall < 2 else room[wall % 2] - from_wall
        cos, sin = math.cos(heading), math.sin(heading)
        axes = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        yield Thing(model.kind, np.array([*place, size[2] / 2]), size, axes, name, model.has_front)


def are_apart(first: Thing, second: Thing) -> bool:
    """Tell whether a gap shows between two footprints, along one of their sides."""
    if math.dist(first.centre[:2], second.centre[:2]) > (sum(first.size[:2]) + sum(second.size[:2])) / 2 + _GAP_M:
        return True
    sides = np.concatenate([first.axes[:2], second.axes[:2]]).T
    one, other = first.corners @ sides, second.corners @ sides
    return bool((np.maximum(one.min(axis=0) - other.max(axis=0), other.min(axis=0) - one.max(axis=0)) > _GAP_M).any())
