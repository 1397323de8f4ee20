"""The higher levels of the families in `comparisons.py`: the order of several things, from several views."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import Roles
from spatial_tasks.generate.drafts import Draft, sentences
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import Tallness
from spatial_tasks.generate.steps import Apart
from spatial_tasks.generate.touring import (
    FROM_ABOVE,
    TourQuestion,
    TourSearch,
    are_outside_the_first_view,
    floor_distance,
)
from spatial_tasks.generate.tours import FIRST_CAMERA, Tour, are_never_together, framed
from spatial_tasks.generate.world import Camera, Scene, Thing

_ORDERED = 4
_LEAST_GAP_M = 0.45


class RankingLevel(NamedTuple):
    views: int
    options: int
    ratio: float
    """How many times as far or as tall each thing is as the one before it, at least."""
    hidden: int
    """How many of the things no view shows with what they are measured from."""


RANKING_LEVELS = (None, RankingLevel(2, 4, 1.2, hidden=1), RankingLevel(3, 8, 1.12, hidden=2))


def by_depth(scene: Scene, random: Random, level: RankingLevel) -> Draft | None:
    asks = (
        f"Which lists the objects from the nearest to {FIRST_CAMERA} to the farthest from it?",
        f"Order the objects by their distance from {FIRST_CAMERA}, with the nearest first.",
    )
    suits = partial(are_outside_the_first_view, level.hidden)
    found = TourSearch(level.views, _ORDERED, partial(_by_depth, level), suits).first(scene, random)
    if not found:
        return None
    return found.among(_orders(found, level, random), sentences(FROM_ABOVE, random.choice(asks)), random)


def by_distance(scene: Scene, random: Random, level: RankingLevel) -> Draft | None:
    asks = (
        "Which lists the other objects from the nearest to object 1 to the farthest from it?",
        "Order the other objects by their distance from object 1, with the nearest first.",
    )

    def suits(tour: Tour, things: Sequence[Thing]) -> bool:
        start, *others = things
        with_it = [framed(view) for view in tour if start in framed(view)]
        return sum(not any(other in seen for seen in with_it) for other in others) >= level.hidden

    found = TourSearch(level.views, _ORDERED + 1, partial(_by_distance, level), suits).first(scene, random)
    if not found:
        return None
    return found.among(_orders(found, level, random), sentences(FROM_ABOVE, random.choice(asks)), random)


def by_height(scene: Scene, random: Random, level: RankingLevel) -> Draft | None:
    """It has no twin, since no move changes a height."""
    asks = (
        "Which lists the objects from the least tall to the tallest, in reality?",
        "Order the objects by their true height, with the least tall first.",
    )
    measurable = [thing for thing in scene.things if thing.fills_its_height]
    search = TourSearch(level.views, _ORDERED, partial(_by_height, level), are_never_together, among=measurable)
    found = search.first(scene, random)
    return found.among(_orders(found, level, random), random.choice(asks), random, changes=tuple) if found else None


def _by_depth(level: RankingLevel, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    distances = {name: floor_distance(camera, thing) for thing, name in roles.items()}
    return _by_metres(level, FIRST_CAMERA, distances)


def _by_distance(level: RankingLevel, _: Camera, roles: Roles) -> WorkedAnswer | None:
    start, *others = roles
    return _by_metres(level, roles[start], {roles[other]: floor_distance(start, other) for other in others})


def _by_metres(level: RankingLevel, start: str, distances: Mapping[str, float]) -> WorkedAnswer | None:
    order = _in_order(distances, level.ratio, _LEAST_GAP_M)
    return WorkedAnswer(", ".join(order), [Apart(name, start, distances[name]) for name in order]) if order else None


def _by_height(level: RankingLevel, _: Camera, roles: Roles) -> WorkedAnswer | None:
    heights = {name: thing.height for thing, name in roles.items()}
    order = _in_order(heights, level.ratio, least_gap=0.1)
    return WorkedAnswer(", ".join(order), [Tallness(name, heights[name]) for name in order]) if order else None


def _in_order(values: Mapping[str, float], ratio: float, least_gap: float) -> list[str] | None:
    steps = pairwise(sorted(values.values()))
    is_clear = all(more >= max(ratio * less, less + least_gap) for less, more in steps)
    return sorted(values, key=values.__getitem__) if is_clear else None


def _orders(found: TourQuestion, level: RankingLevel, random: Random) -> list[str]:
    """Grow a set of orders by exchanging neighbours, and only then draw which of them is the true one."""
    orders = [list(range(_ORDERED))]
    while len(orders) < level.options:
        order, place = list(random.choice(orders)), random.randrange(_ORDERED - 1)
        order[place], order[place + 1] = order[place + 1], order[place]
        if order not in orders:
            orders.append(order)
    names = dict(zip(random.choice(orders), str(found.answer.value).split(", "), strict=True))
    return [", ".join(names[one] for one in order) for order in orders]
