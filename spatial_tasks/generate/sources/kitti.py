"""Read the layout of KITTI's 3D object benchmark: the folders image_2, label_2 and calib."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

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
from spatial_tasks.generate.sources.sizes import Extent, inferred_extents, misfit, stated_extents
from spatial_tasks.generate.world import Array, Thing

TERMS = (
    "The photos and annotations were in KITTI's format. KITTI itself (Geiger, Lenz and Urtasun, 2012) is under "
    "CC BY-NC-SA 3.0: for non-commercial use, with credit, and shared only on the same terms. Other data in that "
    "format keeps its own terms."
)
_SHARES = {0: 1, 1: 0.6}  # By KITTI's level of occlusion. At 2 most is hidden, and 3 is unknown.
_WITH_A_FRONT = ("car", "van", "truck", "pedestrian", "person sitting", "cyclist")
_UP = np.array([0, -1, 0])
_UNKNOWN_ALPHA = -10
_SIZE_ROW = "S_rect_02"  # As in the calibration of KITTI's raw data.


class _Calibration(NamedTuple):
    """Of the left colour camera."""

    intrinsics: Array
    shift: Array
    """To it, from the camera that labels are given in."""
    size: list[float] | None


def read(place: Path, images: Path | None = None) -> PhotoSet:
    root = place / "training" if (place / "training").is_dir() else place
    if not (files := sorted(root.glob("label_2/[!.]*.txt"))):
        raise SpatialTasksError(f"{root} has no label_2/*.txt. Give the folder that holds image_2, label_2 and calib.")
    album, images = PhotoSet(TERMS, licence="cc-by-nc-sa-3.0"), images or root / "image_2"
    found = []
    for file in files:
        try:
            candidates = (images / f"{file.stem}{end}" for end in PHOTO_ENDINGS)
            if not (photo := next(filter(Path.is_file, candidates), None)):
                raise SpatialTasksError(f"{file} has no photo in {images}")
            calibration = _calibration(root / "calib" / file.name)
            found.append((_frame(file, photo, calibration), calibration))
        except SpatialTasksError as error:
            album.problems.append(str(error).rstrip("."))
    for (frame, _), extents in zip(found, _extents(found), strict=True):
        if problem := _size_problem(frame.file, extents):
            album.problems.append(problem)
        else:
            album.frames.append(frame)
    return album


def _extents(found: Sequence[tuple[Frame, _Calibration]]) -> list[list[Extent]]:
    """Return the size that each frame's photo should have. Those of one camera share their evidence."""
    labels: dict[bytes, list[Label]] = defaultdict(list)
    for frame, calibration in found:
        labels[calibration.intrinsics.tobytes()].extend(frame.labels)
    cameras = {calibration.intrinsics.tobytes(): calibration.intrinsics for _, calibration in found}
    inferred = {key: inferred_extents(intrinsics, labels[key]) for key, intrinsics in cameras.items()}
    return [
        stated_extents(one.size, f"its row {_SIZE_ROW} says") if one.size else inferred[one.intrinsics.tobytes()]
        for _, one in found
    ]


def _size_problem(photo: Path, extents: Sequence[Extent]) -> str | None:
    try:
        with Image.open(photo) as image:
            width, height = image.size
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None  # That is reported when it is decoded.
    if not (reason := misfit((width, height), extents)):
        return None
    return (
        f"{photo} is {width} by {height} pixels, and its calibration is for another size: {reason}. "
        "If it was resized or cropped, use the original, or change P2 and the 2D boxes with it. "
        f"If they do fit it, put the row `{_SIZE_ROW}: {width} {height}` in its file in calib"
    )


def _rows(file: Path) -> list[tuple[str, list[str]]]:
    lines = enumerate(read_text(file).splitlines(), start=1)
    return [(f"{file}, row {number}", words) for number, line in lines if (words := line.split())]


def _calibration(file: Path) -> _Calibration:
    rows = {words[0].rstrip(":"): (where, words[1:]) for where, words in reversed(_rows(file))}
    if "P2" not in rows:
        raise SpatialTasksError(f"{file} has no row P2")
    size = None
    try:
        where, words = rows["P2"]
        projection = np.reshape(_numbers(words, 12), (3, 4))
        intrinsics = projection[:, :3]
        check_intrinsics(intrinsics)
        if _SIZE_ROW in rows:
            where, words = rows[_SIZE_ROW]
            size = _numbers(words, 2)
    except ValueError as error:
        raise SpatialTasksError(f"{where}: {error}") from error
    return _Calibration(intrinsics, np.linalg.solve(intrinsics, projection[:, 3]), size)


def _frame(file: Path, photo: Path, calibration: _Calibration) -> Frame:
    labels, has_alphas, contradictions = [], False, []
    for where, words in _rows(file):
        try:
            values = _numbers(words[1:15] if len(words) == 16 else words[1:], 14)  # A detector adds its score.
            labels.append(label := _label(kind_named(words[0]), values, calibration))
        except ValueError as error:
            raise SpatialTasksError(f"{where}: {error}") from error
        _, _, alpha, *_, x, _, z, turn = values
        if label.thing and alpha != _UNKNOWN_ALPHA:
            has_alphas |= alpha != 0  # Some exporters write 0 throughout.
            if problem := _turn_problem(alpha=alpha, turn=turn, x=x, z=z):
                contradictions.append(f"{where}: {problem}")
    if has_alphas and contradictions:
        raise SpatialTasksError(contradictions[0])
    is_complete = not any(label.kind in UNCLASSED for label in labels)
    return Frame(file.stem, photo, calibration.intrinsics, None, [one for one in labels if one.thing], is_complete)


def _turn_problem(*, alpha: float, turn: float, x: float, z: float) -> str | None:
    """Compare a thing's two headings: rotation_y is from the camera's x, and alpha allows for the line of sight."""
    implied = math.remainder(alpha + math.atan2(x, z), math.tau)
    # KITTI's alpha is as seen from a little behind the camera, which matters for things that are near.
    slack = 0.15 + math.atan2(0.5, math.hypot(x, z))
    if abs(math.remainder(turn - implied, math.tau)) <= slack:
        return None
    return (
        f"its rotation_y is {turn:g}, where its alpha and its place give {implied:.2f}. Both are in radians, about the "
        f"camera's y. Mend the wrong one, or write {_UNKNOWN_ALPHA} for an alpha that is not known"
    )


def _label(kind: str, values: Sequence[float], calibration: _Calibration) -> Label:
    truncated, occluded, _, left, top, right, bottom, height, width, length, x, y, z, turn = values
    box = (left, top, right, bottom)
    if kind == "dontcare":
        return Label(kind, box)
    if min(height, width, length) <= 0 or right < left or bottom < top:
        raise ValueError("one of its boxes has no positive size")
    front = np.array([math.cos(turn), 0, -math.sin(turn)])
    centre, axes = np.array([x, y - height / 2, z]) + calibration.shift, np.array([front, np.cross(_UP, front), _UP])
    size = np.array([length, width, height])
    thing = Thing(kind.replace("misc", "object"), centre, size, axes, has_front=kind in _WITH_A_FRONT)
    check_agreement(thing, box, calibration.intrinsics)
    return Label(kind, box, thing, min(1 - truncated, _SHARES.get(int(occluded), 0)))


def _numbers(words: Sequence[str], count: int) -> list[float]:
    if len(words) != count:
        raise ValueError(f"it has {len(words)} numbers, where {count} are needed")
    numbers = list(map(float, words))
    if not all(map(math.isfinite, numbers)):
        raise ValueError("it has a number that is not finite")
    return numbers
