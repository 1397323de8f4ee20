"""A large room in which a few things move, each at an even speed along a path of a known shape."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np

from spatial_tasks.generate import ladders
from spatial_tasks.generate.clips import FRAME_SIZE, CameraPath, SceneClip, Track, name_of
from spatial_tasks.generate.floor_plan import Floor, FloorPlan
from spatial_tasks.generate.rooms.furniture import PAINTS
from spatial_tasks.generate.rooms.homes.building import SQUARES_CM
from spatial_tasks.generate.rooms.homes.furnishing import OTHER_ROOMS, along_the_walls, standing
from spatial_tasks.generate.rooms.homes.studio import HomeStudio
from spatial_tasks.generate.world import CLIP_SECONDS, FRAMES, Array

_SCALES = {"ball": 1.4, "suitcase": 1.1, "barrel": 0.95}
_MOVERS = (3, 4, 4)
_SWEEPS_DEG = (0, 25, 60)
"""How far the camera goes around the middle of the room, at each level."""
_ROOM_M, _ARENA_M, _CAMERA_M = 10, 2.6, 4.6
_APART_M, _REST_S = 0.8, 1.2
_MOMENTS = np.linspace(0, CLIP_SECONDS, 100)
_SIGNS = {"left": 1, "right": -1}


def motion_clip(name: str, level: int, frames: int = FRAMES) -> SceneClip:
    random = Random(f"motion {name}")
    room = Floor(np.full(2, -_ROOM_M / 2), np.full(2, _ROOM_M / 2))
    plan = FloorPlan([room], (), random.uniform(3.6, 4), random.choice(SQUARES_CM))
    path = _circling(_SWEEPS_DEG[level - 1], random)
    arena = _ARENA_M * np.array([(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, math.tau, 24)])
    furniture = along_the_walls(room, random.choice(OTHER_ROOMS), arena, random)
    tracks: list[Track] = []
    for _ in range(_MOVERS[level - 1]):
        if track := _free_track(level, path, tracks, random):
            tracks.append(track)
    kinds = random.choices(list(_SCALES), k=len(tracks))
    paints = random.sample(list(PAINTS), len(tracks))
    movers = [standing(kind, paint, np.zeros(2), 0, _SCALES[kind]) for kind, paint in zip(kinds, paints, strict=True)]
    return SceneClip(
        name,
        plan,
        path,
        [one.thing for one in (*furniture, *movers)],
        partial(HomeStudio, looks=[*furniture, *movers]),
        tracks={
            name_of(one.thing): track for one, track in zip(movers, random.sample(tracks, len(tracks)), strict=True)
        },
        fixed=frozenset(name_of(one.thing) for one in furniture),
        frames=frames,
    )


def _circling(sweep_deg: float, random: Random) -> CameraPath:
    """Look down on the middle of the room, from a place that goes around it."""
    around = random.uniform(0, 360) + random.choice((-1, 1)) * np.linspace(0, sweep_deg, len(_MOMENTS))
    places = _CAMERA_M * np.column_stack([np.cos(np.radians(around)), np.sin(np.radians(around))])
    return CameraPath(Track(_MOMENTS, places, around + 180), random.uniform(3.1, 3.4), -37, 68)


def _free_track(level: int, path: CameraPath, others: Sequence[Track], random: Random) -> Track | None:
    """Find a track that stays in view, and on which a thing meets no other."""
    taken = [_places_in_time(other) for other in others]
    for _ in range(12):
        shape = random.choice(ladders.SHAPES[level - 1])
        outline = _outline(shape, random)
        is_closed = abs(outline[-1]) < 1e-6
        size = ladders.DISPLACEMENT.drawn(level, random)
        outline *= random.uniform(1.8, 2.6) / np.abs(outline).max() if is_closed else size / abs(outline[-1])
        gone = np.cumsum([0, *np.abs(np.diff(outline))])
        seconds = gone / ladders.SPEED.drawn(level, random)
        if not 2.2 < seconds[-1] < CLIP_SECONDS - 2 * _REST_S:
            continue
        for _ in range(25):
            turned = (outline - outline.mean()) * np.exp(1j * random.uniform(0, math.tau))
            points = turned + complex(random.uniform(-1.6, 1.6), random.uniform(-1.6, 1.6))
            start = random.uniform(_REST_S, CLIP_SECONDS - _REST_S - seconds[-1])
            places, heading = np.column_stack([points.real, points.imag]), random.uniform(0, 360)
            track = Track(start + seconds, places, np.full(len(places), heading), shape)
            own = _places_in_time(track)
            is_apart = all(np.linalg.norm(own - other, axis=1).min() > _APART_M for other in taken)
            if np.abs(points).max() < _ARENA_M and is_apart and _stays_in_view(track, path):
                return track
    return None


def _outline(shape: str, random: Random) -> Array:
    """Return the points of a path of any size, as complex numbers from 0."""
    side = random.choice((-1, 1))
    arcs = {ladders.CIRCLE: 2 * side, ladders.HALF_CIRCLE: side}
    arcs |= {words: _SIGNS[way] for way, words in ladders.CURVES.items()}
    if shape in arcs:
        return np.asarray(np.exp(1j * np.linspace(0, arcs[shape] * math.pi, 49)) - 1)
    turns_deg = {ladders.LINE: [], ladders.CORNER: [90 * side], ladders.TRIANGLE: [120 * side] * 2}
    turns_deg |= {ladders.SQUARE: [90 * side] * 3}
    turns_deg |= {words: [90 * _SIGNS[way] for way in ways] for ways, words in ladders.THREE_LEGS.items()}
    legs = np.exp(1j * np.radians(np.cumsum([0, *turns_deg[shape]])))
    if shape not in (ladders.TRIANGLE, ladders.SQUARE):
        legs *= [random.uniform(0.75, 1) for _ in legs]
    return np.cumsum([0, *legs])


def _places_in_time(track: Track) -> Array:
    return np.column_stack([np.interp(_MOMENTS, track.seconds, along) for along in track.places.T])


def _stays_in_view(track: Track, path: CameraPath) -> bool:
    for seconds in np.linspace(0, CLIP_SECONDS, 12):
        pixel = path.camera_at(seconds).project(np.array([*track.place_at(seconds), 0])) / FRAME_SIZE
        if not (0.1 < pixel[0] < 0.9 and pixel[1] < 0.9):
            return False
    return True
