"""Tools that relate the pixels of two images."""

from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import Field

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import Pixel, Region, checked_box, checked_point
from spatial_tasks.agent.view import View, inside
from spatial_tasks.agent.vision.correspondence import (
    carried_by_neighbours,
    correlation,
    fitting_matches,
    matches,
    most_alike,
    warp_between,
)

_FLOW_SIDE_PX = 800


@tool
def match_points(
    first: View,
    second: View,
    perception: Perception,
    point: Pixel | None = None,
    among: Annotated[list[Pixel], Field(min_length=2, max_length=20)] | None = None,
) -> dict[str, Any]:
    """Pixels that show the same spot in two images. Given a point of the first, where it is in the second.

    Give `among` if it must be one of some pixels of the second.
    """
    if point is None:
        starts, ends = fitting_matches(first, second)
        return {"matches": len(starts), "best": np.stack([starts, ends], axis=1)[:8].round().astype(int)}
    pixel, candidates = checked_point(first, point), [checked_point(second, one) for one in among or ()]
    try:
        found = carried_by_neighbours(first, second, pixel, candidates)
    except ToolError:
        if perception.problem("matcher"):
            raise
        found = most_alike(first, second, pixel, candidates, perception.matcher)
    return {"point_in_second": [round(value) for value in found]}


@tool
def estimate_homography(first: View, second: View) -> dict[str, Any]:
    """The 3x3 matrix that maps the first image onto the second, for a flat scene or a camera that only turns."""
    warp = warp_between(first, second)
    return {"matrix": warp.matrix, "matches": len(matches(first, second)[0]), "matches_that_fit": len(warp.starts)}


@tool
def optical_flow(first: View, second: View, box: Region | None = None) -> dict[str, Any]:
    """How the content moves from the first image to the second, in pixels, overall or within a box of the first.

    Positive x is to the right and positive y is down. Positive expansion is growth, as when the camera approaches.
    """
    if first.image.size != second.image.size or min(first.image.size) < 32:
        raise ToolError("Flow needs two images of one size, and at least 32 pixels each way.")
    scale = min(1.0, _FLOW_SIDE_PX / max(first.image.size))
    one, two = (
        cv2.resize(view.grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for view in (first, second)
    )
    forward, backward = (
        cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(*pair, None)
        for pair in ((one, two), (two, one))
    )
    grid = np.stack(np.meshgrid(np.arange(one.shape[1]), np.arange(one.shape[0])), axis=2).astype(np.float32)
    arrival = grid + forward
    returned = cv2.remap(backward, arrival[..., 0], arrival[..., 1], cv2.INTER_LINEAR, borderValue=(1e6, 1e6))
    region = np.ones(one.shape, bool)
    if box:
        region = cv2.resize(inside(first, checked_box(first, box)).astype(np.uint8), one.shape[::-1]) > 0
    # Flow means something only where there is texture, it arrives at the same texture, and it leads back again.
    textured = region & (cv2.blur(np.abs(cv2.Laplacian(one, cv2.CV_32F)), (7, 7)) > 1.5)
    arrived = cv2.remap(two, arrival[..., 0], arrival[..., 1], cv2.INTER_LINEAR)
    trusted = textured & (np.linalg.norm(forward + returned, axis=2) < 1) & (correlation(one, arrived) > 0.7)
    if trusted.sum() < max(20, (0.5 if box else 0.3) * textured.sum()):
        raise ToolError("The motion cannot be followed. It may be too large, or there is too little texture.")
    flow, offsets = forward[trusted], grid[trusted] - grid[trusted].mean(axis=0)
    return {
        "mean_flow_px": (flow.mean(axis=0) / scale).round(1),
        "median_flow_px": (np.median(flow, axis=0) / scale).round(1),
        "expansion_percent": round(100 * float((offsets * flow).sum() / (offsets**2).sum()), 1),
        "share_followed": round(trusted.sum() / region.sum(), 2),
    }
