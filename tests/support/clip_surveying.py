"""Measure a video from its frames' cameras, depths and masks. No plan, track or box of a thing is used."""

import itertools
import math
from functools import cache, cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import shortest_path

from spatial_tasks.generate.world import frame_times

WIDTH, HEIGHT = 512, 384
STEP_PX = WIDTH / 96
_CELL_M = 0.025
_WALL_M = 0.1
"""How thick a wall is taken to be, if only one side of it shows."""
_TURNS = {"ahead": 1, "left": 1j, "back": -1, "right": -1j}


def grid(left=0, top=0, right=WIDTH, bottom=HEIGHT, step=STEP_PX):
    columns, rows = np.arange(left + step / 2, right, step), np.arange(top + step / 2, bottom, step)
    return np.stack(np.meshgrid(columns, rows), axis=-1).astype(np.float32)


class Frame:
    """A depth map and a mask, at some pixels."""

    def __init__(self, clip, seconds, pixels):
        self.clip, self.seconds, self.pixels = clip, seconds, pixels
        self.view = clip.view_at(seconds)
        self.camera = self.view.camera

    @cached_property
    def mask(self):
        return self.clip.studio.owners_at(self.seconds, self.pixels.reshape(-1, 2)).reshape(self.pixels.shape[:2])

    @cached_property
    def depth(self):
        return self.view.depth_at(self.pixels.reshape(-1, 2)).reshape(self.pixels.shape[:2])

    @cached_property
    def points(self):
        across = (self.pixels - self.camera.intrinsics[:2, 2]) / self.camera.intrinsics[0, 0]
        own = np.dstack([across * self.depth[..., None], self.depth])
        return (own @ self.camera.rotation + self.camera.position).astype(np.float32)

    @property
    def place(self):
        """Places and directions on the floor are complex numbers."""
        return complex(*self.camera.position[:2])

    @property
    def heading(self):
        ahead = complex(*self.camera.rotation[2, :2])
        return ahead / abs(ahead)

    def in_full(self):
        return Frame(self.clip, self.seconds, grid(step=1))

    def close_up(self, number):
        """Return the part that has a thing, with more pixels."""
        pixels = self.pixels[self.mask == number]
        low, high = pixels.min(axis=0) - 2 * STEP_PX, pixels.max(axis=0) + 2 * STEP_PX
        low, high = np.maximum(low, 0), np.minimum(high, (WIDTH, HEIGHT))
        return Frame(self.clip, self.seconds, grid(*low, *high, step=(high - low).max() / 40))


def clip_of(made):
    [video] = made.drawings.values()
    return video.view_at.__self__


class ClipSurvey:
    """Frames are counted from 0. Things go by the names in the masks' legend."""

    def __init__(self, clip):
        self.frames = [Frame(clip, seconds, grid()) for seconds in frame_times(clip.frames)]
        self.kinds = {thing.name: thing.kind for thing in clip.things}
        self.names = list(self.kinds)
        self.cloud_in = cache(self._cloud_in)

    @cached_property
    def _areas(self):
        counts = [np.bincount(frame.mask.ravel() + 1, minlength=len(self.names) + 1)[1:] for frame in self.frames]
        return dict(zip(self.names, np.transpose(counts) * STEP_PX**2, strict=True))

    def frames_with(self, name, least_px=1):
        return np.flatnonzero(self._areas[name] >= least_px).tolist()

    def _cloud_in(self, name, frame):
        number = self.names.index(name)
        close_up = self.frames[frame].close_up(number)
        return close_up.points[close_up.mask == number]

    def cloud(self, name):
        """Return the points of a thing that stands still."""
        number = self.names.index(name)
        return np.concatenate([self.frames[n].points[self.frames[n].mask == number] for n in self.frames_with(name)])

    def place(self, name, frame=None):
        cloud = self.cloud(name) if frame is None else self.cloud_in(name, frame)
        return complex(*cv2.minEnclosingCircle(cloud[:, :2].copy())[0])

    def metres_apart(self, first, second):
        rise = (self.cloud(first)[:, 2].max() - self.cloud(second)[:, 2].max()) / 2
        return math.hypot(abs(self.place(first) - self.place(second)), rise)

    def bearing_deg(self, start, faced, target):
        return np.angle((self.place(target) - self.place(start)) / (self.place(faced) - self.place(start)), deg=True)

    def trail(self, name):
        """Return the places of a thing that moves, by frame. Its whole width must show."""
        frames = self.frames_with(name, 100)
        radii = [cv2.minEnclosingCircle(self.cloud_in(name, frame)[:, :2].copy())[1] for frame in frames]
        whole = (frame for frame, radius in zip(frames, radii, strict=True) if radius > 0.88 * np.median(radii))
        return {frame: self.place(name, frame) for frame in whole}

    @cached_property
    def home(self):
        return Occupancy(self.frames)


class _Wall(NamedTuple):
    axis: int
    at: float
    facing: int
    seen: np.ndarray
    """How far along it each point is that showed."""


class Occupancy:
    """A home from above. Each wall that shows is drawn right across the map, and the rooms are what lies between."""

    def __init__(self, frames):
        self._frames = frames
        self._walls = [wall for axis in (0, 1) for wall in _walls_across(axis, frames)]
        points = np.concatenate([frame.points[::3, ::3, :2].reshape(-1, 2) for frame in frames])
        points = np.concatenate([points, [frame.camera.position[:2] for frame in frames]])
        self._low, high = points.min(axis=0) - 0.5, points.max(axis=0) + 0.5
        self._lines = [np.arange(low, end, _CELL_M) + _CELL_M / 2 for low, end in zip(self._low, high, strict=True)]
        is_wall = [np.zeros(len(line), bool) for line in self._lines]
        for wall in self._walls:
            behind = (wall.at - self._lines[wall.axis]) * wall.facing
            is_wall[wall.axis] |= (behind >= 0) & (behind <= _WALL_M)
        self._rooms, self._count = ndimage.label(~(is_wall[0][:, None] | is_wall[1]))
        self._boxes = ndimage.find_objects(self._rooms)

    def room_at(self, place):
        """Return 0 inside a wall or a doorway."""
        return int(self._rooms[tuple(((np.array([place.real, place.imag]) - self._low) / _CELL_M).astype(int))])

    def corners(self, room):
        cells = [(part.start, part.stop) for part in self._boxes[room - 1]]
        return np.transpose(cells) * _CELL_M + self._low

    def sides(self, room):
        """Return the longer and the shorter side of a room, all four of whose walls must have shown along it."""
        low, high = self.corners(room)
        for axis, edge in itertools.product((0, 1), (low, high)):
            there = (wall.seen for wall in self._walls if wall.axis == axis and abs(wall.at - edge[axis]) < 0.16)
            assert any(((seen > low[1 - axis]) & (seen < high[1 - axis])).any() for seen in there), "A wall is unseen."
        return sorted(high - low, reverse=True)

    def nearest_wall(self, room, cloud):
        low, high = self.corners(room)
        gaps = [*(cloud[:, :2].min(axis=0) - low), *(high - cloud[:, :2].max(axis=0))]
        return (-1, -1j, 1, 1j)[np.argmin(gaps)]

    @cached_property
    def doorways(self):
        """By a room and a direction, the room beyond, and the two ends of the gap that rays went through."""
        eyes = np.concatenate([np.broadcast_to(f.camera.position[:2], f.pixels[::3].shape) for f in self._frames])
        ends = np.concatenate([frame.points[::3, :, :2] for frame in self._frames])
        found = {}
        for axis, at, facing, _ in self._walls:
            middle, through, along = at - facing * _WALL_M / 2, (1, 1j)[axis], (1j, 1)[axis]
            crosses = (eyes[..., axis] - middle) * (ends[..., axis] - middle) < 0
            eye, ray = eyes[crosses], ends[crosses] - eyes[crosses]
            gaps = np.sort(eye[:, 1 - axis] + ray[:, 1 - axis] * (middle - eye[:, axis]) / ray[:, axis])
            for gap in np.split(gaps, np.flatnonzero(np.diff(gaps) > 1) + 1) if len(gaps) else ():
                assert gap[-1] - gap[0] < 1.1, "A wall was drawn across a room."
                jambs = middle * through + gap[[0, -1]] * along
                before, beyond = (self.room_at(jambs.mean() + by * through) for by in (-0.3, 0.3))
                found[before, through], found[beyond, -through] = (beyond, jambs), (before, jambs)
        return found

    def follow(self, room, facing, route):
        """Return the room and the gap that each word of a route leads to. Return nothing if it runs into a wall."""
        passed = []
        for way in route.split(", "):
            facing *= _TURNS[way]
            if (room, facing) not in self.doorways:
                return []
            room, jambs = self.doorways[room, facing]
            passed.append((room, jambs))
        return passed

    def fewest_doorways(self, start, goal):
        links = np.zeros((self._count + 1, self._count + 1))
        for (room, _), (beyond, _) in self.doorways.items():
            links[room, beyond] = 1
        return shortest_path(links, unweighted=True, indices=start)[goal]


def _walls_across(axis, frames):
    """Yield the upright planes that are square to an axis, except those as narrow as the side of a doorway."""
    found = []
    for frame in frames:
        points = frame.points[::2]
        is_flat = np.abs(np.diff(points[..., axis], axis=1)) < 1e-4
        is_bare = (frame.mask[::2] < 0) & (points[..., 2] > 0.1) & (points[..., 2] < 2)
        on_walls = points[:, 1:][is_flat & is_bare[:, 1:] & is_bare[:, :-1]]
        facing = np.sign(frame.camera.position[axis] - on_walls[:, axis])
        found.append(np.column_stack([on_walls[:, axis], on_walls[:, 1 - axis], facing]))
    found = np.concatenate(found)
    found = found[found[:, 0].argsort()]
    for plane in np.split(found, np.flatnonzero(np.diff(found[:, 0]) > 1e-3) + 1):
        if len(np.unique(np.round(plane[:, 1] / 0.05))) > 8:
            yield _Wall(axis, plane[0, 0], int(plane[0, 2]), plane[:, 1])


def misfit(places, words):
    """Return how far some places are from the best path that fits some words, as a share of their spread."""
    kept = [places[0]]
    for place in places:
        if abs(place - kept[-1]) > 0.15:
            kept.append(place)
    path = _evenly([*kept, places[-1]])
    return min(np.sqrt(max(0, 1 - abs(np.vdot(_evenly(ideal), path)) ** 2)) for ideal in _paths_called(words))


def _evenly(corners):
    gone = np.cumsum([0, *np.abs(np.diff(corners))])
    path = np.interp(np.linspace(0, gone[-1], 60), gone, corners)
    return (path - path.mean()) / np.linalg.norm(path - path.mean())


def _paths_called(words):
    sides = [{"left": 1, "right": -1}[word] for word in words.split() if word in ("left", "right")]
    if "right angle" in words:
        sides = []
    if "circle" in words:
        return [
            np.exp(1j * side * np.linspace(0, math.pi * (1 if "half" in words else 2))) for side in sides or (1, -1)
        ]
    if sides:
        turns = [[90 * side for side in sides]]
    else:
        one_way = {"line": [], "angle": [90], "triangle": [120] * 2, "square": [90] * 3}[words.split()[-1]]
        turns = [one_way, [-turn for turn in one_way]]
    lengths = (0.75, 0.87, 1) if "legs" in words else (1,)
    headings = [np.exp(1j * np.radians(np.cumsum([0, *own]))) for own in turns]
    return [np.cumsum([0, *own * legs]) for own in headings for legs in itertools.product(lengths, repeat=len(own))]
