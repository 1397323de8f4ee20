"""Read one of Omni3D's JSON files, in which six data sets share one form."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, ValidationError

from spatial_tasks.errors import SpatialTasksError, first_problem, warn
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.text import reading
from spatial_tasks.generate.sources.frames import (
    UNCLASSED,
    Frame,
    Label,
    PhotoSet,
    check_agreement,
    check_intrinsics,
    kind_named,
    projected,
)
from spatial_tasks.generate.world import Array, Rectangle, Thing

TERMS = (
    "The photos and annotations were in Omni3D's format (Brazil and others, 2023), whose repository is under CC BY-NC "
    "4.0. Each photo keeps the terms of the data set that it is from: KITTI (CC BY-NC-SA 3.0), nuScenes (CC BY-NC-SA "
    "4.0), SUN RGB-D, ARKitScenes, Hypersim, Objectron, or your own. Take the corpus to be for non-commercial use, "
    "unless you know that all of them allow more."
)
_PARTLY_LABELLED = ("objectron", "arkitscenes")
_PEOPLE = ("pedestrian", "person")  # In nuScenes, one who crouches may have the box of one who stands.

_Vector = tuple[FiniteFloat, FiniteFloat, FiniteFloat]
Matrix = tuple[_Vector, _Vector, _Vector]


class _Photo(BaseModel):
    id: int | str
    file_path: str
    width: PositiveInt
    height: PositiveInt
    K: Matrix


class _AnnotationOfImage(BaseModel):
    image_id: int | str
    category_name: str = Field(min_length=1)
    valid3D: bool = True
    behind_camera: bool | int = False
    bbox2D_tight: list[float] | float = -1
    bbox2D_trunc: list[float] | float = -1
    visibility: float = -1
    truncation: float = -1
    lidar_pts: float = -1
    segmentation_pts: float = -1
    depth_error: float = -1

    @property
    def is_usable(self) -> bool:
        """Omni3D's authors ignore the others too."""
        is_unseen = 0 in (self.lidar_pts, self.segmentation_pts) or self.depth_error > 0.5
        return self.valid3D and self.behind_camera != 1 and not is_unseen

    @property
    def box(self) -> Rectangle | None:
        """Its 2D box. Omni3D writes -1 for whatever it does not know."""
        boxes = (box for box in (self.bbox2D_tight, self.bbox2D_trunc) if isinstance(box, list) and len(box) == 4)
        return next(((a, b, c, d) for a, b, c, d in boxes if a < c and b < d), None)


class _Cuboid(BaseModel):
    center_cam: _Vector
    dimensions: _Vector
    R_cam: Matrix
    bbox3D_cam: Annotated[list[_Vector], Field(min_length=8, max_length=8)] | None = None


def read(file: Path, images: Path | None = None) -> PhotoSet:
    with reading(file) as opened:
        _, content = next(json_rows(opened, str(file)), ("", {}))
    if not all(isinstance(content.get(key), list) for key in ("images", "annotations")):
        raise SpatialTasksError(f"{file} has no lists `images` and `annotations`. Give one of Omni3D's JSON files.")
    album = PhotoSet(TERMS)
    photos: dict[int | str, _Photo] = {}
    labels: dict[int | str, list[Label]] = defaultdict(list)
    for number, row in enumerate(content["images"], start=1):
        with _noting(album, f"{file}, images, row {number}"):
            photo = _Photo.model_validate(row)
            check_intrinsics(np.array(photo.K))
            if photo.id in photos:
                raise ValueError(f"the id {photo.id!r} is taken")
            photos[photo.id] = photo
    listed = {_id(row, "id") for row in content["images"]}
    spoilt = set()
    for number, row in enumerate(content["annotations"], start=1):
        before = len(album.problems)
        with _noting(album, f"{file}, annotations, row {number}"):
            mention = _AnnotationOfImage.model_validate(row)
            if mention.image_id in photos:
                labels[mention.image_id].append(_label(mention, row, np.array(photos[mention.image_id].K)))
            elif repr(mention.image_id) not in listed:
                raise ValueError(f"no image has the id {mention.image_id!r}")
        if len(album.problems) > before:
            spoilt.add(_id(row, "image_id"))
    # Omni3D's own layout has the file in datasets/Omni3D, and its paths start from datasets.
    roots = [images] if images else [file.parent, file.absolute().parent.parent]
    absent = []
    for photo in (photo for photo in photos.values() if repr(photo.id) not in spoilt):
        path = photo.file_path.replace("\\", "/")
        if found := next(filter(Path.is_file, (root / path for root in roots)), None):
            size, kinds = (photo.width, photo.height), {label.kind for label in labels[photo.id]}
            is_complete = kinds.isdisjoint(UNCLASSED) and set(path.lower().split("/")).isdisjoint(_PARTLY_LABELLED)
            album.frames.append(Frame(str(photo.id), found, np.array(photo.K), size, labels[photo.id], is_complete))
        else:
            absent.append(path)
    if absent:
        message = (
            f"{len(absent):,} of the {len(photos):,} photos of {file}, such as {absent[0]}, are not in {roots[-1]}"
        )
        if not (album.frames or album.problems):
            raise SpatialTasksError(f"{message}. Give --images the folder that their paths start from.")
        warn(f"{message}, and are left out.")
    return album


@contextmanager
def _noting(album: PhotoSet, where: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        field, problem = first_problem(error)
        place = f"{where}, field {field}" if field else where
        album.problems.append(f"{place}: {problem}")
    except ValueError as error:
        album.problems.append(f"{where}: {error}")


def _id(row: Any, key: str) -> str:
    return repr(row.get(key)) if isinstance(row, dict) else ""


def _label(mention: _AnnotationOfImage, row: Any, intrinsics: Array) -> Label:
    kind = kind_named(mention.category_name)
    if kind in UNCLASSED or not mention.is_usable:
        return Label(kind, mention.box or (0, 0, 0, 0))
    cuboid = _Cuboid.model_validate(row)
    width, height, length = cuboid.dimensions
    along, down, across = rotation = np.transpose(cuboid.R_cam)
    if min(cuboid.dimensions) <= 0:
        raise ValueError("its dimensions are not all positive")
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.02) or np.linalg.det(rotation) < 0:
        raise ValueError("its R_cam is not a rotation")
    # Its sources do not all mean the same by a box's first axis, so no thing is taken to have a front.
    size, axes = np.array([length, width, height]), np.array([along, across, -down])
    thing = Thing(kind, np.array(cuboid.center_cam), size, axes, fills_its_height=kind not in _PEOPLE)
    if cuboid.bbox3D_cam:
        misses = np.linalg.norm(thing.corners[:, None] - cuboid.bbox3D_cam, axis=-1).min(axis=1)
        if misses.max() > 0.02 + 0.05 * max(cuboid.dimensions):
            raise ValueError(
                "its bbox3D_cam is not the box of its center_cam, R_cam and dimensions (width, height, length)"
            )
    if thing.corners[:, 2].min() < 0.05:
        return Label(kind, mention.box or (0, 0, 0, 0))
    box = mention.box or projected(thing, intrinsics)
    check_agreement(thing, box, intrinsics)
    share = min(mention.visibility if mention.visibility >= 0 else 1, 1 - max(0, mention.truncation))
    return Label(kind, box, thing, share)
