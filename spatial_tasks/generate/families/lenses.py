"""Questions about a camera's lens."""

from collections.abc import Sequence
from itertools import combinations, pairwise, permutations
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, differ, sentences, shuffled, spread
from spatial_tasks.generate.drawing import as_it_is
from spatial_tasks.generate.reframing import SHARPEST_ZOOM, Reframed
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Camera, Scene, SceneView

_IN_ANY_ORDER = tuple(permutations(range(3)))
_IN_PAIRS = tuple(order for order in permutations(range(4)) if {*order[:2]} in ({0, 1}, {2, 3}))


class _LensLevel(NamedTuple):
    orders: Sequence[Sequence[int]]
    """The options, as ranks. They are a group, so they look the same from each of them."""
    ratio: float
    """The least, between two focal lengths."""


class LensOf(NamedTuple):
    image: int
    """From 1."""
    width_px: int
    focal_px: float
    field_deg: float

    @classmethod
    def each(cls, cameras: Sequence[Camera]) -> list["LensOf"]:
        return [
            cls(number, camera.width, float(camera.intrinsics[0, 0]), camera.field_deg)
            for number, camera in enumerate(cameras, start=1)
        ]

    def words(self) -> str:
        return (
            f"Picture {self.image} is {self.width_px} pixels wide and has a focal length of {self.focal_px:.0f} "
            f"pixels, so its field of view is {self.field_deg:.0f}°."
        )


@family("Camera", levels=(None, _LensLevel(_IN_ANY_ORDER, 1.3), _LensLevel(_IN_PAIRS, 1.2)))
def camera_intrinsics(scene: Scene, random: Random, level: _LensLevel | None) -> Draft | None:
    """The field of view or the focal length, and later the order of several. It is asked only where images differ."""
    if level:
        return _in_order(scene, random, level)
    views = spread(random, scene.posed_anywhere, _lenses_differ)
    if len(views) < 2:
        return None
    form = random.random()
    return _of_two(views[:2], random) if form < 0.3 else _of_one(views, random, is_open=form > 0.8)


def _of_two(views: Sequence[SceneView], random: Random) -> Draft:
    wants_wider = random.random() < 0.5
    asks = (("narrower field of view", "wider field of view"), ("longer focal length", "shorter focal length"))
    narrower, wider = random.choice(asks)
    text = f"Which picture was taken with the {wider if wants_wider else narrower}?"
    ordinals = ("the first picture", "the second picture")

    def solved(pair: Sequence[SceneView]) -> Solution:
        is_first_wider = _zoom(pair[0]) < _zoom(pair[1])
        right = ordinals[0] if is_first_wider == wants_wider else ordinals[1]
        return Solution(right, list(map(as_it_is, pair)), LensOf.each([view.lens for view in pair]))

    right, images, steps = solved(views)
    wrong = [other for other in ordinals if other != right]
    draft = choice(random, text, images, right=str(right), wrong=wrong, about="two lenses")
    return draft.solved(steps, lambda: [solved(views[::-1])])


def _of_one(views: Sequence[SceneView], random: Random, *, is_open: bool) -> Draft:
    """Ask about the first view. The others give the wrong options, and the twin."""
    widths = {view.lens.width for view in views}
    if len(widths) == 1 and random.random() < 0.5:
        opening, what, unit, sign = f"The picture is {min(widths)} pixels wide.", "focal length in pixels", "px", ""
        values = [round(view.lens.intrinsics[0, 0]) for view in views]
    else:
        opening, what, unit, sign = "", "horizontal field of view in degrees", "deg", "°"
        values = [round(view.lens.field_deg) for view in views]
    text = sentences(opening, random.choice((f"What is the camera's {what}?", f"Estimate the camera's {what}.")))
    first, *others = (
        Solution(value if is_open else f"{value}{sign}", [as_it_is(view)], LensOf.each([view.lens]))
        for view, value in zip(views, values, strict=True)
    )
    if is_open:
        draft = Draft(text, first.images, "number", first.answer, unit=unit, about="one lens")
    else:
        claim = sentences(opening, f"To within 10%, is the camera's {what} ___?")
        wrong = [str(other.answer) for other in others]
        draft = closed(random, text, claim, first.images, right=str(first.answer), wrong=wrong, about="one lens")
    return draft.solved(first.steps, lambda: others)


def _in_order(scene: Scene, random: Random, level: _LensLevel) -> Draft | None:
    groups = shuffled(random, combinations(sorted(scene.posed, key=_zoom), len(level.orders[0])))
    if not (by_rank := next(filter(None, (_zoomed_apart(views, level.ratio) for views in groups)), None)):
        return None
    asks = (
        "Order them from the widest field of view to the narrowest.",
        "Which order goes from the shortest focal length to the longest?",
    )
    opening = f"Pictures 1 to {len(by_rank)} show one room from different places, and each has another lens."
    numbers = shuffled(random, range(1, len(by_rank) + 1))

    def solved(order: Sequence[int]) -> Solution:
        ranked = [numbers[rank] for rank in order]
        shown = [by_rank[ranked.index(number)] for number in sorted(numbers)]
        steps = LensOf.each([one.lens for one in shown])
        return Solution(", ".join(map(str, ranked)), [one.drawing for one in shown], steps)

    first, *others = map(solved, level.orders)
    text, wrong = sentences(opening, random.choice(asks)), [str(other.answer) for other in others]
    draft = choice(random, text, first.images, right=str(first.answer), wrong=wrong, about="the order")
    return draft.solved(first.steps, lambda: others)


def _zoomed_apart(views: Sequence[SceneView], ratio: float) -> list[Reframed]:
    """Zoom in on views, which come widest first, until each is clearly narrower than the last, if they allow it."""
    if any(not differ(_zoom(one), _zoom(other), 1.001) for one, other in pairwise(views)):  # One camera, moved.
        return []
    found, least = [], 0.0
    for view in views:
        found.append(Reframed(view, max(1, least / _zoom(view))))
        least = ratio * _zoom(view) * found[-1].zoom
    return found if all(one.zoom <= SHARPEST_ZOOM for one in found) else []


def _lenses_differ(first: SceneView, second: SceneView) -> bool:
    """One lens has another horizontal field when it is held upright, so such images are not compared."""
    is_upright = [view.lens.height > view.lens.width for view in (first, second)]
    return is_upright[0] == is_upright[1] and differ(_zoom(first), _zoom(second), 1.45)


def _zoom(view: SceneView) -> float:
    return float(view.lens.intrinsics[0, 0] / view.lens.width)
