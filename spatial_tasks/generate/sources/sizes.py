"""Find photos that were resized or cropped after they were annotated, in KITTI's format, which gives no size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.sources.frames import Label, projected
from spatial_tasks.generate.world import Array

# KITTI was calibrated on each of five days. These are fx, cx and cy in whole pixels, and the size of that day's photos.
_KITTI_SIZES = {
    (722, 610, 173): (1242, 375),
    (707, 604, 181): (1224, 370),
    (718, 600, 182): (1238, 374),
    (707, 602, 183): (1226, 370),
    (719, 607, 185): (1241, 376),
}
_SLACK_PX = 2
_OFF_CENTRE = (0.06, 0.15)
"""How far a principal point may be from the middle, as a share of the width and of the height."""
_WORDS = ("wide", "high")


class Extent(NamedTuple):
    """The widths, or the heights, that a photo may have."""

    least: float
    most: float
    reason: str


def stated_extents(size: Sequence[float], reason: str) -> list[Extent]:
    return [_exactly(length, axis, reason) for axis, length in enumerate(size)]


def inferred_extents(intrinsics: Array, labels: Sequence[Label]) -> list[Extent]:
    """Return the width and the height of a camera's photos, as closely as it and the labels of all of them tell."""
    focal, (across, down) = intrinsics[0, 0], intrinsics[:2, 2]
    if size := _KITTI_SIZES.get((round(focal), round(across), round(down))):
        return stated_extents(size, "KITTI's photos with this calibration are")
    return [_inferred(intrinsics, labels, axis) for axis in (0, 1)]


def misfit(size: tuple[int, int], extents: Sequence[Extent]) -> str | None:
    """Return why a photo cannot have this size."""
    reasons = [one.reason for length, one in zip(size, extents, strict=True) if not one.least <= length <= one.most]
    return reasons[0] if reasons else None


def _exactly(length: float, axis: int, reason: str) -> Extent:
    return Extent(length - _SLACK_PX, length + _SLACK_PX, f"{reason} {length:.0f} pixels {_WORDS[axis]}")


def _inferred(intrinsics: Array, labels: Sequence[Label], axis: int) -> Extent:
    middle = intrinsics[axis, 2]
    if edge := _cut_at(intrinsics, labels, axis):
        return _exactly(edge, axis, "the 2D boxes are cut off as in a photo that is")
    if not (intrinsics[:2, 2] % 0.5).any():  # No measured camera has such round numbers. A simulated one is centred.
        return _exactly(2 * middle, axis, "its principal point is the middle of a photo that is")
    reach = _reach(labels, axis)
    least = max(middle / (0.5 + _OFF_CENTRE[axis]), reach - _SLACK_PX)
    most = max(middle / (0.5 - _OFF_CENTRE[axis]), reach + _SLACK_PX)
    reason = f"its principal point and the 2D boxes suit a photo that is {least:.0f} to {most:.0f} pixels"
    return Extent(least, most, f"{reason} {_WORDS[axis]}")


def _cut_at(intrinsics: Array, labels: Sequence[Label], axis: int) -> float | None:
    """Return the photos' far edge, if things in different places run on beyond where all 2D boxes stop."""
    edge = max((label.box[axis + 2] for label in labels), default=0)
    cut = []
    for label in labels:
        start, end = label.box[axis], label.box[axis + 2]
        if end == edge and label.thing and label.thing.corners[:, 2].min() > 0.05:
            beyond = projected(label.thing, intrinsics)[axis + 2] - end
            if beyond > _SLACK_PX + 0.1 * (end - start):
                cut.append(label.box)
    return edge if cut and np.ptp(cut, axis=0).max() > 20 else None


def _reach(labels: Sequence[Label], axis: int) -> float:
    """Return how far the things that are labelled as whole reach. That says nothing if boxes may leave the photo."""
    if any(min(label.box) < -_SLACK_PX for label in labels):
        return 0
    return max((label.box[axis + 2] for label in labels if label.share == 1), default=0)
