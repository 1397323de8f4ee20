"""Tools that find objects in one image."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.agent.perception import Detection, Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import Name, Names, Region, box_of, detections, mask_of
from spatial_tasks.agent.view import Box, View, area, shared_area
from spatial_tasks.agent.vision.marks import marks_on

_MOST_LISTED = 20


@tool(needs=["detector"])
def localize_objects(image: View, objects: Names, perception: Perception) -> dict[str, Any]:
    """The boxes of each named kind of object, the surest first."""
    found = {name: detections(image, name, perception)[:_MOST_LISTED] for name in objects}
    result: dict[str, Any] = {
        name: [{"box": list(map(round, box)), "confidence": round(confidence, 2)} for box, confidence in own]
        for name, own in found.items()
    }
    if any(found.values()):
        result["the boxes, drawn"] = _with_boxes(image, found)
    return result


@tool(needs=["detector"])
def count_objects(image: View, objects: Names, perception: Perception) -> dict[str, Any]:
    """How many of each named kind are detected, and their centres. Small or hidden ones may be missed."""
    counts = {}
    for name in objects:
        boxes = _distinct(detections(image, name, perception))
        centres = [[round((left + right) / 2), round((top + bottom) / 2)] for left, top, right, bottom in boxes]
        counts[name] = {"count": len(boxes), "centres": centres[:_MOST_LISTED]}
    return counts


@tool
def find_marks(image: View) -> list[dict[str, Any]]:
    """The outlines, rings and dots that were drawn on an image, with their labels."""
    if not (marks := marks_on(image)):
        raise ToolError("No mark in a pure colour was found.")
    return [
        {"label": mark.label or None, "colour": mark.colour}
        | ({"box": list(map(round, mark.box))} if mark.shape == "box" else {"point": list(map(round, mark.centre))})
        for mark in sorted(marks, key=lambda mark: mark.label)[:_MOST_LISTED]
    ]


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


def _distinct(found: Sequence[Detection]) -> list[Box]:
    """Leave out what is far less sure than the surest, and what is a part of a surer one or has it as a part."""
    kept: list[Box] = []
    for box, confidence in found:
        is_new = all(shared_area(box, other) < 0.8 * min(area(box), area(other)) for other in kept)
        if is_new and confidence >= found[0].confidence / 2:
            kept.append(box)
    return kept


def _with_boxes(view: View, found: Mapping[str, Sequence[Detection]]) -> Image.Image:
    marked = view.image.copy()
    draw, font = ImageDraw.Draw(marked), ImageFont.load_default(max(14, view.width // 45))
    for name, own in found.items():
        for box, _ in own:
            draw.rectangle(box, outline="red", width=2)
            draw.text(box[:2], name, "white", font, stroke_width=2, stroke_fill="black")
    return marked
