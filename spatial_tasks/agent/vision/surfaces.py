"""The surfaces that an image shows, in metres: how deep a thing is, its points, and which way is up."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Floats, Mask, View
from spatial_tasks.agent.vision.lines import calibration
from spatial_tasks.agent.vision.poses import Shot

_UP = np.array([0.0, -1.0, 0.0])
_STEEPEST_VIEW, _NEARLY_LEVEL = math.cos(math.radians(80)), math.cos(math.radians(25))
_STEEPEST_SLOPE = math.tan(math.radians(82))
"""A surface that seems to be seen more nearly edge-on than this is the blur at a jump in depth."""


def depths_in(
    view: View, mask: Mask, focal_px: float | None, perception: Perception
) -> tuple[Mask, NDArray[np.float32]]:
    """Return the pixels of a mask that have a depth, and their depths."""
    depth = perception.depth.estimate(view).for_lens(focal_px)
    # Models put the sky, and what they cannot tell, at their largest depth.
    if not (valid := mask & np.isfinite(depth) & (depth > 0) & (depth < 5000)).any():
        raise ToolError("There is no depth estimate there.")
    return valid, depth[valid]


def nearer_half(view: View, box: Mask, perception: Perception) -> Mask:
    """Return the pixels that stand for the thing in a box, without a segmenter. The others may lie behind it."""
    valid, depths = depths_in(view, box, None, perception)
    valid[valid] = depths <= np.median(depths)
    return valid


def points_in(shot: Shot, mask: Mask, perception: Perception) -> Floats:
    valid, depths = depths_in(shot.view, mask, shot.focal_px, perception)
    return shot.rays(np.argwhere(valid)[:, ::-1].astype(float)) * depths[:, None]


def upright_points(shot: Shot, mask: Mask, perception: Perception) -> tuple[Floats, Floats, str]:
    """Return an object's points to the right, away and up; those three axes; and what shows which way is up."""
    # Depth is blurred across an outline, so the outermost pixels would lie between the object and what is behind it.
    inner = cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    depth = perception.depth.estimate(shot.view).metres
    is_blurred = np.hypot(*np.gradient(depth)) * shot.focal_px > _STEEPEST_SLOPE * depth
    points = points_in(shot, inner & ~is_blurred, perception)
    if len(points) < 30:
        raise ToolError("The object is too small in this image to be measured.")
    up, source = _up(shot, ~mask, points, perception)
    right = np.array([1.0, 0, 0]) - up[0] * up
    right /= np.linalg.norm(right)
    axes = np.stack([right, np.cross(up, right), up])
    level = points @ axes.T
    spread = np.linalg.norm(level - np.median(level, axis=0), axis=1)
    return level[spread < 1.5 * np.percentile(spread, 95)], axes, source


def _up(shot: Shot, around: Mask, object_points: Floats, perception: Perception) -> tuple[Floats, str]:
    """Return which way is up, and what shows it.

    Seen from above, a wall faces up more than the floor does. So a surface that the object touches comes first.
    """
    if lens := calibration(shot.view):
        return lens.axes[2], "the straight edges in the image"
    planes = _planes(shot, around, perception)
    reach = 0.1 * np.ptp(object_points, axis=0).max() + 0.01 * np.median(object_points[:, 2])
    touched = [normal for normal, centre in planes if abs(np.percentile((object_points - centre) @ normal, 1)) < reach]
    if touched:
        return max(touched, key=lambda normal: normal @ _UP), "the surface that it stands on"
    if level := [normal for normal, _ in planes if normal @ _UP > _NEARLY_LEVEL]:
        return level[0], "a large surface that looks level"
    return _UP, "the camera, so this is wrong if the camera is tilted"


def _planes(shot: Shot, around: Mask, perception: Perception) -> list[tuple[Floats, Floats]]:
    """Return the normal and the centre of each large plane that could be level, the largest first."""
    sparse = np.zeros_like(around)
    step = max(1, max(around.shape) // 80)
    sparse[::step, ::step] = True
    fewest = max(50, 0.05 * sparse.sum())
    rng = np.random.default_rng(0)
    planes = []
    points = points_in(shot, around & sparse, perception) if (around & sparse).any() else np.empty((0, 3))
    while len(points) >= fewest:
        best = np.zeros(len(points), bool)
        for a, b, c in rng.choice(points, (200, 3)):
            normal = np.cross(b - a, c - a)
            if size := np.linalg.norm(normal):
                on_plane = np.abs((points - a) @ normal) / size < 0.01 * points[:, 2]
                best = on_plane if on_plane.sum() > best.sum() else best
        if best.sum() < fewest:
            break
        centre = points[best].mean(axis=0)
        _, _, directions = np.linalg.svd(points[best] - centre, full_matrices=False)
        normal = directions[2]  # The points vary least along it.
        normal = normal * -np.sign(normal @ centre)  # Towards the camera.
        if normal @ _UP > _STEEPEST_VIEW:
            planes.append((normal, centre))
        points = points[~best]
    return planes
