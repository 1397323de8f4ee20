"""A tour is several views of one room, which can be related through the things that they share."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import combinations
from random import Random

from PIL import Image

from spatial_tasks.generate.changes import Roles, Showing, in_frame
from spatial_tasks.generate.drafts import shuffled
from spatial_tasks.generate.drawing import Drawing, as_it_is, with_outlines
from spatial_tasks.generate.findings import InImages, Landmarks, OutlinedIn, listed
from spatial_tasks.generate.naming import can_outline
from spatial_tasks.generate.steps import Fact, FromAbove
from spatial_tasks.generate.world import Scene, SceneView, Thing

Tour = Sequence[SceneView]
FIRST_CAMERA = "the camera of picture 1"
_CAMERAS_APART_M, _LANDMARKS_APART_M = 1.5, 1


def tours(scene: Scene, random: Random, length: int) -> Iterator[Tour]:
    """Yield the tours whose cameras stand in different places, with each of their views as the first."""
    found = []
    for views in combinations(scene.posed, length):
        places = combinations((view.lens.position[:2] for view in views), 2)
        if all(math.dist(*pair) > _CAMERAS_APART_M for pair in places) and links(views):
            found += [(first, views) for first in views]
    for first, views in shuffled(random, found):
        yield [first, *shuffled(random, (view for view in views if view is not first))]


def links(tour: Tour) -> list[Landmarks]:
    """Tie each view to the first, or to one that is tied already. Return nothing if some view cannot be."""
    tied, found = [0], []
    for known in tied:  # It grows on the way.
        for other, view in enumerate(tour):
            if other not in tied and (names := _landmarks(tour[known], view)):
                tied.append(other)
                found.append(Landmarks((known + 1, other + 1), names))
    return found if len(tied) == len(tour) else []


def clear_in(tour: Tour) -> list[Thing]:
    """Return the things that show clearly in some view, and that can be told from others of their kind."""
    return list(dict.fromkeys(thing for view in tour for thing in view.clear if thing.name))


@lru_cache(maxsize=8)
def framed(view: SceneView) -> frozenset[Thing]:
    """Return the things whose centres are within a view's edges. Of any other, it shows at most a lesser part."""
    return frozenset(thing for thing in view.seen if in_frame(view.lens, thing.centre))


def are_never_together(tour: Tour, things: Sequence[Thing]) -> bool:
    return not any(framed(view).issuperset(things) for view in tour)


def about_the_tour(tour: Tour) -> str:
    numbers = listed([str(number) for number in range(1, len(tour) + 1)])
    return f"Pictures {numbers}, in that order, show the same room."


def by_name(tour: Tour, roles: Roles) -> Showing | None:
    """Show a tour as it is, if each thing is clear in some view."""
    found = [
        InImages(name, [number for number, view in enumerate(tour, start=1) if thing in view.clear])
        for thing, name in roles.items()
    ]
    return _showing(tour, roles, list(map(as_it_is, tour)), found) if all(one.images for one in found) else None


def by_number(tour: Tour, roles: Roles) -> Showing | None:
    """Outline each thing in one of the views in which it is clear. A twin has it in the same view, if it can."""
    outlined: list[dict[Thing, int]] = [{} for _ in tour]
    found = []
    for number, (thing, name) in enumerate(roles.items(), start=1):
        order = shuffled(Random(f"outline {thing.name} {[view.name for view in tour]}"), range(len(tour)))
        place = next((place for place in order if can_outline(tour[place], [*outlined[place], thing])), None)
        if place is None:
            return None
        outlined[place][thing] = number
        found.append(OutlinedIn(name, str(thing.name), place + 1))
    images = [
        Drawing(partial(_marked, view, own), view, "-outlined", is_shared=False) if own else as_it_is(view)
        for view, own in zip(tour, outlined, strict=True)
    ]
    return _showing(tour, roles, images, found)


def _showing(tour: Tour, roles: Roles, images: Sequence[Drawing], found: Sequence[Fact]) -> Showing | None:
    if not (landmarks := links(tour)):
        return None
    places = {name: thing.centre for thing, name in roles.items()}
    return Showing(images, [*found, *landmarks, FromAbove.of(places, tour[0].lens, FIRST_CAMERA)])


def _marked(view: SceneView, numbers: dict[Thing, int]) -> Image.Image:
    return with_outlines(view.image, (view.seen[thing].box for thing in numbers), numbers.values())


def _landmarks(first: SceneView, second: SceneView) -> tuple[str, str] | None:
    shared = [thing for thing in first.clear if thing.name and thing in second.clear]
    for one, other in combinations(shared, 2):
        if math.dist(one.centre[:2], other.centre[:2]) > _LANDMARKS_APART_M:
            return str(one.name), str(other.name)
    return None
