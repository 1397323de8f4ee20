"""Tools that measure in metres, from depth, masks and the focal length. They know only the surfaces that are seen."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.camera import Floats, focal_length, rays
from spatial_tasks.agent.tools.targets import FocalLength, Name, Pixel, Region, box_of, checked_point, inside, mask_of
from spatial_tasks.agent.view import View

Mask = NDArray[np.bool_]

_UP = np.array([0.0, -1.0, 0.0])
_STEEPEST_VIEW, _NEARLY_LEVEL = math.cos(math.radians(80)), math.cos(math.radians(25))


@tool(needs=["depth"])
def metric_depth(image: View, target: Name | Pixel | Region, perception: Perception) -> dict[str, Any]:
    """An estimate of how far in front of the camera an object, a pixel or the thing in a box is, in metres."""
    _, depths = _depths(image, _pixels_of(image, target, perception), perception)
    return {"depth_m": round(float(np.median(depths)), 3)}


@tool(needs=["depth"])
def distance_3d(
    image: View,
    start: Name | Pixel | Region,
    end: Name | Pixel | Region,
    perception: Perception,
    focal_length_px: FocalLength | None = None,
) -> dict[str, Any]:
    """An estimate of the distance in metres between two pixels, or the middles of two objects' visible sides."""
    focal = focal_length(image, focal_length_px, perception)
    one, two = (
        np.median(_points(image, _pixels_of(image, target, perception), focal, perception), axis=0)
        for target in (start, end)
    )
    offset = dict(zip(("right", "down", "forward"), (two - one).round(3), strict=True))
    return {"distance_m": round(float(np.linalg.norm(two - one)), 3), "from_start_to_end_m": offset}


@tool(needs=["depth", "segmenter"])
def box_3d(
    image: View, target: Name | Region, perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """An estimated upright box in metres around one object's visible part. Hidden sides make the true one larger."""
    box = _upright_box(image, target, focal_length_px, perception)
    return {
        "centre_m": dict(zip(("right", "down", "forward"), box.centre.round(2), strict=True)),
        **{f"{name}_m": round(getattr(box, name), 2) for name in ("length", "width", "height")},
        **({"width_m": "not seen, since only one face shows"} if box.is_one_face else {}),
        "is_cut_off_by_the_frame": box.is_cut_off,
        "up_is_from": box.up_is_from,
    }


@tool(needs=["depth", "segmenter"])
def object_orientation(
    image: View, target: Name | Region, perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """Which way an object's long side runs, seen from above: 0 is across the view, 90 is away from the camera.

    Between 0 and 90 its right end is the farther one. Which end is its front is not known.
    """
    box = _upright_box(image, target, focal_length_px, perception)
    if box.is_cut_off:
        raise ToolError("It is cut off by the frame, so its long side is not known.")
    if box.is_one_face:
        raise ToolError(
            f"Only one face shows, which runs at {round(box.yaw_deg) % 180} degrees. It may not be the long side."
        )
    if box.length < 1.25 * box.width:
        raise ToolError("Seen from above it has no clear long side.")
    return {"long_side_deg": round(box.yaw_deg) % 180, "up_is_from": box.up_is_from}


class _UprightBox(NamedTuple):
    centre: Floats
    length: float
    width: float
    height: float
    yaw_deg: float
    up_is_from: str
    is_cut_off: bool

    @property
    def is_one_face(self) -> bool:
        return self.width < 0.1 * min(self.length, self.height)


def _upright_box(view: View, target: str | Region, given_focal: float | None, perception: Perception) -> _UprightBox:
    focal = focal_length(view, given_focal, perception)
    mask = mask_of(view, box_of(view, target, perception), perception)
    # Depth is blurred across an outline, so the outermost pixels would lie between the object and what is behind it.
    points = _points(view, cv2.erode(mask.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0, focal, perception)
    if len(points) < 30:
        raise ToolError("The object is too small in this image to be measured.")
    up, source = _up(view, ~mask, points, focal, perception)
    right = np.array([1.0, 0, 0]) - up[0] * up
    right /= np.linalg.norm(right)
    axes = np.stack([right, np.cross(up, right), up])
    level = points @ axes.T
    spread = np.linalg.norm(level - np.median(level, axis=0), axis=1)
    level = level[spread < 1.5 * np.percentile(spread, 95)]
    (x, y), (length, width), yaw = cv2.minAreaRect(level[:, :2].astype(np.float32))
    if length < width:
        length, width, yaw = width, length, yaw + 90
    bottom, top = np.percentile(level[:, 2], [0.2, 99.8])
    is_cut_off = bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())
    return _UprightBox(
        np.array([x, y, (bottom + top) / 2]) @ axes, length, width, float(top - bottom), yaw, source, is_cut_off
    )


def _up(view: View, around: Mask, object_points: Floats, focal: float, perception: Perception) -> tuple[Floats, str]:
    """Return which way is up, and what shows it.

    Seen from above, a wall faces up more than the floor does. So a surface that the object touches comes first.
    """
    planes = _planes(view, around, focal, perception)
    reach = 0.1 * np.ptp(object_points, axis=0).max() + 0.01 * np.median(object_points[:, 2])
    touched = [normal for normal, centre in planes if abs(np.percentile((object_points - centre) @ normal, 1)) < reach]
    if touched:
        return max(touched, key=lambda normal: normal @ _UP), "the surface that it stands on"
    if level := [normal for normal, _ in planes if normal @ _UP > _NEARLY_LEVEL]:
        return level[0], "a large surface that looks level"
    return _UP, "the camera, so this is wrong if the camera is tilted"


def _planes(view: View, around: Mask, focal: float, perception: Perception) -> list[tuple[Floats, Floats]]:
    """Return the normal and the centre of each large plane that could be level, the largest first."""
    sparse = np.zeros_like(around)
    step = max(1, max(around.shape) // 80)
    sparse[::step, ::step] = True
    fewest = max(50, 0.05 * sparse.sum())
    rng = np.random.default_rng(0)
    planes = []
    points = _points(view, around & sparse, focal, perception) if (around & sparse).any() else np.empty((0, 3))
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


def _pixels_of(view: View, target: str | Pixel | Region, perception: Perception) -> Mask:
    """Return a mask of the target. Without a segmenter, the middle of an object's box stands for it."""
    if not isinstance(target, str) and len(target) == 2:
        x, y = checked_point(view, target)
        return inside(view, (x, y, x + 1, y + 1))
    box = box_of(view, target, perception)
    return inside(view, box, 0.4) if perception.problem("segmenter") else mask_of(view, box, perception)


def _depths(view: View, mask: Mask, perception: Perception) -> tuple[Mask, NDArray[np.float32]]:
    depth = perception.depth.estimate(view).metres
    # Models put the sky, and what they cannot tell, at their largest depth.
    if not (valid := mask & np.isfinite(depth) & (depth > 0) & (depth < 5000)).any():
        raise ToolError("There is no depth estimate there.")
    return valid, depth[valid]


def _points(view: View, mask: Mask, focal: float, perception: Perception) -> Floats:
    valid, depths = _depths(view, mask, perception)
    return rays(view, np.argwhere(valid)[:, ::-1].astype(float), focal) * depths[:, None]
