"""Tools about the camera. Its axes are x to the right, y down and z forward."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import FocalLength, checked_point
from spatial_tasks.agent.view import Floats, View
from spatial_tasks.agent.vision.lens import shared_lens, shot_of, shots_of
from spatial_tasks.agent.vision.poses import RelativePose, pose_from_afar, poses_nearby
from spatial_tasks.agent.vision.steps import Viewpoint, levelled, viewpoints

PixelPair = Annotated[
    tuple[float, float, float, float], Field(description="[x in first, y in first, x in second, y in second]")
]

_TURNS, _MOVES = ("right", "up", "clockwise"), ("right", "down", "forward")


@tool
def camera_intrinsics(image: View, perception: Perception) -> dict[str, Any]:
    """An estimate of the focal length and field of view. The principal point is taken to be the image's centre."""
    focal = shot_of(image, None, perception).focal_px
    fields = [round(math.degrees(2 * math.atan(side / 2 / focal)), 1) for side in (image.width, image.height)]
    return {"focal_length_px": round(focal, 1), "horizontal_fov_deg": fields[0], "vertical_fov_deg": fields[1]}


@tool
def camera_extrinsics(
    first: View,
    second: View,
    perception: Perception,
    focal_length_px: FocalLength | None = None,
    same_spots: Annotated[list[PixelPair], Field(min_length=4, max_length=20)] | None = None,
) -> dict[str, Any]:
    """How the camera turned and in which direction it moved, from the first image to the second, but not how far.

    These are in the first camera's own tilted axes (x right, y down, z forward), and `rotation` takes those to the
    second's. Indoors they are also given for someone who walks on the floor. For indoor views from far apart, give
    `same_spots`: four or more spots that you see in both, on different objects and at different heights.
    """
    if same_spots:
        starts = np.array([checked_point(first, pair[:2]) for pair in same_spots], float)
        ends = np.array([checked_point(second, pair[2:]) for pair in same_spots], float)
        pose = pose_from_afar(first, second, starts, ends)
        return _described(pose, first) | {"spots_that_fit": f"{len(pose.starts)} of {len(starts)}"}
    shots = shots_of(first, second, focal_length_px, perception)
    try:
        poses = [_described(pose, first) for pose in poses_nearby(*shots)]
    except ToolError as error:
        remedy = " If they do overlap, give same_spots." if levelled(first) and levelled(second) else ""
        raise ToolError(f"{error}{remedy}") from error
    return poses[0] if len(poses) == 1 else {"the_scene_is_flat_so_either_may_be_true": poses}


@tool
def camera_path(
    images: list[View], perception: Perception, focal_length_px: FocalLength | None = None
) -> dict[str, Any]:
    """Each camera's heading and place from the first, over a video's frames or views of which each is near the last.

    Lengths are in units of the first step, not in metres.
    """
    if len(images) < 2:
        raise ToolError("Give two or more images, in their order.")
    shots = shared_lens(images, focal_length_px, perception)
    rows: list[list[float]] = []
    result: dict[str, Any] = {"columns": ["turned_right_deg", "right", "forward"], "cameras_after_the_first": rows}
    try:
        for viewpoint in viewpoints(shots):
            turned, (right, _, forward) = viewpoint.told(images[0])
            rows.append([round(turned[0]), round(right, 1), round(forward, 1)])
    except ToolError as error:
        if not rows:
            raise
        result["stopped"] = f"After {len(rows) + 1} of these images. {error} Call again with the rest."
    return result


def _described(pose: RelativePose, first: View) -> dict[str, Any]:
    described = _in_words(pose.turn.as_euler("YXZ", degrees=True), pose.heading_to)
    if levelled(first):
        turned, moved = Viewpoint(pose.turn, np.zeros(3) if pose.heading_to is None else pose.heading_to).told(first)
        described["for_someone_who_walks_on_the_floor"] = _in_words(turned, None if pose.heading_to is None else moved)
    return described | {"rotation": pose.turn.inv().as_matrix().round(4)}


def _in_words(turned: Floats, moved: Floats | None) -> dict[str, Any]:
    return {
        "turned_deg": _named(_TURNS, turned.round(1)),
        "moved": "too little to tell" if moved is None else _named(_MOVES, moved.round(2)),
    }


def _named(names: Sequence[str], values: Floats) -> dict[str, float]:
    return dict(zip(names, values, strict=True))
