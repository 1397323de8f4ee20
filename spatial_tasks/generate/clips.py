"""A scene in time: a camera's path and the tracks of things, which give a Scene at any moment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np
from PIL import Image

from spatial_tasks.generate.floor_plan import MIRROR, Doorway, FloorPlan
from spatial_tasks.generate.world import (
    FRAMES,
    Array,
    Camera,
    Change,
    Scene,
    SceneView,
    Sighting,
    Thing,
    angle_deg,
    frame_times,
)

FRAME_SIZE = (512, 384)
_EAST = np.array([1, 0])
_MOST_TURN_DEG, _LEAST_OVERLAP = 60, 0.15
_PROBES = np.stack(np.meshgrid(np.linspace(8, 504, 16), np.linspace(8, 376, 12)), axis=-1).reshape(-1, 2)


class Track(NamedTuple):
    """Where something is and how it heads, at some times. It goes evenly between them, and rests before and after."""

    seconds: Array
    places: Array
    headings_deg: Array
    shape: str = ""
    """What its path is called."""

    def place_at(self, seconds: float) -> Array:
        return np.array([np.interp(seconds, self.seconds, along) for along in self.places.T])

    def heading_at(self, seconds: float) -> float:
        return float(np.interp(seconds, self.seconds, self.headings_deg))

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.places, axis=0), axis=1).sum())

    @property
    def displacement(self) -> float:
        return float(np.linalg.norm(self.places[-1] - self.places[0]))

    @property
    def speed(self) -> float:
        return self.length / float(self.seconds[-1] - self.seconds[0])


class CameraPath(NamedTuple):
    track: Track
    height: float
    pitch_deg: float
    field_deg: float

    def camera_at(self, seconds: float) -> Camera:
        position, heading = np.array([*self.track.place_at(seconds), self.height]), self.track.heading_at(seconds)
        return Camera.level(
            position, heading_deg=heading, pitch_deg=self.pitch_deg, field_deg=self.field_deg, size=FRAME_SIZE
        )


class Studio(Protocol):
    """What renders a clip. Each method takes the seconds from its start."""

    def photo(self, seconds: float) -> Image.Image: ...

    def depth_at(self, seconds: float, pixels: Array) -> Array: ...

    def sighting(self, seconds: float, name: str) -> Sighting | None:
        """Return None if no part of the thing shows."""


@dataclass(frozen=True, eq=False)
class SceneClip:
    """Each of its things has a name of its own, by which it is known at every moment and after any change."""

    id: str
    plan: FloorPlan
    path: CameraPath
    things: Sequence[Thing]
    make_studio: Callable[["SceneClip"], Studio]
    tracks: Mapping[str, Track] = field(default_factory=dict)
    """For each thing that moves."""
    fixed: frozenset[str] = frozenset()
    """The things that have their backs to a wall. Any other fits in the place of any other."""
    vacancies: Sequence[Array] = ()
    """Free places on the floor, in which one more thing would fit."""
    spares: Sequence[Thing] = ()
    """Things of kinds that it lacks, each in a free place."""
    frames: int = FRAMES
    """How many of its frames are shown."""

    def at(self, seconds: float) -> Scene:
        return Scene(self.id, [self.view_at(seconds)], self.things_at(seconds))

    def view_at(self, seconds: float) -> SceneView:
        def sightings() -> dict[Thing, Sighting]:
            found = {thing: self.studio.sighting(seconds, name_of(thing)) for thing in self.things_at(seconds)}
            return {thing: sighting for thing, sighting in found.items() if sighting}

        return SceneView(
            f"at-{seconds:.3f}",
            partial(self.studio.photo, seconds),
            self.camera_at(seconds),
            sightings,
            partial(self.studio.depth_at, seconds),
            is_complete=True,
            scale_cue=self.scale_cue,
        )

    @cached_property
    def things_at(self) -> Callable[[float], list[Thing]]:
        things, tracks = self.things, self.tracks
        return cache(lambda seconds: [_on_its_track(one, tracks.get(name_of(one)), seconds) for one in things])

    @cached_property
    def camera_at(self) -> Callable[[float], Camera]:
        return cache(self.path.camera_at)

    @cached_property
    def studio(self) -> Studio:
        return self.make_studio(self)

    @cached_property
    def named(self) -> dict[str, Thing]:
        return {name_of(thing): thing for thing in self.things}

    @property
    def loose(self) -> list[str]:
        """The things that could stand anywhere."""
        return [name for name in self.named if name not in self.fixed]

    @property
    def scale_cue(self) -> str:
        return f"The floors are laid in {self.plan.square_cm} cm squares."

    @cached_property
    def times(self) -> list[float]:
        return frame_times(self.frames)

    @cached_property
    def cameras(self) -> list[Camera]:
        return [self.camera_at(seconds) for seconds in self.times]

    def room_of(self, name: str) -> int:
        return self.plan.room_at(self.named[name].centre)

    def frames_with(self, name: str, least_share: float = 0) -> list[int]:
        """Return the frames, counted from 0, that show so much of a thing. By default, a glimpse is enough."""
        if name not in self._shares:
            sightings = enumerate(self.studio.sighting(seconds, name) for seconds in self.times)
            self._shares[name] = {frame: sighting.share for frame, sighting in sightings if sighting}
        return [frame for frame, share in self._shares[name].items() if share >= least_share]

    @cached_property
    def _shares(self) -> dict[str, dict[int, float]]:
        return {}

    def shows(self, frame: int, points: Array) -> Array:
        """Tell of each point of the world whether it is in a frame, with nothing in front of it."""
        camera = self.cameras[frame]
        depths = camera.own(points)[:, 2]
        found = depths > 0.1
        pixels = camera.project(points[found])
        is_inside = ((pixels >= 0) & (pixels <= FRAME_SIZE)).all(axis=1)
        found[found] = is_inside
        if found.any():
            found[found] = self.studio.depth_at(self.times[frame], pixels[is_inside]) > depths[found] - 0.03
        return np.asarray(found)

    def shows_doorway(self, doorway: Doorway) -> bool:
        return {doorway.start, doorway.end} in self._rooms_seen_to_be_joined

    @cached_property
    def _rooms_seen_to_be_joined(self) -> list[set[int]]:
        sills = np.array([doorway.sill for doorway in self.plan.doorways])
        are_shown = np.any([self.shows(frame, sills) for frame in range(self.frames)], axis=0)
        return [{one.start, one.end} for one in compress(self.plan.doorways, are_shown)]

    def can_be_followed(self, frames: Sequence[int]) -> bool:
        """Tell whether, from the first of these frames to the last, each has enough in common with the next."""
        return all(self._leads_on[min(frames) : max(frames)])

    @property
    def is_unbroken(self) -> bool:
        """Whether its frames can be followed from the start to the end."""
        return self.frames > 1 and all(self._leads_on)

    @cached_property
    def _leads_on(self) -> list[bool]:
        def overlap(frame: int, other: int) -> float:
            camera = self.cameras[frame]
            depths = self.studio.depth_at(self.times[frame], _PROBES)
            return float(self.shows(other, camera.position + camera.rays(_PROBES) * depths[:, None]).mean())

        turns = np.abs(np.diff([self.path.track.heading_at(seconds) for seconds in self.times]))
        return [
            turn <= _MOST_TURN_DEG and max(overlap(frame, frame + 1), overlap(frame + 1, frame)) >= _LEAST_OVERLAP
            for frame, turn in enumerate(turns)
        ]

    @cached_property
    def sampled(self) -> Callable[[int], "SceneClip"]:
        """Gives the same clip, of which another number of frames is shown."""
        return cache(lambda frames: replace(self, frames=frames))

    def changed(self, change: Change) -> "SceneClip":
        return replace(self, things=list(filter(None, (change.get(thing, thing) for thing in self.things))))

    def with_added(self, thing: Thing) -> "SceneClip":
        return replace(self, things=[*self.things, thing])

    def with_tracks_exchanged(self, first: str, second: str) -> "SceneClip":
        return replace(self, tracks={**self.tracks, first: self.tracks[second], second: self.tracks[first]})

    @cached_property
    def mirrored(self) -> "SceneClip":
        """The same walk through a home in which left and right are reversed."""
        track = self.path.track
        path = self.path._replace(track=Track(track.seconds, track.places * MIRROR, -track.headings_deg))
        things = [
            one.moved_to(one.centre[:2] * MIRROR).turned(-2 * angle_deg(_EAST, one.axes[0])) for one in self.things
        ]
        return replace(self, plan=self.plan.mirrored(), path=path, things=things, vacancies=(), spares=())


def name_of(thing: Thing) -> str:
    return thing.name or thing.kind


def _on_its_track(thing: Thing, track: Track | None, seconds: float) -> Thing:
    if not track:
        return thing
    return thing.moved_to(track.place_at(seconds)).turned(track.heading_at(seconds) - angle_deg(_EAST, thing.axes[0]))
