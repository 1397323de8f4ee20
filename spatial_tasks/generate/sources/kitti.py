"""Read the layout of KITTI's 3D object benchmark: the folders image_2, label_2 and calib."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spatial_tasks.data.media_kinds import PHOTO_ENDINGS
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.text import read_text
from spatial_tasks.generate.sources.frames import (
    UNCLASSED,
    Frame,
    Label,
    PhotoSet,
    check_agreement,
    check_intrinsics,
    kind_named,
)
from spatial_tasks.generate.world import Array, Thing

TERMS = (
    "The photos and annotations were in KITTI's format. KITTI itself (Geiger, Lenz and Urtasun, 2012) is under "
    "CC BY-NC-SA 3.0: for non-commercial use, with credit, and shared only on the same terms. Other data in that "
    "format keeps its own terms."
)
_SHARES = {0: 1, 1: 0.6}  # By KITTI's level of occlusion. At 2 most is hidden, and 3 is unknown.
_WITH_A_FRONT = ("car", "van", "truck", "pedestrian", "person sitting", "cyclist")
_UP = np.array([0, -1, 0])


def read(place: Path, images: Path | None = None) -> PhotoSet:
    root = place / "training" if (place / "training").is_dir() else place
    if not (files := sorted(root.glob("label_2/[!.]*.txt"))):
        raise SpatialTasksError(f"{root} has no label_2/*.txt. Give the folder that holds image_2, label_2 and calib.")
    album, images = PhotoSet(TERMS, licence="cc-by-nc-sa-3.0"), images or root / "image_2"
    for file in files:
        try:
            candidates = (images / f"{file.stem}{end}" for end in PHOTO_ENDINGS)
            if not (photo := next(filter(Path.is_file, candidates), None)):
                raise SpatialTasksError(f"{file} has no photo in {images}")
            album.frames.append(_frame(file, photo, *_camera(root / "calib" / file.name)))
        except SpatialTasksError as error:
            album.problems.append(str(error).rstrip("."))
    return album


def _rows(file: Path) -> list[tuple[str, list[str]]]:
    lines = enumerate(read_text(file).splitlines(), start=1)
    return [(f"{file}, row {number}", words) for number, line in lines if (words := line.split())]


def _camera(file: Path) -> tuple[Array, Array]:
    """Return the left colour camera's intrinsics, and the shift to it from the camera that labels are given in."""
    rows = [(where, words) for where, words in _rows(file) if words[0].rstrip(":") == "P2"]
    if not rows:
        raise SpatialTasksError(f"{file} has no row P2")
    where, words = rows[0]
    try:
        projection = np.reshape(_numbers(words[1:], 12), (3, 4))
        intrinsics = projection[:, :3]
        check_intrinsics(intrinsics)
    except ValueError as error:
        raise SpatialTasksError(f"{where}: {error}") from error
    return intrinsics, np.linalg.solve(intrinsics, projection[:, 3])


def _frame(file: Path, photo: Path, intrinsics: Array, shift: Array) -> Frame:
    labels = []
    for where, words in _rows(file):
        try:
            labels.append(_label(words, intrinsics, shift))
        except ValueError as error:
            raise SpatialTasksError(f"{where}: {error}") from error
    is_complete = not any(label.kind in UNCLASSED for label in labels)
    return Frame(file.stem, photo, intrinsics, None, [one for one in labels if one.thing], is_complete)


def _label(words: Sequence[str], intrinsics: Array, shift: Array) -> Label:
    kind = kind_named(words[0])
    values = _numbers(words[1:15] if len(words) == 16 else words[1:], 14)  # A detector adds its score.
    truncated, occluded, _, left, top, right, bottom, height, width, length, x, y, z, turn = values
    box = (left, top, right, bottom)
    if kind == "dontcare":
        return Label(kind, box)
    if min(height, width, length) <= 0 or right < left or bottom < top:
        raise ValueError("one of its boxes has no positive size")
    front = np.array([math.cos(turn), 0, -math.sin(turn)])
    centre, axes = np.array([x, y - height / 2, z]) + shift, np.array([front, np.cross(_UP, front), _UP])
    size = np.array([length, width, height])
    thing = Thing(kind.replace("misc", "object"), centre, size, axes, has_front=kind in _WITH_A_FRONT)
    check_agreement(thing, box, intrinsics)
    return Label(kind, box, thing, min(1 - truncated, _SHARES.get(int(occluded), 0)))


def _numbers(words: Sequence[str], count: int) -> list[float]:
    if len(words) != count:
        raise ValueError(f"it has {len(words)} numbers, where {count} are needed")
    numbers = list(map(float, words))
    if not all(map(math.isfinite, numbers)):
        raise ValueError("it has a number that is not finite")
    return numbers
