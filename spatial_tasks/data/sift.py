"""Match points between two images by their SIFT features."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

FEWEST_MATCHES = 15  # Any 7 points fit some pair of cameras, and by chance a few more do.


class Features(NamedTuple):
    points: Points
    descriptors: Any


class SiftMatcher(NamedTuple):
    ratio: float
    """A match counts if it is this much nearer than the next best, as in Lowe's test."""
    one_to_one: bool = False
    """Whether points of the first image keep only their best match, as those of the second always do."""
    sift: tuple[Any, ...] = ()
    """The arguments of OpenCV's detector."""

    def features(self, grey: Any) -> Features:
        keypoints, descriptors = cv2.SIFT.create(*self.sift).detectAndCompute(grey, None)
        return Features(np.array([keypoint.pt for keypoint in keypoints]), descriptors)

    def matches(self, first: Features, second: Features) -> tuple[Points, Points] | None:
        """Return the matched points of each image, the best first, or None if too few match. Some are still wrong."""
        if min(len(first.points), len(second.points)) < FEWEST_MATCHES:
            return None
        candidates = cv2.BFMatcher(cv2.NORM_L2).knnMatch(first.descriptors, second.descriptors, k=2)
        found = _worst_first(best for best, rival in candidates if best.distance < self.ratio * rival.distance)
        # Many points on one would fit any model, so each place keeps only its best match.
        found = list({tuple(second.points[match.trainIdx]): match for match in found}.values())
        if self.one_to_one:
            found = _worst_first({tuple(first.points[match.queryIdx]): match for match in _worst_first(found)}.values())
        if len(found) < FEWEST_MATCHES:
            return None
        found.reverse()
        in_first = first.points[[match.queryIdx for match in found]]
        in_second = second.points[[match.trainIdx for match in found]]
        return in_first, in_second


def _worst_first(matches: Any) -> list[Any]:
    return sorted(matches, key=lambda match: -match.distance)
