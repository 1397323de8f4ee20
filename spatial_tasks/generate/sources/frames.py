"""Make a Scene of one photo and its annotations, whichever format they came in."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from spatial_tasks.data.images import ImageError, decode_image
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.naming import area, overlap
from spatial_tasks.generate.world import Array, Camera, Rectangle, Scene, SceneView, Sighting, Thing

UNCLASSED = ("dontcare", "ignore", "void", "misc")
"""Labels for things that have no class. Beside one, nothing can be counted or called absent."""
_LARGEST_PX, _LONGEST_M = 1024, 60
_LEVEL = np.cos(np.radians(15))


class Label(NamedTuple):
    """An annotation. Its thing is in the camera's axes, and is None where there is no 3D box to trust."""

    kind: str
    box: Rectangle
    thing: Thing | None = None
    share: float = 1
    is_ignored: bool = False
    """Whether it is never asked about. Its 3D box still tells what it may hide."""


@dataclass(frozen=True)
class Frame:
    name: str
    """Tells it from the source's other frames."""
    file: Path
    intrinsics: Array | None = None
    size: tuple[int, int] | None = None
    """The size that its annotations are for, if they say."""
    labels: Iterable[Label] = ()
    is_complete: bool = False
    may_be_sideways: bool = False
    """If so, none of its things is asked about."""

    def scene(self, prefix: str) -> Scene:
        id_, image = f"{prefix}-{_plain(self.name)}", self._image()
        if self.intrinsics is None:
            return Scene(id_, [SceneView("photo", lambda: image)])
        labels = [label._replace(is_ignored=label.is_ignored or self.may_be_sideways) for label in self.labels]
        world = _world_axes([label.thing for label in labels if label.thing])
        camera = Camera(self.intrinsics, world.T, np.zeros(3), *image.size)
        sightings = {
            _in_world(label, world): Sighting(label.box, _share(label, labels, world[2], camera)) for label in labels
        }
        is_complete = self.is_complete and not self.may_be_sideways
        view = SceneView("photo", lambda: image, camera, lambda: sightings, is_complete=is_complete)
        things = [thing for thing, one in zip(sightings, labels, strict=True) if one.thing and not one.is_ignored]
        return Scene(id_, [view], things)

    def fingerprint(self) -> bytes:
        """Return what changes if its photo or its annotations do."""
        labels = list(self.labels)
        numbers = [[*one.box, one.share, *(one.thing.corners.flat if one.thing else ())] for one in labels]
        if self.intrinsics is not None:
            numbers.append(list(self.intrinsics.flat))
        rounded = [np.round(row, 3).tolist() for row in numbers]
        kinds = [label.kind for label in labels]
        return ascii((self.name, self.file.stat().st_size, self.is_complete, kinds, rounded)).encode()

    def _image(self) -> Image.Image:
        try:
            # Annotations give places in the stored pixels. A photo that has none is shown as its owner sees it.
            image = decode_image(self.file.read_bytes(), follows_exif=self.intrinsics is None)
        except (OSError, ImageError) as error:
            raise SpatialTasksError(f"{self.file} cannot be read as an image ({error})") from error
        if self.size not in (None, image.size):
            raise SpatialTasksError(
                f"{self.file} has the size {image.size}, and its annotations are for {self.size}. "
                "Use the photo as it was annotated"
            )
        if self.intrinsics is None:
            image.thumbnail((_LARGEST_PX, _LARGEST_PX))
        return image


@dataclass
class PhotoSet:
    """The frames that a source's files give."""

    terms: str
    frames: list[Frame] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each names a file and a row. Their frames are not among `frames`."""
    licence: str = "other"
    """As the header of a card on the Hugging Face Hub names it. With "other", only `terms` says what holds."""


def kind_named(label: str) -> str:
    """Return a class's name in one spelling, since two would be counted apart."""
    return " ".join(unicodedata.normalize("NFKC", label).lower().replace("_", " ").split())


def projected(thing: Thing, intrinsics: Array) -> Rectangle:
    """Return the rectangle around a box that is in the camera's axes, and ahead of it."""
    scaled = thing.corners @ intrinsics.T
    pixels = scaled[:, :2] / scaled[:, 2:]
    return (*pixels.min(axis=0), *pixels.max(axis=0))


def check_intrinsics(matrix: Array) -> None:
    if not (matrix[0, 0] > 0 and matrix[1, 1] > 0 and np.allclose([matrix[1, 0], *matrix[2]], (0, 0, 0, 1))):
        raise ValueError("its camera matrix is not of the form [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")


def check_agreement(thing: Thing, box: Rectangle, intrinsics: Array) -> None:
    """Refuse a 3D box that falls elsewhere than its 2D box, or that cannot be in metres."""
    if thing.size.max() > _LONGEST_M:
        raise ValueError(f"its 3D box is {thing.size.max():g} long, and lengths must be in metres")
    if thing.corners[:, 2].min() > 0.05 and area(box) and not overlap(projected(thing, intrinsics), box):
        raise ValueError("its 3D box does not project onto its 2D box")


def _share(label: Label, labels: Sequence[Label], up: Array, camera: Camera) -> float:
    """Lower the annotated share by what the image's edges cut off, and by what nearer things' boxes cover."""
    left, top, right, bottom = label.box
    shorter, longer = sorted((right - left, bottom - top))
    thing = label.thing
    if not thing or shorter < 12 or longer < max(25, camera.width / 40) or thing.axes[2] @ up < _LEVEL:
        return 0
    if label.is_ignored or thing.corners[:, 2].min() < 0.05:
        return 0
    whole = projected(thing, camera.intrinsics)
    if not _fits(np.clip(whole, 0, (camera.width, camera.height, camera.width, camera.height)), label.box):
        return 0
    nearer = (one for one in labels if one is not label and (not one.thing or one.thing.centre[2] < thing.centre[2]))
    covered = sum(overlap(label.box, one.box) for one in nearer) / area(label.box)
    return max(0, min(label.share, overlap(whole, (0, 0, camera.width, camera.height)) / area(whole), 1 - covered))


def _fits(projection: Array, box: Rectangle) -> bool:
    """Tell whether a 3D box is about where its 2D box is. A walker's is often much wider, and is seldom taller."""
    shared = np.minimum(projection[2:], box[2:]) - np.maximum(projection[:2], box[:2])
    spanned = np.maximum(projection[2:], box[2:]) - np.minimum(projection[:2], box[:2])
    return bool((shared > spanned * (0.4, 0.7)).all())


def _world_axes(things: Sequence[Thing]) -> Array:
    """Return the world's axes in the camera's. Up is where most things' tops point."""
    up = np.median([thing.axes[2] for thing in things], axis=0) if things else np.zeros(3)
    if np.hypot(up[0], up[1]) < 0.3:  # There are no things, or they do not agree, or the camera looks straight down.
        up = np.array([0.0, -1, 0])
    up /= np.linalg.norm(up)
    right = np.cross((0, 0, 1), up) / np.hypot(up[0], up[1])
    return np.array([right, np.cross(up, right), up])


def _in_world(label: Label, world: Array) -> Thing:
    if not (thing := label.thing):
        return Thing(label.kind, np.zeros(3), np.zeros(3), np.eye(3))
    return replace(thing, centre=world @ thing.centre, axes=thing.axes @ world.T)


def _plain(name: str) -> str:
    """Return a name that is safe in a path, and is still its own."""
    if re.fullmatch(r"[A-Za-z0-9_]{1,40}", name):
        return name
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[-40:]}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"
