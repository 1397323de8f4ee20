"""The ways in which a model may point at something: by a name, a pixel or a box."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from spatial_tasks.agent.perception import Box, Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import View

Name = Annotated[str, Field(min_length=1, max_length=100, description="object name")]
Names = Annotated[list[Name], Field(min_length=1, max_length=10)]
Pixel = Annotated[tuple[float, float], Field(description="[x, y]")]
Region = Annotated[tuple[float, float, float, float], Field(description="[left, top, right, bottom]")]
FocalLength = Annotated[float, Field(gt=1, lt=1e6)]


def checked_point(view: View, point: Pixel) -> tuple[int, int]:
    if max(point) <= 1 and any(value % 1 for value in point):
        raise ToolError(f"Give {list(point)} in pixels, not as fractions of the image.")
    if not (0 <= point[0] <= view.width and 0 <= point[1] <= view.height):
        raise ToolError(f"{list(point)} is outside the image, which is {view.width} wide and {view.height} high.")
    return min(round(point[0]), view.width - 1), min(round(point[1]), view.height - 1)


def box_of(view: View, target: str | Region, perception: Perception) -> Box:
    """Return a target's box. A name must fit one object, since picking one of several would answer another question."""
    if not isinstance(target, str):
        return checked_box(view, target)
    if perception.problem("detector"):
        raise ToolError("No detector is available, so give pixels in place of a name.")
    if not (found := perception.detector.detect(view, target)):
        raise ToolError(f"No {target} was found.")
    rivals = [one for one in found if one.confidence > 0.7 * found[0].confidence]
    if len(rivals) > 1:
        boxes = [[round(edge) for edge in one.box] for one in rivals[:10]]
        raise ToolError(f"Several things fit {target!r}. Give the box of the one that is meant: {boxes}.")
    return found[0].box


def checked_box(view: View, box: Region) -> Box:
    for corner in (box[:2], box[2:]):
        checked_point(view, corner)
    if box[2] - box[0] < 2 or box[3] - box[1] < 2:
        raise ToolError(f"{list(box)} is not a box. Give [left, top, right, bottom] in pixels, not as fractions.")
    return box


def inside(view: View, box: Box, share: float = 1) -> NDArray[np.bool_]:
    """Return a mask of the box's pixels, or of those in its middle."""
    left, top, right, bottom = box
    across, down = (right - left) * (1 - share) / 2, (bottom - top) * (1 - share) / 2
    mask = np.zeros((view.height, view.width), bool)
    mask[int(top + down) : int(np.ceil(bottom - down)), int(left + across) : int(np.ceil(right - across))] = True
    return mask


def mask_of(view: View, box: Box, perception: Perception) -> NDArray[np.bool_]:
    if not (mask := perception.segmenter.mask(view, box)).any():
        raise ToolError("No object could be outlined in that box.")
    return mask
