"""An image's focal length. None is ever assumed, since every angle and size would rest on it."""

import statistics
from collections.abc import Sequence
from contextlib import suppress

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import View
from spatial_tasks.agent.vision.lines import calibration
from spatial_tasks.agent.vision.poses import Shot, focal_length_of_turn

_SAME_LENS = 0.03


def shot_of(view: View, given: float | None, perception: Perception) -> Shot:
    """Take the given focal length, or else that of the image's straight edges, or else the depth model's."""
    if given:
        if not 0.2 < given / max(view.width, view.height) < 20:  # Fields of view from 3 to 136 degrees.
            raise ToolError(f"{given:g} cannot be this image's focal length in pixels. Is it in millimetres?")
        return Shot(view, given)
    if lens := calibration(view):
        return Shot(view, lens.focal_px)
    if perception.problem("focal_length"):
        raise ToolError("The focal length is not known. If the question gives it, pass it as focal_length_px.")
    estimated = perception.depth.estimate(view).focal_length_px or 0
    if not 1 < estimated < 1e6:
        raise ToolError("The focal length of this image could not be estimated.")
    return Shot(view, estimated)


def shots_of(first: View, second: View, given: float | None, perception: Perception) -> tuple[Shot, Shot]:
    """Two estimates that nearly agree are made the same, or their gap would pass for a step forward."""
    if not given and first.image.size == second.image.size:
        with suppress(ToolError):
            given = focal_length_of_turn(first, second)
    one, two = shot_of(first, given, perception), shot_of(second, given, perception)
    if abs(one.focal_px / two.focal_px - 1) > _SAME_LENS:
        return one, two
    shared = (one.focal_px + two.focal_px) / 2
    return Shot(first, shared), Shot(second, shared)


def shared_lens(views: Sequence[View], given: float | None, perception: Perception) -> list[Shot]:
    """Take some views to be of one camera, so that those which show its focal length give it to all."""
    if len({view.image.size for view in views}) > 1:
        raise ToolError("The images differ in size, so they are not of one camera. Relate them two at a time.")
    shown = [] if given else [lens.focal_px for lens in map(calibration, views) if lens]
    focal = statistics.median(shown) if shown else shot_of(views[0], given, perception).focal_px
    return [Shot(view, focal) for view in views]
