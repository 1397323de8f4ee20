"""How the points of one image map to those of another. These need no 3D annotation."""

import math
from random import Random

import cv2
import numpy as np
from PIL import Image

from spatial_tasks.generate.drafts import Draft, closed, sentences, shuffled, spread
from spatial_tasks.generate.drawing import Drawing, as_it_is, with_points
from spatial_tasks.generate.families.cameras import overlapping
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.world import Array, Scene, SceneView

_AROUND = np.array([(0, 0), (-5, 0), (5, 0), (0, -5), (0, 5)])
_BORDER_PX = 30


@family("Matching", needs=Need.PHOTO)
def homography(scene: Scene, random: Random) -> Draft | None:
    """Which matrix warps an image into its copy. All the options are drawn in the same way."""
    view = random.choice(scene.views)
    if not view.camera and len(_corners(view)) < 10:  # A blank image looks the same under any warp.
        return None
    width, height = size = _size(view)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])

    def are_apart(one: Array, other: Array) -> bool:
        return bool(np.linalg.norm(_mapped(one, corners) - _mapped(other, corners), axis=1).mean() > 0.3 * max(size))

    matrices = spread(random, (_warp(size, random) for _ in range(12)), are_apart)
    if len(matrices) < 2:
        return None
    opening = (
        f"The second picture is a warped copy of the first. Both are {width} by {height} pixels, "
        "with x to the right and y down from the top left corner."
    )
    asks = (
        "Which homography matrix maps the first picture's pixels (x, y, 1) to the second's?",
        "Which homography takes a pixel (x, y, 1) of the first picture to its place in the second?",
        "Pick the 3 by 3 matrix that warps the first picture into the second.",
    )
    claim = "Is ___ the homography that maps the first picture's pixels (x, y, 1) to the second's?"
    images = [as_it_is(view), Drawing(lambda: _warped(view.image, matrices[0]))]
    right, *wrong = (_written(matrix) for matrix in matrices)
    return closed(
        random, sentences(opening, random.choice(asks)), sentences(opening, claim), images, right=right, wrong=wrong
    )


@family("Matching", needs=Need.PHOTO)
def point_tracking(scene: Scene, random: Random) -> Draft | None:
    """Which of some points is a given one, in another view if depths are known and otherwise in a warped copy."""
    if any(view.depth_at for view in scene.views):
        for pair in shuffled(random, overlapping(scene)):
            first, second = shuffled(random, pair)
            if draft := _tracked(random, first, as_it_is(second), _seen_from_both(first, second, random)):
                return draft
        return None
    view = random.choice(scene.views)
    matrix, points = _warp(view.image.size, random), _corners(view)
    copy = Drawing(lambda: _warped(view.image, matrix))
    return _tracked(random, view, copy, np.stack([points, _mapped(matrix, points)], axis=1))


def _tracked(random: Random, first: SceneView, second: Drawing, matches: Array) -> Draft | None:
    """Ask about one of some matches, each of which is a point in the first image and in the second."""
    sizes = np.array([_size(first), _size(second.view or first)])
    is_inside = ((matches > _BORDER_PX) & (matches < sizes - _BORDER_PX)).all(axis=(1, 2))
    least = max(45, 0.07 * sizes.max())
    has_moved = np.linalg.norm(matches[:, 0] - matches[:, 1], axis=1) > 2 * least  # Or the nearest point would do.
    chosen = spread(
        random,
        matches[is_inside & has_moved],
        lambda one, other: bool(np.linalg.norm(one - other, axis=1).min() > least),
    )
    if len(chosen) < 4:
        return None
    labels = shuffled(random, "1234")
    asked_about, _ = chosen[0]
    offered = {label: there for label, (_, there) in zip(labels, chosen, strict=True)}
    images = [
        Drawing(lambda: with_points(first.image, {"": asked_about})),
        Drawing(lambda: with_points(second.draw(), offered)),
    ]
    opening = "A ring marks a point in the first picture, and numbered rings mark points in the second."
    asks = ("Which is the same physical point?", "Which of them matches it?", "Where is that spot in the second?")
    right, *wrong = (f"point {label}" for label in labels)
    text, claim = sentences(opening, random.choice(asks)), sentences(opening, "Is ___ the same physical point?")
    return closed(random, text, claim, images, right=right, wrong=wrong)


def _seen_from_both(first: SceneView, second: SceneView, random: Random) -> Array:
    """Match points on the things that both views show, away from any edge at which the depth jumps."""
    if not (first.depth_at and second.depth_at):
        return np.empty((0, 2, 2))
    matches = []
    for thing in (thing for thing in first.clear if thing in second.clear):
        left, top, right, bottom = first.seen[thing].box
        pixels = np.array([(random.uniform(left, right), random.uniform(top, bottom)) for _ in range(16)])
        depths = first.depth_at((pixels[:, None] + _AROUND).reshape(-1, 2)).reshape(len(pixels), -1)
        points = first.lens.position + first.lens.rays(pixels) * depths[:, :1]
        kept = (
            (np.ptp(depths, axis=1) < 0.2)
            & (thing.distance_to(points) < 0.01)
            & (points[:, 2] > thing.corners[0, 2] + 0.05)
        )
        if kept.any():
            pixels, points, there = pixels[kept], points[kept], second.lens.project(points[kept])
            depths = second.depth_at((there[:, None] + _AROUND).reshape(-1, 2)).reshape(len(there), -1)
            shows = (np.abs(depths[:, 0] - second.lens.own(points)[:, 2]) < 0.01) & (np.ptp(depths, axis=1) < 0.2)
            matches += list(np.stack([pixels, there], axis=1)[shows])
    return np.reshape(matches, (-1, 2, 2))


def _corners(view: SceneView) -> Array:
    corners = cv2.goodFeaturesToTrack(np.asarray(view.image.convert("L")), 40, 0.05, 20)
    return np.reshape([] if corners is None else corners, (-1, 2)) + 0.5


def _size(view: SceneView) -> tuple[int, int]:
    return (view.camera.width, view.camera.height) if view.camera else view.image.size


def _warp(size: tuple[int, int], random: Random) -> Array:
    """Turn, scale, tilt and shift about the middle. The matrix has only the digits that a question shows."""
    turn, scale = math.radians(random.uniform(-45, 45)), math.exp(random.uniform(-0.45, 0.25))
    cos, sin = scale * math.cos(turn), scale * math.sin(turn)
    x, y = random.uniform(-0.15, 0.15), random.uniform(-0.15, 0.15)
    most_tilt = 0.3 / max(size)
    tilt_x, tilt_y = random.uniform(-most_tilt, most_tilt), random.uniform(-most_tilt, most_tilt)
    to_middle = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, 1]])
    back = np.array([[1, 0, size[0] * (0.5 + x)], [0, 1, size[1] * (0.5 + y)], [0, 0, 1]])
    matrix = back @ np.array([[cos, -sin, 0], [sin, cos, 0], [tilt_x, tilt_y, 1]]) @ to_middle
    scales = np.array([[1e2, 1e2, 1], [1e2, 1e2, 1], [1e5, 1e5, 1]])
    return np.asarray(np.round(matrix / matrix[2, 2] * scales) / scales + 0.0)


def _written(matrix: Array) -> str:
    rows = (", ".join(np.format_float_positional(value, trim="-") for value in row) for row in matrix)
    return f"[[{'], ['.join(rows)}]]"


def _mapped(matrix: Array, points: Array) -> Array:
    scaled = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(scaled[:, :2] / scaled[:, 2:])


def _warped(image: Image.Image, matrix: Array) -> Image.Image:
    back = np.linalg.inv(matrix)
    return image.transform(
        image.size, Image.Transform.PERSPECTIVE, list(back.flat[:8] / back[2, 2]), Image.Resampling.BILINEAR
    )
