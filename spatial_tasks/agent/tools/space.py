"""Tools that measure in metres, from depth, masks and the focal length. They know only the surfaces that are seen."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import FocalLength, Name, Pixel, Region, box_of, checked_point, mask_of
from spatial_tasks.agent.view import Floats, Mask, View, inside
from spatial_tasks.agent.vision.lens import shot_of
from spatial_tasks.agent.vision.surfaces import depths_in, nearer_half, points_in, upright_points

_WAYS = ("away from the camera", "to the right", "towards the camera", "to the left")


@tool(needs=["depth"])
def metric_depth(
    image: View, target: Name | Pixel | Region, perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """An estimate of how far in front of the camera an object, a pixel or the thing in a box is, in metres.

    It is along the camera's axis, to the visible surface.
    """
    uses_lens = focal_length_px or not perception.problem("focal_length")
    focal = shot_of(image, focal_length_px, perception).focal_px if uses_lens else None
    _, depths = depths_in(image, _pixels_of(image, target, perception), focal, perception)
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
    shot = shot_of(image, focal_length_px, perception)
    one, two = (
        np.median(points_in(shot, _pixels_of(image, target, perception), perception), axis=0) for target in (start, end)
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


@tool(needs=["depth", "segmenter"])
def object_facing(
    image: View, target: Name | Region, perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """Which way a chair, sofa, bench or toilet faces, from above: 0 is away from the camera, 90 is to the right.

    It goes by the backrest, so it cannot tell for anything else, such as people, animals or vehicles.
    """
    mask = mask_of(image, box_of(image, target, perception), perception)
    points, *_ = upright_points(shot_of(image, focal_length_px, perception), mask, perception)
    bottom, top = np.percentile(points[:, 2], [2, 98])
    shares = (points[:, 2] - bottom) / (top - bottom)
    seat, backrest = points[(shares > 0.25) & (shares < 0.55), :2], points[shares > 0.8, :2]
    if not len(seat) or math.dist(seat.mean(axis=0), backrest.mean(axis=0)) < 0.15 * (top - bottom):
        raise ToolError("No seat stands out from a backrest. It may be seen from behind.")
    degrees = round(math.degrees(math.atan2(*(seat.mean(axis=0) - backrest.mean(axis=0))))) % 360
    return {"facing_deg": degrees, "mostly": _WAYS[round(degrees / 90) % 4]}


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
    shot = shot_of(view, given_focal, perception)
    mask = mask_of(view, box_of(view, target, perception), perception)
    level, axes, source = upright_points(shot, mask, perception)
    (x, y), (length, width), yaw = cv2.minAreaRect(level[:, :2].astype(np.float32))
    if length < width:
        length, width, yaw = width, length, yaw + 90
    bottom, top = np.percentile(level[:, 2], [0.2, 99.8])
    is_cut_off = bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())
    return _UprightBox(
        np.array([x, y, (bottom + top) / 2]) @ axes, length, width, float(top - bottom), yaw, source, is_cut_off
    )


def _pixels_of(view: View, target: str | Pixel | Region, perception: Perception) -> Mask:
    if not isinstance(target, str) and len(target) == 2:
        x, y = checked_point(view, target)
        return inside(view, (x, y, x + 1, y + 1))
    box = box_of(view, target, perception)
    if perception.problem("segmenter"):
        return nearer_half(view, inside(view, box), perception)
    return mask_of(view, box, perception)
