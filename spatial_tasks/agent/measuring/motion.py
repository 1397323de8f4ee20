"""How the camera moved between images, in words. Only what holds for every camera that fits the images is said."""

import math
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import View
from spatial_tasks.agent.vision.correspondence import Warp, warp_between
from spatial_tasks.agent.vision.lens import shared_lens, shots_of
from spatial_tasks.agent.vision.poses import RelativePose, Shot, focal_length_of_turn, poses_nearby, unit
from spatial_tasks.agent.vision.steps import Viewpoint, viewpoints

_TURNS = (("turned to the left", "turned to the right"), ("tilted down", "tilted up"))
_ROLLS = ("rolled counterclockwise", "rolled clockwise")
_MOVES = (("moved to the left", "moved to the right"), ("moved up", "moved down"), ("moved backward", "moved forward"))
_LEAST_TURN_DEG, _LEAST_SHIFT, _LEAST_ZOOM = 2, 0.01, 0.16
_LEAST_PARALLAX = math.radians(0.4)
_USUAL_FOCAL_LENGTHS = (0.6, 1.1)
"""In image widths: fields of view of 80 and 49 degrees."""

Changes = dict[str, float]
"""What the camera did, each with its degrees if it is a turn, and otherwise with 0."""


def between_two(first: View, second: View, perception: Perception) -> list[str]:
    changes = _changes(first, second, perception)
    return [f"From the first image to the second, the camera {_listed(changes)}."] if changes else []


def along_a_path(views: Sequence[View], perception: Perception) -> list[str]:
    """Say where the last camera is from the first, if it can be followed all the way."""
    path = list(viewpoints(shared_lens(views, None, perception)))
    turned, place = path[-1].told(views[0])
    has_left = np.linalg.norm(place) > 0.3 * max(np.linalg.norm(viewpoint.place) for viewpoint in path)
    turned[0] = np.unwrap([0, *(viewpoint.told(views[0])[0][0] for viewpoint in path)], period=360)[-1]
    changes = _turns(turned) | (_moves(unit(place)) if has_left else {})
    return [f"From the first image to the last, the camera in all {_listed(changes)}."] if changes else []


def _changes(first: View, second: View, perception: Perception) -> Changes:
    with suppress(ToolError):
        warp = warp_between(first, second)
        is_one_warp = warp.share > 0.7 and not focal_length_of_turn(first, second)
        if is_one_warp and first.image.size == second.image.size and (changes := _of_flat_shift(warp, first)):
            return changes
    try:
        pairs, knows_lens = [shots_of(first, second, None, perception)], True
    except ToolError:
        sides = max(first.image.size), max(second.image.size)
        pairs = [(Shot(first, sides[0] * focal), Shot(second, sides[1] * focal)) for focal in _USUAL_FOCAL_LENGTHS]
        knows_lens = False
    one, *others = (_of_pose(pose, *pair) for pair in pairs for pose in poses_nearby(*pair))
    is_exact = knows_lens and not others
    return {words: one[words] if is_exact else 0 for words in one if all(words in other for other in others)}


def _of_pose(pose: RelativePose, first: Shot, second: Shot) -> Changes:
    one, two = pose.rays(first, second)
    parallax = np.linalg.norm(one - two, axis=1)
    has_moved = pose.heading_to is not None and np.percentile(parallax, 75) > _LEAST_PARALLAX
    heading_to = pose.heading_to if pose.heading_to is not None and has_moved else np.zeros(3)
    turned, place = Viewpoint(pose.turn, heading_to).told(first.view)
    zoom = math.log(second.focal_px / second.view.width * first.view.width / first.focal_px)
    zoomed = {"zoomed in" if zoom > 0 else "zoomed out": 0.0} if abs(zoom) > _LEAST_ZOOM else {}
    return _moves(place) | _turns(turned) | zoomed


def _of_flat_shift(warp: Warp, view: View) -> Changes:
    """If the image only slid, turned and grew as a whole, a step cannot be told from a turn or from a zoom."""
    matrix, _ = cv2.estimateAffinePartial2D(warp.starts, warp.ends)
    if matrix is None or warp.miss_px(np.vstack([matrix, [0, 0, 1]])) > 0.5:
        return {}
    centre = np.array(view.image.size) / 2
    right, down = (centre - matrix @ [*centre, 1]) / view.width
    growth, roll = math.log(math.hypot(*matrix[:, 0])), -math.atan2(matrix[1, 0], matrix[0, 0])
    # Each is weighed by how far it moves the image's pixels.
    effects = {
        f"moved or turned to the {'right' if right > 0 else 'left'}": abs(right),
        f"moved or tilted {'down' if down > 0 else 'up'}": abs(down),
        "moved forward or zoomed in" if growth > 0 else "moved backward or zoomed out": abs(growth) / 3,
        _ROLLS[roll > 0]: abs(roll) / 3,
    }
    least = max(_LEAST_SHIFT, max(effects.values()) / 3)
    return {words: 0 for words, effect in effects.items() if effect >= least}


def _turns(degrees: np.ndarray) -> Changes:
    least = max(_LEAST_TURN_DEG, np.abs(degrees).max() / 3)
    ways = zip((*_TURNS, _ROLLS), degrees, strict=True)
    return {words[bool(amount > 0)]: abs(amount) for words, amount in ways if abs(amount) >= least}


def _moves(direction: np.ndarray) -> Changes:
    return {words[bool(share > 0)]: 0 for words, share in zip(_MOVES, direction, strict=True) if abs(share) > 0.45}


def _listed(changes: Changes) -> str:
    return " and ".join(f"{words} by about {degrees:.0f}°" if degrees else words for words, degrees in changes.items())
