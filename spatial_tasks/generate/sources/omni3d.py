"""Read one of Omni3D's JSON files, in which six data sets share one form."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt, TypeAdapter, ValidationError

from spatial_tasks.errors import SpatialTasksError, first_problem, warn
from spatial_tasks.files.json_lines import json_member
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
from spatial_tasks.generate.sources.stored import LabelFile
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
_ID: TypeAdapter[int | str] = TypeAdapter(int | str)


class _Photo(BaseModel):
    id: int | str
    file_path: str
    width: PositiveInt
    height: PositiveInt
    K: Matrix
    src_flagged: bool | int | None = False
    """Whether its sky may not be at its top."""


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
    def has_3d_box(self) -> bool:
        is_unseen = 0 in (self.lidar_pts, self.segmentation_pts) or self.depth_error > 0.5
        return self.valid3D and self.behind_camera != 1 and not is_unseen

    @property
    def box(self) -> Rectangle | None:
        """Its 2D box. Omni3D writes -1 for whatever it does not know."""
        boxes = (box for box in (self.bbox2D_tight, self.bbox2D_trunc) if isinstance(box, list) and len(box) == 4)
        return next(((a, b, c, d) for a, b, c, d in boxes if a < c and b < d), None)


class _Measures(BaseModel):
    """What else decides whether a box is ignored."""

    center_cam: tuple[float, float, float]
    dimensions: tuple[float, float, float]
    bbox2D_proj: list[float] | float | None = None


class _Cuboid(BaseModel):
    center_cam: _Vector
    dimensions: _Vector
    R_cam: Matrix
    bbox3D_cam: Annotated[list[_Vector], Field(min_length=8, max_length=8)] | None = None


def read(file: Path, images: Path | None = None) -> PhotoSet:
    album = PhotoSet(TERMS)
    spoilt: set[str] = set()
    frames = _listed(file, album, spoilt)
    stored = LabelFile(_labels(file, frames, album, spoilt))
    # Omni3D's own layout has the file in datasets/Omni3D, and its paths start from datasets.
    roots = [images] if images else [file.parent, file.absolute().parent.parent]
    absent = []
    for key, frame in frames.items():
        if key in spoilt:
            continue
        if found := next(filter(Path.is_file, (root / frame.file for root in roots)), None):
            album.frames.append(replace(frame, file=found, labels=stored.of(key)))
        else:
            absent.append(frame.file)
    if absent:
        message = (
            f"{len(absent):,} of the {len(frames):,} photos of {file}, such as {absent[0]}, are not in {roots[-1]}"
        )
        if not (album.frames or album.problems):
            raise SpatialTasksError(f"{message}. Give --images the folder that their paths start from.")
        warn(f"{message}, and are left out.")
    if flagged := sum(frame.may_be_sideways for frame in album.frames):
        warn(f"{flagged:,} of the photos of {file} may be sideways (src_flagged), so their things are not asked about.")
    return album


def _rows(file: Path, key: str) -> Iterator[tuple[str, Any]]:
    try:
        with reading(file) as opened:
            for number, row in enumerate(json_member(opened, str(file), key), start=1):
                yield f"{file}, {key}, row {number}", row
    except KeyError as error:
        raise SpatialTasksError(f"{file} has no list `{key}`. Give one of Omni3D's JSON files.") from error


def _listed(file: Path, album: PhotoSet, spoilt: set[str]) -> dict[str, Frame]:
    """Return the frames by their ids, with their paths as the file has them, and with no labels yet."""
    frames: dict[str, Frame] = {}
    ids = set()
    for where, row in _rows(file, "images"):
        ids.add(key := _id(row, "id"))
        with _noting(album, where):
            photo = _Photo.model_validate(row)
            check_intrinsics(intrinsics := np.array(photo.K))
            if key in frames:
                raise ValueError(f"the id {photo.id!r} is taken")
            path = photo.file_path.replace("\\", "/")
            frames[key] = Frame(
                str(photo.id),
                Path(path),
                intrinsics,
                (photo.width, photo.height),
                is_complete=set(path.lower().split("/")).isdisjoint(_PARTLY_LABELLED),
                may_be_sideways=photo.src_flagged == 1,
            )
    spoilt.update(ids - frames.keys())
    return frames


def _labels(file: Path, frames: dict[str, Frame], album: PhotoSet, spoilt: set[str]) -> Iterator[tuple[str, Label]]:
    """Yield each label after its frame's id. Only a photo's first problem is noted, since it is then `spoilt`."""
    for where, row in _rows(file, "annotations"):
        key = _id(row, "image_id")
        if key and key in spoilt:
            continue
        before = len(album.problems)
        with _noting(album, where):
            mention = _AnnotationOfImage.model_validate(row)
            if not (frame := frames.get(key)):
                raise ValueError(f"no image has the id {key}")
            label = _label(mention, row, frame)
            if label.kind in UNCLASSED:
                frames[key] = replace(frame, is_complete=False)
            yield key, label
        if len(album.problems) > before:
            spoilt.add(key)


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
    """Return a row's id as text that tells 1 from "1", or nothing if it has none."""
    try:
        return repr(_ID.validate_python(row[key]))
    except (KeyError, TypeError, ValidationError):
        return ""


def _label(mention: _AnnotationOfImage, row: Any, frame: Frame) -> Label:
    """A box that is ignored may be malformed, and is then known only in 2D."""
    assert frame.intrinsics is not None and frame.size
    flat = Label(kind_named(mention.category_name), mention.box or (0, 0, 0, 0))
    if flat.kind in UNCLASSED or not mention.has_3d_box:
        return flat
    is_ignored = _is_ignored(mention, row, image_height=frame.size[1])
    try:
        return _with_3d_box(flat, mention, row, frame.intrinsics)._replace(is_ignored=is_ignored)
    except ValueError:
        if is_ignored:
            return flat
        raise


def _is_ignored(mention: _AnnotationOfImage, row: Any, *, image_height: int) -> bool:
    """With `has_3d_box` and UNCLASSED, this is `is_ignore` of the authors' cubercnn/data/datasets.py.

    The thresholds are the defaults in their cubercnn/config/config.py.
    """
    if mention.behind_camera:
        return True
    measures = _Measures.model_validate(row)
    box = measures.bbox2D_proj if mention.bbox2D_trunc in (-1, [-1] * 4) else mention.bbox2D_trunc
    if isinstance(box, list) and len(box) == 4 and not 0 < box[3] - box[1] < 1.5 * image_height:
        return True
    return (
        any(length <= 0 for length in measures.dimensions)
        or measures.center_cam[2] > 1e8
        or mention.truncation >= 0.99
        or 0 <= mention.visibility <= 0.01
    )


def _with_3d_box(flat: Label, mention: _AnnotationOfImage, row: Any, intrinsics: Array) -> Label:
    kind = flat.kind
    cuboid = _Cuboid.model_validate(row)
    width, height, length = cuboid.dimensions
    along, down, across = rotation = np.transpose(cuboid.R_cam)
    if min(cuboid.dimensions) <= 0:
        raise ValueError("its dimensions are not all positive")
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.02 or np.linalg.det(rotation) < 0:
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
        return flat
    box = mention.box or projected(thing, intrinsics)
    check_agreement(thing, box, intrinsics)
    share = min(mention.visibility if mention.visibility >= 0 else 1, 1 - max(0, mention.truncation))
    return Label(kind, box, thing, share)
