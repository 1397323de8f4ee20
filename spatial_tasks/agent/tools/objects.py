"""Tools that find objects in one image."""

from typing import Any

import numpy as np

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import tool
from spatial_tasks.agent.tools.targets import Name, Names, Region, box_of, mask_of
from spatial_tasks.agent.view import View

_MOST_LISTED = 20


@tool(needs=["detector"])
def localize_objects(image: View, objects: Names, perception: Perception) -> dict[str, Any]:
    """The boxes of each named kind of object, the surest first."""
    return {
        name: [
            {"box": [round(edge) for edge in box], "confidence": confidence}
            for box, confidence in perception.detector.detect(image, name)[:_MOST_LISTED]
        ]
        for name in objects
    }


@tool(needs=["detector"])
def count_objects(image: View, objects: Names, perception: Perception) -> dict[str, Any]:
    """How many of each named kind are detected, and their centres. Small or hidden ones may be missed."""
    counts = {}
    for name in objects:
        boxes = [found.box for found in perception.detector.detect(image, name)]
        centres = [[round((left + right) / 2), round((top + bottom) / 2)] for left, top, right, bottom in boxes]
        counts[name] = {"count": len(boxes), "centres": centres[:_MOST_LISTED]}
    return counts


@tool(needs=["segmenter"])
def segment_object(image: View, target: Name | Region, perception: Perception) -> dict[str, Any]:
    """The outline of one object: its tight box, its centre, and the share of the image that it covers."""
    mask = mask_of(image, box_of(image, target, perception), perception)
    rows, columns = np.nonzero(mask)
    return {
        "box": [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1],
        "centre": [round(columns.mean()), round(rows.mean())],
        "share_of_image": mask.mean(),
    }
