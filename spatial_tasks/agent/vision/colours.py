"""Tell things of one kind apart by colour, which detectors do poorly."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from spatial_tasks.agent.perception import Detection
from spatial_tasks.agent.view import Box, View

# The hues in degrees, and the least and the most saturation.
_COLOURS = {
    "red": (345, 375, 0.6, 1.0),
    "orange": (15, 42, 0.6, 1.0),
    "yellow": (42, 70, 0.5, 1.0),
    "green": (80, 170, 0.35, 1.0),
    "blue": (195, 250, 0.45, 1.0),
    "purple": (255, 305, 0.4, 1.0),
    "pink": (310, 355, 0.25, 0.6),
}
_DARKEST, _LEAST_SHARE = 0.15, 0.05


def in_named_colour(view: View, name: str, found: Sequence[Detection]) -> list[Detection]:
    """Return the detections that have about as much of the colour in a name as any. With no such colour, all."""
    colour = next((word for word in re.findall(r"\w+", name.lower()) if word in _COLOURS), None)
    if not colour or not found:
        return list(found)
    shares = [_share(view, one.box, colour) for one in found]
    return [one for one, share in zip(found, shares, strict=True) if share >= max(_LEAST_SHARE, max(shares) / 3)]


def _share(view: View, box: Box, colour: str) -> float:
    pixels = np.asarray(view.image.crop(box), np.float32) / 255
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    first, last, palest, deepest = _COLOURS[colour]
    has_hue = (hue - first) % 360 <= last - first
    return float(np.mean(has_hue & (saturation >= palest) & (saturation <= deepest) & (value > _DARKEST)))
