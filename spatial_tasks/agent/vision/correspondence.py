"""Which pixels of two images show the same spot: exactly by SIFT from nearby, and roughly by DINOv2 from afar."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from spatial_tasks.agent.perception import FeatureMatcher
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Floats, Mask, View
from spatial_tasks.agent.vision.marks import without_marks
from spatial_tasks.data.sift import FEWEST_MATCHES, SiftMatcher

_SIFT = SiftMatcher(0.75, one_to_one=True, sift=(4000, 3, 0.02, 10, 1.6, True))
_UNRELATED = "Too few points match. The images may not overlap, or may have too little texture."
_NEIGHBOURS = 8
_LEAST_LIKENESS, _LEAST_LEAD = 0.6, 0.1
_ELSEWHERE = 0.07
"""Two spots are different ones if they are this share of the image's longer side apart."""

Spot = tuple[float, float]


class Warp(NamedTuple):
    """A homography, with the matches that it fits."""

    matrix: Floats
    starts: Floats
    ends: Floats
    share: float
    """How many of all the matches those are."""

    def miss_px(self, matrix: Floats) -> float:
        """Return how far another matrix puts the points from their matches, typically."""
        with np.errstate(divide="ignore", invalid="ignore"):
            mapped = np.column_stack([self.starts, np.ones(len(self.starts))]) @ matrix.T
            return float(np.median(np.linalg.norm(mapped[:, :2] / mapped[:, 2:] - self.ends, axis=1)))


def matches(first: View, second: View) -> tuple[Floats, Floats]:
    """Return the matched points of each image, the best first. Some are still wrong."""

    def matched() -> tuple[Floats, Floats] | None:
        return _SIFT.matches(*(view.remembered("sift", partial(_SIFT.features, view.grey)) for view in (first, second)))

    if not (found := first.remembered(("matches", second.digest), matched)):
        raise ToolError(_UNRELATED)
    return found


def agreeing(mask: Any) -> Mask:
    """Return which matches fit a model, or refuse if few do. Among many wrong ones, a few fit by chance."""
    if mask is None:
        raise ToolError(_UNRELATED)
    fits: Mask = np.asarray(mask).ravel() > 0
    if fits.sum() < max(FEWEST_MATCHES, 0.25 * len(fits)):
        raise ToolError(_UNRELATED)
    return fits


def fitting_matches(first: View, second: View) -> tuple[Floats, Floats]:
    """Return the matches that fit one geometry. With no parallax, a homography is the better check."""
    starts, ends = matches(first, second)
    masks = (
        cv2.findFundamentalMat(starts, ends, cv2.FM_RANSAC, 1.5, 0.999)[1],
        cv2.findHomography(starts, ends, cv2.RANSAC, 2)[1],
    )
    kept = agreeing(max(masks, key=lambda mask: 0 if mask is None else mask.sum()))
    return starts[kept], ends[kept]


def warp_between(first: View, second: View) -> Warp:
    return first.remembered(("warp", second.digest), lambda: _warp(first, second))


def _warp(first: View, second: View) -> Warp:
    starts, ends = matches(first, second)
    matrix, mask = cv2.findHomography(starts, ends, cv2.USAC_MAGSAC, 2, maxIters=10_000, confidence=0.9999)
    kept = agreeing(mask)
    return Warp(matrix / matrix[2, 2], starts[kept], ends[kept], float(kept.mean()))


def correlation(one: Any, two: Any) -> Any:
    """Return the correlation of two grey images around each pixel. It is near 0 where they are blank."""
    first, second = (np.asarray(image, np.float64) for image in (one, two))
    mean_1, mean_2, square_1, square_2, product = (
        cv2.blur(values, (11, 11)) for values in (first, second, first**2, second**2, first * second)
    )
    return (product - mean_1 * mean_2) / np.sqrt((square_1 - mean_1**2 + 0.5) * (square_2 - mean_2**2 + 0.5))


def carried_by_neighbours(first: View, second: View, pixel: tuple[int, int], candidates: Sequence[Spot]) -> Spot:
    """Return where a pixel is in the second image, by the matches around it. It must be at any candidates given."""
    starts, ends = fitting_matches(first, second)
    distances = np.linalg.norm(starts - pixel, axis=1)
    near = np.argsort(distances)[:_NEIGHBOURS]
    affine, fits = cv2.estimateAffine2D(starts[near], ends[near], ransacReprojThreshold=2)
    if affine is None or fits.sum() < 6 or distances[near].max() > 0.15 * max(first.width, first.height):
        raise ToolError("Too few points match near that one to say where it went.")
    # At an object's edge, the nearest matches may lie on what is behind it.
    one, two = (without_marks(view).grey for view in (first, second))
    carried = cv2.warpAffine(two, affine, first.image.size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    if not correlation(one, carried)[pixel[::-1]] > 0.8:
        raise ToolError("That point cannot be followed. It may be hidden or outside the second image, or lack texture.")
    x, y = affine @ [*pixel, 1]
    if not candidates:
        return float(x), float(y)
    nearest = min(candidates, key=lambda spot: math.dist(spot, (x, y)))
    if math.dist(nearest, (x, y)) > _ELSEWHERE / 3 * max(second.image.size):
        raise ToolError(f"That point is at none of those, but at [{x:.0f}, {y:.0f}].")
    return nearest


def most_alike(first: View, second: View, spot: Spot, candidates: Sequence[Spot], matcher: FeatureMatcher) -> Spot:
    """Return the spot of the second image that looks like one of the first: one of the candidates, or else any."""
    wanted, patches = matcher.patches(without_marks(first)).at(spot), matcher.patches(without_marks(second))
    if candidates:
        places, likeness = np.array(candidates), np.array([patches.at(one) @ wanted for one in candidates])
    else:
        places, likeness = patches.centres.reshape(-1, 2), (patches.features @ wanted).ravel()
    best = places[likeness.argmax()]
    is_rival = np.linalg.norm(places - best, axis=1) > (0 if candidates else _ELSEWHERE * max(second.image.size))
    if likeness.max() < max(_LEAST_LIKENESS, likeness[is_rival].max(initial=0) + _LEAST_LEAD):
        raise ToolError("No one spot of the second image looks clearly like that one.")
    return float(best[0]), float(best[1])
