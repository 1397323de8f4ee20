"""Which matrix warps an image into its copy. It needs no 3D annotation, and the twin has another of the warps."""

import math
from collections.abc import Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, spread
from spatial_tasks.generate.drawing import Drawing, as_it_is
from spatial_tasks.generate.reframing import warped
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Array, Scene, SceneView

Pixel = tuple[int, int]
_PROBES = np.array([(0.3, 0.3), (0.7, 0.7), (0.7, 0.3), (0.3, 0.7)])
"""Places in the copy, as shares of its sides."""
_FEWEST_LANDMARKS = 3


class WarpLimits(NamedTuple):
    turn_deg: float = 45
    log_scales: tuple[float, float] = (-0.45, 0.25)
    shift: float = 0.15
    """As a share of each side."""
    tilt: float = 0.3

    def drawn(self, size: tuple[int, int], random: Random) -> Array:
        """Turn, scale, tilt and shift about the middle."""
        turn = math.radians(random.uniform(-self.turn_deg, self.turn_deg))
        scale = math.exp(random.uniform(*self.log_scales))
        cos, sin = scale * math.cos(turn), scale * math.sin(turn)
        x, y = random.uniform(-self.shift, self.shift), random.uniform(-self.shift, self.shift)
        most_tilt = self.tilt / max(size)
        tilt_x, tilt_y = random.uniform(-most_tilt, most_tilt), random.uniform(-most_tilt, most_tilt)
        to_middle = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, 1]])
        back = np.array([[1, 0, size[0] * (0.5 + x)], [0, 1, size[1] * (0.5 + y)], [0, 0, 1]])
        return _as_written(back @ np.array([[cos, -sin, 0], [sin, cos, 0], [tilt_x, tilt_y, 1]]) @ to_middle)


class _WarpLevel(NamedTuple):
    common: WarpLimits
    own: WarpLimits
    """Each option is a warp of its own, after one that all have in common."""
    options: int
    apart: float
    """How far any two options put the same points apart on average, as a share of the longer side."""


class SamePoint(NamedTuple):
    first: Pixel
    second: Pixel

    def words(self) -> str:
        return f"What is at {self.first} in the first picture is at {self.second} in the second."


class MatrixTakes(NamedTuple):
    first_row: str
    pixels: Sequence[Pixel]

    def words(self) -> str:
        return f"The matrix that starts {self.first_row} takes them to {' and '.join(map(str, self.pixels))}."


@family(
    "Matching",
    needs=Need.PHOTO,
    levels=(
        None,
        _WarpLevel(WarpLimits(180, (-0.2, 0.1), 0.05), WarpLimits(30, (-0.2, 0.2), 0.13, 0.1), options=6, apart=0.11),
        _WarpLevel(WarpLimits(180, (0.6, 0.7), 0.05), WarpLimits(22, (-0.1, 0.2), 0.09, 0.1), options=8, apart=0.06),
    ),
)
def homography(scene: Scene, random: Random, level: _WarpLevel | None) -> Draft | None:
    """All the options are drawn in the same way. At the last level, the copy shows little or none of its edges."""
    view = random.choice(scene.views)
    if not view.camera and len(corners_in(view)) < 10:  # A blank image looks the same under any warp.
        return None
    width, height = size_of(view)
    matrices = _alike(view, level, random) if level else _unlike(view, random)
    if len(matrices) < (level.options if level else 2):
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
    text, (right, *wrong) = sentences(opening, random.choice(asks)), map(_written, matrices)
    images = _with_its_copy(view, matrices[0])
    if level:
        draft = choice(random, text, images, right=right, wrong=wrong)
    else:
        draft = closed(random, text, sentences(opening, claim), images, right=right, wrong=wrong)
    listed = list(draft.options.values()) if draft.options else [str(draft.claimed)]
    by_text = {_written(matrix): matrix for matrix in matrices}
    solved = partial(_solved, view, [by_text[option] for option in listed])
    return draft.solved(solved(matrices[0]).steps, lambda: map(solved, matrices[1:]))


def corners_in(view: SceneView, most: int = 40) -> Array:
    corners = cv2.goodFeaturesToTrack(np.asarray(view.image.convert("L")), most, 0.05, 20)
    return np.reshape([] if corners is None else corners, (-1, 2)) + 0.5


def size_of(view: SceneView) -> tuple[int, int]:
    return (view.camera.width, view.camera.height) if view.camera else view.image.size


def mapped(matrix: Array, points: Array) -> Array:
    scaled = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(scaled[:, :2] / scaled[:, 2:])


def as_pixel(point: Array) -> Pixel:
    return round(point[0]), round(point[1])


def _unlike(view: SceneView, random: Random) -> list[Array]:
    width, height = size = size_of(view)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)])

    def are_apart(one: Array, other: Array) -> bool:
        return bool(np.linalg.norm(mapped(one, corners) - mapped(other, corners), axis=1).mean() > 0.3 * max(size))

    return spread(random, (WarpLimits().drawn(size, random) for _ in range(12)), are_apart)


def _alike(view: SceneView, level: _WarpLevel, random: Random) -> list[Array]:
    """Return warps that are near each other, each of which keeps enough in sight to go by."""
    size = size_of(view)
    common = level.common.drawn(size, random)
    probes = mapped(np.linalg.inv(common), _PROBES * size)
    if view.depth_at:  # Its things spare us from rendering it.
        boxes = [sighting.box for sighting in view.seen.values() if sighting.share > 0.5]
        landmarks = np.reshape(boxes, (-1, 2, 2)).mean(axis=1)
    else:
        landmarks = corners_in(view, 200)

    def shows_enough(matrix: Array) -> bool:
        there = mapped(matrix, landmarks)
        return bool(((there > 0) & (there < size)).all(axis=1).sum() >= _FEWEST_LANDMARKS)

    def are_apart(one: Array, other: Array) -> bool:
        return bool(
            np.linalg.norm(mapped(one, probes) - mapped(other, probes), axis=1).mean() > level.apart * max(size)
        )

    matrices = (_as_written(level.own.drawn(size, random) @ common) for _ in range(8 * level.options))
    return spread(random, filter(shows_enough, matrices), are_apart, level.options)


def _solved(view: SceneView, listed: Sequence[Array], matrix: Array) -> Solution:
    """Match two points, and put them through each matrix that the question lists."""
    size = size_of(view)
    points = mapped(np.linalg.inv(matrix), _PROBES[:2] * size).clip(0.1 * np.array(size), 0.9 * np.array(size)).round()
    matches = zip(points, mapped(matrix, points), strict=True)
    steps: list[Fact] = [SamePoint(as_pixel(here), as_pixel(there)) for here, there in matches]
    steps += [MatrixTakes(_row(one[0]), list(map(as_pixel, mapped(one, points)))) for one in listed]
    return Solution(_written(matrix), _with_its_copy(view, matrix), steps)


def _with_its_copy(view: SceneView, matrix: Array) -> list[Drawing]:
    return [as_it_is(view), Drawing(lambda: warped(view.image, matrix))]


def _as_written(matrix: Array) -> Array:
    """Keep only the digits that a question shows."""
    scales = np.array([[1e2, 1e2, 1], [1e2, 1e2, 1], [1e5, 1e5, 1]])
    return np.asarray(np.round(matrix / matrix[2, 2] * scales) / scales + 0.0)


def _written(matrix: Array) -> str:
    return f"[{', '.join(map(_row, matrix))}]"


def _row(values: Array) -> str:
    return f"[{', '.join(np.format_float_positional(value, trim='-') for value in values)}]"
