"""A camera's poses as a person would tell them: turns in degrees, and movement along the floor."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Floats, View
from spatial_tasks.agent.vision.lines import calibration
from spatial_tasks.agent.vision.poses import RelativePose, Shot, poses_nearby, reaches, unit

_LEAST_PARALLAX, _SAME_TURN = np.radians([0.7, 2])
_FEWEST_SHARED = 5


class Viewpoint(NamedTuple):
    """A camera, from the first one."""

    turn: Rotation
    place: Floats

    def told(self, first: View) -> tuple[Floats, Floats]:
        """Return its turn to the right, up and clockwise, and its place to the right, down and forward.

        They are along the floor if the first image shows which way is up, and otherwise in that camera's own axes.
        """
        level = levelled(first) or Rotation.identity()
        before, after = (one.as_euler("YXZ", degrees=True) for one in (level, level * self.turn))
        return after - before, level.apply(self.place)


def levelled(view: View, focal_px: float | None = None) -> Rotation | None:
    """Return the rotation from a camera's axes to those of a level camera with the same heading."""
    if not (lens := calibration(view, focal_px)):
        return None
    down = -lens.axes[2]
    right = unit(np.cross(down, [0, 0, 1]))
    return Rotation.from_matrix([right, down, np.cross(right, down)])


def viewpoints(shots: Sequence[Shot]) -> Iterator[Viewpoint]:
    """Yield each camera after the first, until one cannot be related to the last. The first step has the length 1.

    Points that were placed during one step give the length of the next.
    """
    here, has_moved = Viewpoint(Rotation.identity(), np.zeros(3)), False
    placed: dict[tuple[float, ...], Floats] = {}
    for before, after in pairwise(shots):
        pose = _only(poses_nearby(before, after))
        starts, ends = list(map(tuple, pose.starts)), list(map(tuple, pose.ends))
        carried = {end: placed[start] for start, end in zip(starts, ends, strict=True) if start in placed}
        place = here.place
        if pose.heading_to is not None:
            points = _triangulated(before, after, pose)
            ratios = [
                np.linalg.norm(placed[starts[number]] - here.place) / np.linalg.norm(point)
                for number, point in points.items()
                if starts[number] in placed
            ]
            if has_moved and len(ratios) < _FEWEST_SHARED:
                raise ToolError("Too few points stay in sight to compare this step with the last.")
            length, has_moved = float(np.median(ratios)) if has_moved else 1.0, True
            carried |= {ends[number]: here.place + here.turn.apply(point * length) for number, point in points.items()}
            place = here.place + here.turn.apply(pose.heading_to * length)
        here, placed = Viewpoint(here.turn * pose.turn, place), carried
        yield here


def _only(poses: Sequence[RelativePose]) -> RelativePose:
    """Of the two poses that a flat scene allows, either will do if they are nearly the same."""
    if any((pose.turn * poses[0].turn.inv()).magnitude() > _SAME_TURN for pose in poses):
        raise ToolError("The matched points lie on one flat surface, which leaves the camera's motion open.")
    return poses[0]


def _triangulated(before: Shot, after: Shot, pose: RelativePose) -> dict[int, Floats]:
    """Place the matches that have enough parallax, in the first camera's axes and in lengths of its step."""
    assert pose.heading_to is not None
    one, two = pose.rays(before, after)
    along, _ = reaches(one, two, pose.heading_to)
    is_clear = (along > 0) & (np.linalg.norm(one - two, axis=1) > _LEAST_PARALLAX)
    return {int(number): one[number] * along[number] for number in np.flatnonzero(is_clear)}
