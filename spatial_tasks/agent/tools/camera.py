"""Tools about the camera. Its axes are x to the right, y down and z forward."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.matching import agreeing, matches
from spatial_tasks.agent.tools.targets import FocalLength
from spatial_tasks.agent.view import View

Floats = NDArray[np.float64]

_TOLERANCE_PX = 1.5


def focal_length(view: View, given: float | None, perception: Perception) -> float:
    """Return the given focal length or an estimate. None is assumed, since every angle and size would rest on it."""
    if given:
        if not 0.2 < given / max(view.width, view.height) < 20:  # Fields of view from 3 to 136 degrees.
            raise ToolError(f"{given:g} cannot be this image's focal length in pixels. Is it in millimetres?")
        return given
    if perception.problem("focal_length"):
        raise ToolError("The focal length is not known. If the question gives it, pass it as focal_length_px.")
    estimated = perception.depth.estimate(view).focal_length_px or 0
    if not 1 < estimated < 1e6:
        raise ToolError("The focal length of this image could not be estimated.")
    return estimated


def rays(view: View, pixels: Floats, focal_length_px: float) -> Floats:
    """Return the points at a depth of 1 that the pixels show."""
    centre = (np.array([view.width, view.height]) - 1) / 2
    return np.column_stack([(pixels - centre) / focal_length_px, np.ones(len(pixels))])


@tool(needs=["focal_length"])
def camera_intrinsics(image: View, perception: Perception) -> dict[str, Any]:
    """An estimate of the focal length and field of view. The principal point is taken to be the image's centre."""
    focal = focal_length(image, None, perception)
    fields = [round(math.degrees(2 * math.atan(side / 2 / focal)), 1) for side in (image.width, image.height)]
    return {"focal_length_px": round(focal, 1), "horizontal_fov_deg": fields[0], "vertical_fov_deg": fields[1]}


@tool
def camera_extrinsics(
    first: View, second: View, perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """How the camera turned and in which direction it moved, from the first image to the second, but not how far.

    `rotation` takes the first camera's axes (x right, y down, z forward) to the second's.
    """
    focal = [focal_length(view, focal_length_px, perception) for view in (first, second)]
    one, two = (rays(*parts) for parts in zip((first, second), matches(first, second), focal, strict=True))
    tolerance = _TOLERANCE_PX / min(focal)
    homography, on_plane = cv2.findHomography(one[:, :2], two[:, :2], cv2.RANSAC, tolerance)
    essential = on_lines = None
    if homography is None or on_plane.mean() < 0.9:  # With no parallax at all, the solver may fail.
        essential, on_lines = cv2.findEssentialMat(
            one[:, :2], two[:, :2], np.eye(3), cv2.RANSAC, 0.9999, tolerance / 2, 10_000
        )
    if essential is not None and on_lines is not None and (homography is None or on_plane.sum() < 0.9 * on_lines.sum()):
        kept = agreeing(on_lines)
        return _described(*_refined(essential[:3], one[kept], two[kept], tolerance))
    # With little parallax, many poses fit the matches, and the homography says which.
    kept = agreeing(on_plane)
    one, two = one[kept], two[kept]
    turn = Rotation.align_vectors(_unit(two), _unit(one))[0]
    if np.percentile(np.linalg.norm(turn.apply(_unit(one)) - _unit(two), axis=1), 90) < tolerance:
        return _described(turn.as_matrix(), None)
    _, rotations, moves, normals = cv2.decomposeHomographyMat(homography, np.eye(3))
    poses = [(r, t.ravel()) for r, t, n in zip(rotations, moves, normals, strict=True) if (one @ n > 0).all()]
    if not poses:
        raise ToolError("No camera motion fits the matched points.")
    if len(poses) == 1:
        return _described(*poses[0])
    return {"the_scene_is_flat_so_either_may_be_true": [_described(*pose) for pose in poses]}


def _refined(essential: Any, one: Floats, two: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Fit the pose to all the matches that agree with the sampled one, which rests on only five."""
    from scipy.optimize import least_squares

    _, rotation, move, _ = cv2.recoverPose(essential, one[:, :2], two[:, :2], np.eye(3))

    def sampson(pose: Floats) -> Floats:
        matrix = np.cross(pose[3:], Rotation.from_rotvec(pose[:3]).as_matrix().T).T
        ahead, behind = one @ matrix.T, two @ matrix
        return np.asarray((two * ahead).sum(axis=1) / np.sqrt((ahead[:, :2] ** 2 + behind[:, :2] ** 2).sum(axis=1)))

    start = np.concatenate([Rotation.from_matrix(rotation).as_rotvec(), move.ravel()])
    pose = least_squares(sampson, start, loss="cauchy", f_scale=tolerance / 3).x
    return Rotation.from_rotvec(pose[:3]).as_matrix(), pose[3:]


def _described(rotation: Any, translation: Any) -> dict[str, Any]:
    camera = Rotation.from_matrix(rotation).inv()
    angles = dict(zip(("right", "up", "clockwise"), camera.as_euler("YXZ", degrees=True).round(1), strict=True))
    moved: object = "too little to tell"
    if translation is not None:
        direction = -camera.apply(translation) / np.linalg.norm(translation)
        moved = dict(zip(("right", "down", "forward"), direction.round(2), strict=True))
    return {"turned_deg": angles, "moved": moved, "rotation": np.round(rotation, 4)}


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
