"""Tools that relate the pixels of two images, built on OpenCV alone."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import Pixel, Region, checked_box, checked_point, inside
from spatial_tasks.agent.view import View
from spatial_tasks.data.sift import FEWEST_MATCHES, Points, SiftMatcher

_MATCHER = SiftMatcher(0.75, one_to_one=True, sift=(4000, 3, 0.02, 10, 1.6, True))
_UNRELATED = "Too few points match. The images may not overlap, or may have too little texture."
_NEIGHBOURS = 8
_FLOW_SIDE_PX = 800


def matches(first: View, second: View) -> tuple[Points, Points]:
    """Return the matched points of each image, the best first. Some are still wrong."""
    features = (view.remembered("sift", partial(_MATCHER.features, view.grey)) for view in (first, second))
    if not (found := _MATCHER.matches(*features)):
        raise ToolError(_UNRELATED)
    return found


def agreeing(mask: Any) -> NDArray[np.bool_]:
    """Return which matches fit a model, or refuse if few do. Among many wrong ones, a few fit by chance."""
    if mask is None:
        raise ToolError(_UNRELATED)
    fits: NDArray[np.bool_] = np.asarray(mask).ravel() > 0
    if fits.sum() < max(FEWEST_MATCHES, 0.25 * len(fits)):
        raise ToolError(_UNRELATED)
    return fits


def _likeness(one: Any, two: Any) -> Any:
    """Return the correlation of the two images around each pixel. It is near 0 where they are blank."""
    first, second = (np.asarray(image, np.float64) for image in (one, two))
    mean_1, mean_2, square_1, square_2, product = (
        cv2.blur(values, (11, 11)) for values in (first, second, first**2, second**2, first * second)
    )
    return (product - mean_1 * mean_2) / np.sqrt((square_1 - mean_1**2 + 0.5) * (square_2 - mean_2**2 + 0.5))


@tool
def match_points(first: View, second: View, point: Pixel | None = None) -> dict[str, Any]:
    """Pixels that show the same spot in two images. Given a point of the first, where it is in the second."""
    starts, ends = matches(first, second)
    # With no parallax there is no one pair of cameras, and then a homography is the better check.
    masks = (
        cv2.findFundamentalMat(starts, ends, cv2.FM_RANSAC, 1.5, 0.999)[1],
        cv2.findHomography(starts, ends, cv2.RANSAC, 2)[1],
    )
    kept = agreeing(max(masks, key=lambda mask: 0 if mask is None else mask.sum()))
    starts, ends = starts[kept], ends[kept]
    if point is None:
        return {"matches": len(starts), "best": np.stack([starts, ends], axis=1)[:8].round().astype(int)}
    distances = np.linalg.norm(starts - checked_point(first, point), axis=1)
    near = np.argsort(distances)[:_NEIGHBOURS]
    affine, fits = cv2.estimateAffine2D(starts[near], ends[near], ransacReprojThreshold=2)
    if affine is None or fits.sum() < 6 or distances[near].max() > 0.15 * max(first.width, first.height):
        raise ToolError("Too few points match near that one to say where it went.")
    # At an object's edge, the nearest matches may lie on what is behind it.
    carried = cv2.warpAffine(second.grey, affine, first.image.size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    x, y = affine @ [*point, 1]
    column, row = checked_point(first, point)
    if not _likeness(first.grey, carried)[row, column] > 0.8:
        raise ToolError("That point cannot be followed. It may be hidden or outside the second image, or lack texture.")
    return {"point_in_second": [round(x), round(y)]}


@tool
def estimate_homography(first: View, second: View) -> dict[str, Any]:
    """The 3x3 matrix that maps the first image onto the second, for a flat scene or a camera that only turns."""
    starts, ends = matches(first, second)
    matrix, mask = cv2.findHomography(starts, ends, cv2.USAC_MAGSAC, 2, maxIters=10_000, confidence=0.9999)
    kept = agreeing(mask)
    return {"matrix": matrix / matrix[2, 2], "matches": len(starts), "matches_that_fit": kept.sum()}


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
    trusted = textured & (np.linalg.norm(forward + returned, axis=2) < 1) & (_likeness(one, arrived) > 0.7)
    if trusted.sum() < max(20, (0.5 if box else 0.3) * textured.sum()):
        raise ToolError("The motion cannot be followed. It may be too large, or there is too little texture.")
    flow, offsets = forward[trusted], grid[trusted] - grid[trusted].mean(axis=0)
    return {
        "mean_flow_px": (flow.mean(axis=0) / scale).round(1),
        "median_flow_px": (np.median(flow, axis=0) / scale).round(1),
        "expansion_percent": round(100 * float((offsets * flow).sum() / (offsets**2).sum()), 1),
        "share_followed": round(trusted.sum() / region.sum(), 2),
    }
