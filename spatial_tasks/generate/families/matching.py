"""Which of some points is a given one. It needs no 3D annotation, and the twin has the ring on another of them."""

import math
from collections.abc import Mapping
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled, spread
from spatial_tasks.generate.drawing import Drawing, as_it_is, with_points
from spatial_tasks.generate.families.cameras import overlapping, shared_things, step_of
from spatial_tasks.generate.families.warps import Pixel, SamePoint, WarpLimits, as_pixel, corners_in, mapped, size_of
from spatial_tasks.generate.reframing import warped
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.world import Array, Scene, SceneView

_AROUND = np.array([(0, 0), (-5, 0), (5, 0), (0, -5), (0, 5)])
_BORDER_PX = 30
_FLOOR_STEP_M, _FROM_A_THING_M = 0.6, 2


class _TrackingLevel(NamedTuple):
    points: int = 4
    apart_px: int = 45
    warp: WarpLimits = WarpLimits()
    corners: int = 40
    """How many are looked for in a photo."""
    turn_deg: float = 0
    """The least between two views."""
    on_things: bool = True
    on_the_floor: bool = False
    may_claim: bool = False


class RingsAt(NamedTuple):
    asked_about: Pixel
    numbered: Mapping[str, Pixel]

    def words(self) -> str:
        rings = "; ".join(f"point {label} {pixel}" for label, pixel in self.numbered.items())
        return f"In pixels from the left and top, the first ring is at {self.asked_about}, and the others: {rings}."


@family(
    "Matching",
    needs=Need.PHOTO,
    levels=(
        _TrackingLevel(may_claim=True),
        _TrackingLevel(6, 52, WarpLimits(110, (-0.2, 0.25), 0.1), 200, turn_deg=40, on_the_floor=True),
        _TrackingLevel(
            8, 52, WarpLimits(180, (0, 0.4), 0.1, 0.6), 200, turn_deg=75, on_things=False, on_the_floor=True
        ),
    ),
)
def point_tracking(scene: Scene, random: Random, level: _TrackingLevel) -> Draft | None:
    """In another view if depths are known, and otherwise in a warped copy. Points on the floor all look alike."""
    if any(view.depth_at for view in scene.views):
        for pair in shuffled(random, overlapping(scene)):
            first, second = shuffled(random, pair)
            if abs(step_of(pair).turn_left_deg) < level.turn_deg:
                continue
            matches = _on_things(first, second, random) if level.on_things else []
            if level.on_the_floor:
                matches += _on_the_floor(first, second, random)
            if draft := _tracked(random, first, as_it_is(second), np.reshape(matches, (-1, 2, 2)), level):
                return draft
        return None
    view = random.choice(scene.views)
    matrix, points = level.warp.drawn(view.image.size, random), corners_in(view, level.corners)
    copy = Drawing(lambda: warped(view.image, matrix))
    return _tracked(random, view, copy, np.stack([points, mapped(matrix, points)], axis=1), level)


def _tracked(random: Random, first: SceneView, second: Drawing, matches: Array, level: _TrackingLevel) -> Draft | None:
    """Ask about one of some matches, each of which is a point in the first image and in the second."""
    sizes = np.array([size_of(first), size_of(second.view or first)])
    is_inside = ((matches > _BORDER_PX) & (matches < sizes - _BORDER_PX)).all(axis=(1, 2))
    least = max(level.apart_px, 0.07 * sizes.max())
    has_moved = np.linalg.norm(matches[:, 0] - matches[:, 1], axis=1) > 2 * least  # Or the nearest point would do.
    chosen = spread(
        random,
        matches[is_inside & has_moved],
        lambda one, other: bool(np.linalg.norm(one - other, axis=1).min() > least),
        level.points,
    )
    if len(chosen) < level.points:
        return None
    labels = shuffled(random, (str(number + 1) for number in range(level.points)))
    by_label = dict(zip(labels, chosen, strict=True))
    offered = {label: there for label, (_, there) in by_label.items()}

    def solved(label: str) -> Solution:
        here, there = by_label[label]
        images = [
            Drawing(lambda: with_points(first.image, {"": here})),
            Drawing(lambda: with_points(second.draw(), offered)),
        ]
        rings = RingsAt(as_pixel(here), {one: as_pixel(offered[one]) for one in sorted(offered)})
        return Solution(f"point {label}", images, [rings, SamePoint(as_pixel(here), as_pixel(there))])

    opening = "A ring marks a point in the first picture, and numbered rings mark points in the second."
    asks = ("Which is the same physical point?", "Which of them matches it?", "Where is that spot in the second?")
    right, *wrong = (f"point {label}" for label in labels)
    text, claim = sentences(opening, random.choice(asks)), sentences(opening, "Is ___ the same physical point?")
    _, images, steps = solved(labels[0])
    if level.may_claim:
        draft = closed(random, text, claim, images, right=right, wrong=wrong)
    else:
        draft = choice(random, text, images, right=right, wrong=wrong)
    return draft.solved(steps, lambda: map(solved, labels[1:]))


def _on_things(first: SceneView, second: SceneView, random: Random) -> list[Array]:
    """Match points on the things that both views show, away from any edge at which the depth jumps."""
    if not (first.depth_at and second.depth_at):
        return []
    matches = []
    for thing in shared_things(first, second):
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
    return matches


def _on_the_floor(first: SceneView, second: SceneView, random: Random) -> list[Array]:
    """Match points of a grid on the floor that both views show, each near a thing that both show."""
    things = shared_things(first, second)
    along = np.arange(-10, 11) * _FLOOR_STEP_M
    grid = (along[:, None] + 1j * along).ravel() * np.exp(1j * random.uniform(0, math.tau))
    points = np.column_stack([grid.real, grid.imag, np.zeros(len(grid))]) + things[0].centre * (1, 1, 0)
    points = points[np.min([thing.distance_to(points) for thing in things], axis=0) < _FROM_A_THING_M]
    for view in (first, second):
        points = points[view.lens.own(points)[:, 2] > 1]
        if not (view.depth_at and len(points)):
            return []
        around = (view.lens.project(points)[:, None] + 2 * _AROUND).reshape(-1, 2)
        heights = view.lens.position[2] + view.lens.rays(around)[:, 2] * view.depth_at(around)
        points = points[(np.abs(heights).reshape(len(points), -1) < 0.005).all(axis=1)]
    return list(np.stack([first.lens.project(points), second.lens.project(points)], axis=1))
