"""A walk through a furnished home, with small things where the walk will show them."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.clips import FRAME_SIZE, CameraPath, SceneClip, name_of
from spatial_tasks.generate.drafts import shuffled
from spatial_tasks.generate.floor_plan import FloorPlan
from spatial_tasks.generate.ladders import AREA
from spatial_tasks.generate.rooms.furniture import PAINTS
from spatial_tasks.generate.rooms.homes.building import floor_plan, walk_through
from spatial_tasks.generate.rooms.homes.furnishing import furniture_of, standing
from spatial_tasks.generate.rooms.homes.studio import HomeStudio
from spatial_tasks.generate.rooms.layout import Placed
from spatial_tasks.generate.world import FRAMES, Array, frame_times

_SCALES = {
    "chair": 1,
    "floor lamp": 0.9,
    "potted plant": 0.95,
    "ball": 1.2,
    "suitcase": 1,
    "vase": 1.1,
    "gift box": 1.1,
}
_RADIUS_M = 0.35
"""Each of those kinds fits in a circle of this size."""
_CANDIDATES = 120


class _HomeLevel(NamedTuple):
    rooms: int
    look_around_deg: float
    counts: tuple[int, ...]
    """How many small things it has of each of some kinds."""
    plans: int = 1
    """Of so many, it has the one whose rooms differ most. An open area's twin needs a room thrice as large."""


_LEVELS = (_HomeLevel(3, 35, (3, 2, 1, 1)), _HomeLevel(4, 15, (4, 3, 2, 1)), _HomeLevel(5, 0, (5, 4, 3, 2, 1), 10))


def walk_clip(name: str, level: int, frames: int = FRAMES) -> SceneClip:
    random, home = Random(f"walk {name}"), _LEVELS[level - 1]
    plans = (floor_plan(home.rooms, partial(AREA.drawn, level, random), random) for _ in range(home.plans))
    plan = max(plans, key=_ratio_of_areas)
    track = walk_through(plan, home.look_around_deg, random)
    path = CameraPath(track, random.uniform(1.45, 1.65), random.uniform(-21, -17), random.uniform(80, 88))
    in_doorways = [one.middle + one.direction * by for one in plan.doorways for by in (-0.6, 0, 0.6)]
    ways = np.concatenate([track.places, in_doorways])
    furniture = furniture_of(plan, ways, random)

    free = _places_on_show(plan, path, ways, furniture, random)
    kinds, small = shuffled(random, _SCALES), []
    counts = zip(kinds, home.counts, strict=False)
    wanted = [(kind, paint) for kind, count in counts for paint in random.sample(list(PAINTS), count)]
    for kind, paint in shuffled(random, wanted):
        if free:
            small.append(standing(kind, paint, free[0], random.uniform(0, 360), _SCALES[kind]))
            free = [other for other in free if math.dist(free[0], other) > 2 * _RADIUS_M + 0.1]
    lacking = zip(kinds[len(home.counts) :], free, strict=False)
    spares = [standing(kind, random.choice(list(PAINTS)), place, 0, _SCALES[kind]) for kind, place in lacking]
    return SceneClip(
        name,
        plan,
        path,
        [one.thing for one in shuffled(random, [*furniture, *small])],
        partial(HomeStudio, looks=[*furniture, *small, *spares]),
        fixed=frozenset(name_of(one.thing) for one in furniture),
        vacancies=free,
        spares=[one.thing for one in spares],
        frames=frames,
    )


def _ratio_of_areas(plan: FloorPlan) -> float:
    """The first room is left out, since its area is never asked."""
    areas = [room.area for room in plan.rooms[1:]]
    return max(areas) / min(areas)


def _places_on_show(
    plan: FloorPlan, path: CameraPath, ways: Array, furniture: Sequence[Placed], random: Random
) -> list[Array]:
    """Return free places, one of each room in turn, at which a thing is whole in a frame from its own room."""
    cameras = [path.camera_at(seconds) for seconds in frame_times(FRAMES)]
    found: list[list[Array]] = []
    for room in plan.rooms:
        shares = np.reshape([random.random() for _ in range(2 * _CANDIDATES)], (-1, 2))
        places = room.low + _RADIUS_M + shares * (room.sides - 2 * _RADIUS_M)
        feet = np.column_stack([places, np.zeros(len(places))])
        is_free = np.linalg.norm(places[:, None] - ways, axis=-1).min(axis=1) > _RADIUS_M + 0.35
        for one in furniture:
            is_free &= one.thing.distance_to(feet) > _RADIUS_M + 0.25
        is_shown = np.zeros(len(places), bool)
        for camera in (camera for camera in cameras if room.holds(camera.position, -0.3)):
            depths, across = camera.own(feet)[:, 2], camera.project(feet)[:, 0] / FRAME_SIZE[0]
            is_shown |= (depths > 2) & (depths < 4.4) & (across > 0.1) & (across < 0.9)
        found.append(list(places[is_free & is_shown]))
    return [place for each in zip_longest(*shuffled(random, found)) for place in each if place is not None]
