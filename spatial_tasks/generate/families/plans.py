"""Which plan from above belongs to a view. The twin has the same plans, and other numbers on the outlines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, permutations, product
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing, font, sheet, with_outlines
from spatial_tasks.generate.families.cameras import overlapping
from spatial_tasks.generate.families.maps import fitted, page_axes
from spatial_tasks.generate.naming import numbered, numbered_as
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Fact, FromAbove
from spatial_tasks.generate.world import Array, Scene, SceneView, Thing, angle_deg

_PLAN_PX, _BORDER_PX, _LEAST_GAP_PX = 300, 25, 32
_TITLES = [f"plan {letter}" for letter in "PQRSTUVW"]
_ASKS = ("Which plan shows where the objects are?", "Which plan matches the first picture?", "Pick the correct plan.")
_LEAST_MISFIT_M = 0.9
"""However a wrong plan is laid over the room, some thing is at least so far from its place."""
_LEAST_TURN_DEG = 45
_TRIES = 12

_Outlined = Mapping[SceneView, Sequence[Thing]]


class _PlanLevel(NamedTuple):
    views: int
    outlines: int
    """In each view."""
    rings: Sequence[int]
    """The sizes of the groups of things that take each other's places in the wrong plans."""


class PlanFault(NamedTuple):
    title: str
    is_mirrored: bool
    misplaced: Sequence[int]

    def words(self) -> str:
        faults = []
        if self.is_mirrored:
            faults.append("is a mirror image")
        if self.misplaced:
            faults.append(f"has {', '.join(map(str, self.misplaced))} in each other's places")
        return f"{self.title} {' and '.join(faults) or 'has every object in its place'}."


class _FloorSketch(NamedTuple):
    pixels: Array
    """Of each thing, in their order."""
    numbers: Sequence[int]
    is_mirrored: bool = False
    eye: Array | None = None

    def image(self) -> Image.Image:
        image = Image.new("RGB", (_PLAN_PX, _PLAN_PX), "white")
        draw = ImageDraw.Draw(image)
        if self.eye is not None:
            draw.polygon([tuple(self.eye + corner) for corner in ((0, -12), (-10, 10), (10, 10))], "black")
        for (x, y), number in zip(self.pixels, self.numbers, strict=True):
            draw.ellipse((x - 14, y - 14, x + 14, y + 14), "cyan", "black")
            draw.text((x, y), str(number), "black", font(20), anchor="mm")
        return image


@family("Maps and rotations", levels=(None, _PlanLevel(1, 5, (3,)), _PlanLevel(2, 4, (2, 2))))
def view_matching(scene: Scene, random: Random, level: _PlanLevel | None) -> Draft | None:
    """The plans have the same places, and differ in which thing is at each. Later they are turned, or mirrored too."""
    return _turned_away(scene, random, level) if level else _as_the_camera_looks(scene, random)


def _as_the_camera_looks(scene: Scene, random: Random) -> Draft | None:
    opening = (
        "The first picture has numbered outlines around objects. The second has four plans from above, in which the "
        "triangle is the camera, looking up the page."
    )
    for view in shuffled(random, scene.posed):
        cast, camera = numbered(scene, view), view.lens
        ahead = camera.rotation[2, :2] / np.linalg.norm(camera.rotation[2, :2])
        points = np.array([camera.position, *(thing.centre for thing in cast.names)])[:, :2]
        if len(cast.names) < 3:
            continue
        axes = np.array([[ahead[1], -ahead[0]], [-ahead[0], -ahead[1]]])
        pixels = fitted(points @ axes, _PLAN_PX, border=_BORDER_PX)
        if not _have_room(pixels):
            continue
        true, *others = permutations(range(1, len(pixels)))
        titles = shuffled(random, _TITLES[:4])
        sketches = [_FloorSketch(pixels[1:], numbers, eye=pixels[0]) for numbers in (true, *random.sample(others, 3))]
        plans, outlined = dict(zip(titles, sketches, strict=True)), {view: list(cast.names)}
        _, (_, of_plans), steps = _solved(outlined, plans, titles[0])
        text = sentences(opening, random.choice(_ASKS))
        claim = sentences(opening, "Does ___ show where the objects are?")
        images = [cast.picture, of_plans]
        draft = closed(random, text, claim, images, right=titles[0], wrong=titles[1:], about=view.name)
        return draft.solved(steps, partial(_renumbered, outlined, plans))
    return None


def _turned_away(scene: Scene, random: Random, level: _PlanLevel) -> Draft | None:
    pictures = "The first picture has numbered outlines around objects. The second"
    if level.views > 1:
        pictures = (
            "The first two pictures show the same room, with numbered outlines around different objects. The third"
        )
    opening = (
        f"{pictures} has plans from above, with a disc at the middle of each object. Each plan is turned in its own "
        "way. A mirror image of the true plan is wrong."
    )
    for outlined in _outlinings(scene, level, random):
        places = np.array([thing.centre[:2] for things in outlined.values() for thing in things])
        if sketches := _sketches(places, level.rings, random):
            titles = shuffled(random, _TITLES[: len(sketches)])
            plans = dict(zip(titles, sketches, strict=True))
            right = random.choice([title for title in titles if not plans[title].is_mirrored])
            _, images, steps = _solved(outlined, plans, right)
            text = sentences(opening, random.choice(_ASKS[::2]))
            wrong = [title for title in titles if title != right]
            draft = choice(random, text, images, right=right, wrong=wrong, about=frozenset(v.name for v in outlined))
            return draft.solved(steps, partial(_renumbered, outlined, plans))
    return None


def _outlinings(scene: Scene, level: _PlanLevel, random: Random) -> Iterator[_Outlined]:
    """Yield things to outline. Of two views, each has one that is not clear in the other, so both are needed."""
    groups: Sequence[Sequence[SceneView]] = [[view] for view in scene.posed]
    if level.views > 1:
        groups = [pair for pair in overlapping(scene) if _turn_deg(*pair) > _LEAST_TURN_DEG]
    for views in shuffled(random, list(groups) * _TRIES):
        outlined: dict[SceneView, list[Thing]] = {}
        for view in shuffled(random, views):
            free = [thing for thing in view.clear if not any(thing in things for things in outlined.values())]
            outlined[view] = shuffled(random, free)[: level.outlines]
        if any(len(things) < level.outlines for things in outlined.values()):
            continue
        is_one_enough = any(set(outlined[one]) <= set(other.clear) for one, other in permutations(views, 2))
        if not is_one_enough and all(numbered_as(view, things) for view, things in outlined.items()):
            yield outlined


def _sketches(places: Array, rings: Sequence[int], random: Random) -> list[_FloorSketch]:
    """Return a plan for each way to shift the numbers round the rings, and its mirror image. None stands out."""
    unused, shifts = shuffled(random, range(len(places))), []
    for size in rings:
        first = unused[0]
        ring = sorted(unused, key=lambda other: math.dist(places[first], places[other]))[:size]
        unused = [one for one in unused if one not in ring]
        shifts.append([dict(zip(ring, ring[by:] + ring[:by], strict=True)) for by in range(size)])
    numbers, sketches = shuffled(random, range(1, len(places) + 1)), []
    for is_mirrored, chosen in product((False, True), product(*shifts)):
        moves = {one: other for shift in chosen for one, other in shift.items()}
        sketches.append(_FloorSketch(places, [numbers[moves.get(one, one)] for one in range(len(places))], is_mirrored))
    if min(_misfit_m(*pair) for pair in combinations(sketches, 2)) < _LEAST_MISFIT_M:
        return []
    sketches = [sketch._replace(pixels=_on_a_page(places, sketch.is_mirrored, random)) for sketch in sketches]
    return sketches if all(_have_room(sketch.pixels) for sketch in sketches) else []


def _on_a_page(places: Array, is_mirrored: bool, random: Random) -> Array:
    axes = page_axes(random)
    return fitted(places @ (axes[::-1] if is_mirrored else axes), _PLAN_PX, border=_BORDER_PX)


def _misfit_m(*pair: _FloorSketch) -> float:
    """Lay one sketch in metres over another as well as it goes, and return the largest distance that is left."""
    one, other = (sketch.pixels[np.argsort(sketch.numbers)] @ (1, -1j if sketch.is_mirrored else 1j) for sketch in pair)
    one, other = one - one.mean(), other - other.mean()
    return float(np.abs(one * np.exp(1j * np.angle(np.vdot(one, other))) - other).max())


def _have_room(pixels: Array) -> bool:
    return min(math.dist(*pair) for pair in combinations(pixels, 2)) >= _LEAST_GAP_PX


def _turn_deg(first: SceneView, second: SceneView) -> float:
    return abs(angle_deg(first.lens.rotation[2], second.lens.rotation[2]))


def _solved(outlined: _Outlined, plans: Mapping[str, _FloorSketch], right: str) -> Solution:
    """Give the outlines the numbers that they have in one of the plans."""
    true = plans[right].numbers
    numbers = dict(zip((thing for things in outlined.values() for thing in things), true, strict=True))
    images = [
        Drawing(partial(_with_numbers, view, numbers, things), view, is_shared=False)
        for view, things in outlined.items()
    ]
    columns = 2 if len(plans) == 4 else 3
    images.append(Drawing(lambda: sheet({title: plans[title].image() for title in sorted(plans)}, columns)))
    centres = {f"object {numbers[thing]}": thing.centre for thing in sorted(numbers, key=numbers.__getitem__)}
    steps: list[Fact] = [FromAbove.of(centres, next(iter(outlined)).lens, "the first picture's camera")]
    for title, plan in sorted(plans.items()):
        misplaced = sorted(number for number, due in zip(plan.numbers, true, strict=True) if number != due)
        steps.append(PlanFault(title, plan.is_mirrored, misplaced))
    return Solution(right, images, steps)


def _renumbered(outlined: _Outlined, plans: Mapping[str, _FloorSketch]) -> Iterator[Solution]:
    return (_solved(outlined, plans, title) for title, plan in plans.items() if not plan.is_mirrored)


def _with_numbers(view: SceneView, numbers: Mapping[Thing, int], things: Sequence[Thing]) -> Image.Image:
    return with_outlines(view.image, [view.seen[thing].box for thing in things], [numbers[thing] for thing in things])
