"""What a question family knows: things with 3D boxes, and views of them with their cameras.

Lengths are in metres, and the world's z is up. A camera's x points to the right, its y down and its z ahead.
A pixel's coordinates start from the image's top left corner, so the first pixel's centre is (0.5, 0.5).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Rectangle = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

CLIP_SECONDS = 16.5
FRAMES = 32
"""How many frames of a clip are shown, unless the user says. They are half a second apart."""

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def frame_times(frames: int) -> list[float]:
    """Return the seconds at which a clip is shown: evenly spaced, and without its two ends, as SIBench has it."""
    return [CLIP_SECONDS * number / (frames + 1) for number in range(1, frames + 1)]


def angle_deg(ahead: Array, towards: Array) -> float:
    """Return how far to the left one direction is from another, seen from above."""
    (x, y), (other_x, other_y) = ahead[:2], towards[:2]
    return math.degrees(math.atan2(x * other_y - y * other_x, x * other_x + y * other_y))


@dataclass(frozen=True, eq=False)
class Camera:
    intrinsics: Array
    rotation: Array
    """Its rows are the camera's axes in the world."""
    position: Array
    width: int
    height: int

    @classmethod
    def level(
        cls, position: Array, *, heading_deg: float, pitch_deg: float, field_deg: float, size: tuple[int, int]
    ) -> "Camera":
        """Make a camera with no roll. The heading turns from x towards y, and a positive pitch looks up."""
        heading, pitch = math.radians(heading_deg), math.radians(pitch_deg)
        ahead = np.array([math.cos(heading) * math.cos(pitch), math.sin(heading) * math.cos(pitch), math.sin(pitch)])
        right = np.array([math.sin(heading), -math.cos(heading), 0])
        focal = size[0] / 2 / math.tan(math.radians(field_deg) / 2)
        intrinsics = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
        return cls(intrinsics, np.array([right, np.cross(ahead, right), ahead]), position, *size)

    @property
    def field_deg(self) -> float:
        """The angle from the image's left edge to its right edge."""
        focal, middle = self.intrinsics[0, 0], self.intrinsics[0, 2]
        return math.degrees(math.atan(middle / focal) + math.atan((self.width - middle) / focal))

    def own(self, points: Array) -> Array:
        """Return points of the world in the camera's own axes."""
        return np.asarray((points - self.position) @ self.rotation.T)

    def project(self, points: Array) -> Array:
        """Return the pixels of points that are ahead of the camera."""
        scaled = self.own(points) @ self.intrinsics.T
        return np.asarray(scaled[..., :2] / scaled[..., 2:])

    def rays(self, pixels: Array) -> Array:
        """Return the direction of each pixel in the world, at such a length that it leads to a depth of 1."""
        back = (np.linalg.inv(self.intrinsics).T @ self.rotation).astype(pixels.dtype)
        return np.asarray(pixels @ back[:2] + back[2])

    def may_see(self, points: Array) -> bool:
        """Tell whether any of the solid that these points span may be in the image."""
        x, y, z = (self.own(points) @ self.intrinsics.T).T
        return not any(beyond.all() for beyond in (z < 0, x < 0, y < 0, x > self.width * z, y > self.height * z))


@dataclass(frozen=True, eq=False)
class Thing:
    kind: str
    centre: Array
    size: Array
    """Along each of `axes`."""
    axes: Array
    """Its rows point to the thing's own front, to its left, and up."""
    name: str | None = None
    """Words that tell it from the others of its kind, such as "the red chair"."""
    has_front: bool = False
    """Whether anyone would agree on which way it faces."""
    fills_its_height: bool = True
    """False where the box may be taller than the thing, whose height is then neither asked nor told."""

    @property
    def height(self) -> float:
        return float(self.size[2])

    @cached_property
    def corners(self) -> Array:
        return np.asarray(self.centre + (_CORNERS * self.size) @ self.axes)

    def moved_to(self, place: Array) -> "Thing":
        """Return the thing with its middle above another place on the floor."""
        return replace(self, centre=np.array([*place[:2], self.centre[2]]))

    def turned(self, left_deg: float) -> "Thing":
        cos, sin = math.cos(math.radians(left_deg)), math.sin(math.radians(left_deg))
        return replace(self, axes=self.axes @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]))

    def distance_to(self, points: Array) -> Array:
        """Return how far each point is from the nearest part of its box."""
        beyond = np.abs((points - self.centre) @ self.axes.T) - self.size / 2
        return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=-1))


Change = Mapping[Thing, Thing | None]
"""What takes the place of each of some things: the same thing moved or turned, or None if it is removed."""


def exchanged_places(first: Thing, second: Thing) -> Change:
    return {first: first.moved_to(second.centre), second: second.moved_to(first.centre)}


class Sighting(NamedTuple):
    """How a thing appears in a view."""

    box: Rectangle
    share: float
    """How much of it is in the image and not hidden. It is 0 if what shows is too little to recognise."""


@dataclass(frozen=True, eq=False)
class SceneView:
    """An image. What costs time is given as a function, and is only called if a question needs it."""

    name: str
    photo: Callable[[], Image.Image]
    camera: Camera | None = None
    sightings: Callable[[], Mapping[Thing, Sighting]] = dict
    """Gives every thing of which any part may be in the image."""
    depth_at: Callable[[Array], Array] | None = None
    """Gives the depth at each of some pixels, along the camera's z."""
    is_complete: bool = False
    """Whether `sightings` leaves out nothing of the kinds that its source knows."""
    scale_cue: str = ""
    """A sentence that gives the size of something in the image."""

    @property
    def lens(self) -> Camera:
        """The camera of a view that has one, as any with sightings does."""
        if self.camera is None:
            raise ValueError(f"The view {self.name} has no camera.")
        return self.camera

    @cached_property
    def image(self) -> Image.Image:
        return self.photo()

    @cached_property
    def seen(self) -> Mapping[Thing, Sighting]:
        return self.sightings()

    @cached_property
    def clear(self) -> list[Thing]:
        """The things that are large enough, and that are almost whole in the image."""
        return [thing for thing, sighting in self.seen.items() if sighting.share >= 0.8]


@dataclass(frozen=True, eq=False)
class Scene:
    id: str
    views: Sequence[SceneView]
    things: Sequence[Thing] = ()
    elsewhere: Sequence["Scene"] = ()
    """Other places. For a scene with a single view, they supply the images that would give other answers."""
    changed: Callable[[Change], "Scene | None"] = lambda _: None
    """Gives the scene after a change, from the same cameras. None if the things would not fit, and for a photo."""
    on_each_wall: Callable[[Thing], Sequence[Thing]] = lambda _: ()
    """Gives a thing that belongs against a wall at the middle of each wall, and nothing for one that stands free."""

    @property
    def posed(self) -> list[SceneView]:
        """The views whose cameras are known."""
        return [view for view in self.views if view.camera]

    @property
    def posed_anywhere(self) -> list[SceneView]:
        """The same, with those of `elsewhere`. Their cameras are not in one world."""
        return [view for scene in (self, *self.elsewhere) for view in scene.posed]
