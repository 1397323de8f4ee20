"""The ways in which a model may point at something: by a name, a pixel or a box."""

from typing import Annotated

from pydantic import Field

from spatial_tasks.agent.perception import Detection, Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Box, Mask, View
from spatial_tasks.agent.vision.colours import in_named_colour
from spatial_tasks.agent.vision.marks import mark_called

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


def detections(view: View, name: str, perception: Perception) -> list[Detection]:
    """Return the things that fit a name, the surest first."""
    return in_named_colour(view, name, perception.detector.detect(view, name))


def box_of(view: View, target: str | Region, perception: Perception) -> Box:
    """Return a target's box. A name must fit one object, since picking one of several would answer another question."""
    if not isinstance(target, str):
        return checked_box(view, target)
    if mark := mark_called(view, target):
        return mark.box
    if perception.problem("detector"):
        raise ToolError("No detector is available, so give pixels in place of a name.")
    if not (found := detections(view, target, perception)):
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


def mask_of(view: View, box: Box, perception: Perception) -> Mask:
    if not (mask := perception.segmenter.mask(view, box)).any():
        raise ToolError("No object could be outlined in that box.")
    return mask
