"""Where one camera is from another, and which way it looks."""

from itertools import combinations
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.optimize import least_squares, minimize_scalar
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Floats, Mask, View
from spatial_tasks.agent.vision.correspondence import agreeing, matches, warp_between
from spatial_tasks.agent.vision.lines import calibration

_TOLERANCE_PX = 1.5
_FEWEST_FOR_A_POSE = 25  # Two corners of a room are so alike that nearly as many fit a wrong pose.
_ROUGH_TOLERANCE = 0.025
"""How far out a pixel that was picked by eye may be, in image widths."""


class Shot(NamedTuple):
    """An image with its focal length."""

    view: View
    focal_px: float

    def rays(self, pixels: Floats) -> Floats:
        """Return the points at a depth of 1 that the pixels show."""
        centre = (np.array(self.view.image.size) - 1) / 2
        return np.column_stack([(pixels - centre) / self.focal_px, np.ones(len(pixels))])


class RelativePose(NamedTuple):
    """The second camera, in the axes of the first."""

    turn: Rotation
    heading_to: Floats | None
    """The unit vector in which it moved. None if that was too little to tell."""
    starts: Floats
    ends: Floats
    """The pixels in each image that the pose rests on."""

    def rays(self, first: Shot, second: Shot) -> tuple[Floats, Floats]:
        """Return each camera's unit vectors to the matches, in the first's axes. They differ by the parallax."""
        return unit(first.rays(self.starts)), self.turn.apply(unit(second.rays(self.ends)))


def poses_nearby(first: Shot, second: Shot) -> list[RelativePose]:
    """Return the pose that fits SIFT's matches. A flat scene may allow two."""
    starts, ends = matches(first.view, second.view)
    one, two = first.rays(starts), second.rays(ends)
    tolerance = _TOLERANCE_PX / min(first.focal_px, second.focal_px)
    homography, on_plane = cv2.findHomography(one[:, :2], two[:, :2], cv2.RANSAC, tolerance)
    essential = on_lines = None
    if homography is None or on_plane.mean() < 0.9:  # With no parallax at all, the solver may fail.
        essential, on_lines = cv2.findEssentialMat(
            one[:, :2], two[:, :2], np.eye(3), cv2.RANSAC, 0.9999, tolerance / 2, 10_000
        )
    if essential is not None and on_lines is not None and (homography is None or on_plane.sum() < 0.9 * on_lines.sum()):
        kept = agreeing(on_lines)
    else:
        kept, essential = agreeing(on_plane), None
    if kept.sum() < _FEWEST_FOR_A_POSE:
        raise ToolError("Too few points match to be sure how the camera moved.")
    one, two = one[kept], two[kept]
    turn, miss = _on_the_spot(one, two, 70 if essential is not None else 90)
    if miss < tolerance:
        return [RelativePose(turn, None, starts[kept], ends[kept])]
    # With little parallax, many poses fit the matches, and the homography says which.
    found = [_refined(essential[:3], one, two, tolerance)] if essential is not None else _over_a_plane(homography, one)
    turns = [Rotation.from_matrix(rotation).inv() for rotation, _ in found]
    return [
        RelativePose(turn, unit(-turn.apply(translation)), starts[kept], ends[kept])
        for turn, (_, translation) in zip(turns, found, strict=True)
    ]


def focal_length_of_turn(first: View, second: View) -> float | None:
    """Return the focal length at which the camera only turned between two images, if they single one out."""
    return first.remembered(("focal length of turn", second.digest), lambda: _focal_length_of_turn(first, second))


def _focal_length_of_turn(first: View, second: View) -> float | None:
    warp, side = warp_between(first, second), max(first.image.size)

    def miss_px(log_focal: float) -> float:
        focal = side * float(np.exp(log_focal))
        return focal * _on_the_spot(Shot(first, focal).rays(warp.starts), Shot(second, focal).rays(warp.ends), 90)[1]

    best = minimize_scalar(miss_px, bounds=(np.log(0.35), np.log(3)), method="bounded")
    is_clear = min(miss_px(best.x - 0.3), miss_px(best.x + 0.3)) > max(1.0, 1.5 * best.fun)
    return side * float(np.exp(best.x)) if warp.share > 0.7 and best.fun < _TOLERANCE_PX and is_clear else None


def pose_from_afar(first: View, second: View, starts: Floats, ends: Floats) -> RelativePose:
    """Return the pose between views that are too unlike for SIFT, from a few pixels that show the same spots.

    The straight edges of each view give the turn but for a multiple of 90 degrees, and the pixels give the rest.
    """
    lens, other_lens = calibration(first), calibration(second)
    if not (lens and other_lens):
        raise ToolError("The images have too few straight edges to be related by a few points.")
    one, two = unit(Shot(first, lens.focal_px).rays(starts)), unit(Shot(second, other_lens.focal_px).rays(ends))
    tolerance = _ROUGH_TOLERANCE * max(first.image.size) / lens.focal_px
    poses = []
    for degrees in (0, 90, 180, 270):
        quarter = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
        turn = Rotation.from_matrix(lens.axes.T @ quarter @ other_lens.axes)
        heading_to, fits = _best_direction(one, turn.apply(two), tolerance)
        poses.append(RelativePose(turn, heading_to, starts[fits], ends[fits]))
    best, rival, *_ = sorted(poses, key=lambda pose: -len(pose.starts))
    if len(best.starts) < 0.75 * len(starts):
        raise ToolError("No camera motion fits those points. Check that each pair shows the very same spot.")
    if len(rival.starts) == len(best.starts):
        raise ToolError("Several camera motions fit those points. Give more, far apart and at different heights.")
    return best


def reaches(one: Floats, two: Floats, baseline: Floats) -> tuple[Floats, Floats]:
    """Return how many of their own lengths along each of two rays they come closest. All are in the same axes."""
    normals = np.cross(one, two)
    squares = (normals**2).sum(axis=1) + 1e-12
    along_one, along_two = ((np.cross(baseline, ray) * normals).sum(axis=1) / squares for ray in (two, one))
    return along_one, along_two


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


def _best_direction(one: Floats, two: Floats, tolerance: float) -> tuple[Floats | None, Mask]:
    """Return the movement that fits most pairs of rays, and which those are. Any two pairs suggest one."""
    has_parallax = np.linalg.norm(one - two, axis=1) > tolerance
    if has_parallax.mean() < 0.3:
        return None, ~has_parallax
    normals = np.cross(one, two)

    def fitting(direction: Floats) -> Mask:
        is_ahead = np.minimum(*reaches(one, two, direction)) > 0
        return np.asarray(is_ahead & (np.abs((unit(np.cross(direction, one)) * two).sum(axis=1)) < tolerance))

    suggested = unit(np.array([np.cross(*pair) for pair in combinations(normals, 2)]))
    direction = max([*suggested, *-suggested], key=lambda one: fitting(one).sum())
    fits = fitting(direction)
    if fits.sum() < 3:
        return direction, fits
    refined = np.linalg.svd(normals[fits], full_matrices=False)[2][2]  # It is most nearly at right angles to them all.
    return refined * np.sign(refined @ direction), fits


def _on_the_spot(one: Floats, two: Floats, percentile: float) -> tuple[Rotation, float]:
    """Return the turn that best fits the rays with no movement, and the angle by which most of them miss."""
    one, two = unit(one), unit(two)
    turn = Rotation.align_vectors(one, two)[0]
    return turn, float(np.percentile(np.linalg.norm(turn.apply(two) - one, axis=1), percentile))


def _over_a_plane(homography: Floats, one: Floats) -> list[tuple[Floats, Floats]]:
    _, rotations, moves, normals = cv2.decomposeHomographyMat(homography, np.eye(3))
    poses = [(r, t.ravel()) for r, t, n in zip(rotations, moves, normals, strict=True) if (one @ n > 0).all()]
    if not poses:
        raise ToolError("No camera motion fits the matched points.")
    return poses


def _refined(essential: Any, one: Floats, two: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Fit the pose to all the matches that agree with the sampled one, which rests on only five."""
    _, rotation, move, _ = cv2.recoverPose(essential, one[:, :2], two[:, :2], np.eye(3))

    def sampson(pose: Floats) -> Floats:
        matrix = np.cross(pose[3:], Rotation.from_rotvec(pose[:3]).as_matrix().T).T
        ahead, behind = one @ matrix.T, two @ matrix
        return np.asarray((two * ahead).sum(axis=1) / np.sqrt((ahead[:, :2] ** 2 + behind[:, :2] ** 2).sum(axis=1)))

    start = np.concatenate([Rotation.from_matrix(rotation).as_rotvec(), move.ravel()])
    pose = least_squares(sampson, start, loss="cauchy", f_scale=tolerance / 3).x
    return Rotation.from_rotvec(pose[:3]).as_matrix(), pose[3:]
