"""The higher levels of the families in `presence.py`: what several views show, and how many things are on one side."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, combinations, product
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import (
    Roles,
    in_frame,
    moves_into,
    one_more_or_fewer,
    views_after,
    worked_from_views,
)
from spatial_tasks.generate.drafts import Draft, Solution, choice, sentences, shuffled
from spatial_tasks.generate.drawing import as_it_is
from spatial_tasks.generate.filming import RECOGNISABLE, WorkedAnswer, any_answer
from spatial_tasks.generate.findings import Counted, InImages, listed
from spatial_tasks.generate.kinds import plural
from spatial_tasks.generate.naming import like
from spatial_tasks.generate.steps import Bearing
from spatial_tasks.generate.touring import FROM_ABOVE, TourSearch, floor_distance
from spatial_tasks.generate.tours import Tour, about_the_tour, are_never_together, links, tours
from spatial_tasks.generate.world import Camera, Change, Scene, Thing, angle_deg

_COUNTS = ("1", "2", "3", "4")
_SORTED = 5
"""How many things are sorted into left and right."""
_LEAST_LINE_M, _OFF_THE_LINE_M, _OFF_THE_LINE_DEG = 1.8, 0.5, 13


class ShowingLevel(NamedTuple):
    views: int
    shown_in: Sequence[int]
    """In how many of them the thing may be."""


SHOWING_LEVELS = (None, ShowingLevel(2, (0, 1, 2)), ShowingLevel(3, (1, 2)))


def which_images(scene: Scene, random: Random, level: ShowingLevel) -> Draft | None:
    """Ask which images show a thing that has others of its kind, and for which any option could be true."""
    asks = ("Which of the pictures show {}?", "In which of the pictures can you see {}?")
    kinds = Counter(thing.kind for thing in scene.things)
    options = [shown for size in level.shown_in for shown in combinations(range(1, level.views + 1), size)]
    for thing in shuffled(random, (thing for thing in scene.things if thing.name and kinds[thing.kind] > 1)):
        with_it = shuffled(random, (view for view in scene.posed if thing in view.clear))
        without = shuffled(random, (view for view in scene.posed if view.is_complete and thing not in view.seen))
        if min(len(with_it), len(without)) < max(level.shown_in):
            continue
        shown = random.choice(options)
        tour = [(with_it if number in shown else without).pop() for number in range(1, level.views + 1)]
        text = sentences(about_the_tour(tour), random.choice(asks).format(thing.name))
        right, wrong = _images(shown), [_images(other) for other in options if other != shown]
        draft = choice(random, text, list(map(as_it_is, tour)), right=right, wrong=wrong, about=thing)
        return draft.solved([InImages(str(thing.name), shown)], partial(_shown_elsewhere, scene, tour, thing, options))
    return None


def _shown_elsewhere(scene: Scene, tour: Tour, thing: Thing, options: Sequence[Sequence[int]]) -> Iterator[Solution]:
    def may_show(one: Thing | None) -> tuple[int, ...]:
        return tuple(number for number, view in enumerate(tour, start=1) if one and view.lens.may_see(one.corners))

    others = [option for option in options if option != may_show(thing)]
    removal: Change = {thing: None}
    for change in chain([removal], moves_into(scene, tour, [thing])):
        shown = may_show(change[thing])
        after = views_after(scene, tour, change) if shown in others and _is_framed(change[thing], tour, shown) else None
        if after and all(change[thing] in after[number - 1].clear for number in shown):
            yield Solution(_images(shown), list(map(as_it_is, after)), [InImages(str(thing.name), shown)])


def _is_framed(thing: Thing | None, tour: Tour, numbers: Sequence[int]) -> bool:
    return all(thing and in_frame(tour[number - 1].lens, thing.corners).mean() > 0.5 for number in numbers)


def _images(numbers: Sequence[int]) -> str:
    return "only " + listed([f"picture {number}" for number in numbers]) if numbers else "no picture"


def count_across_views(scene: Scene, random: Random) -> Draft | None:
    """Ask how many different things of a kind two views show, when some are in both."""
    asks = ("How many different {} do they show in all?", "Count the {} in them, each only once. How many are there?")
    kinds = [kind for kind, number in Counter(thing.kind for thing in scene.things).items() if number > 1]
    candidates = product(tours(scene, random, 2), shuffled(random, kinds))
    if not (found := any_answer(candidates, lambda one: _count(one[1], one[0]), random)):
        return None
    (tour, kind), answer = found
    text = sentences(about_the_tour(tour), random.choice(asks).format(plural(kind)))
    wrong = [count for count in _COUNTS if count != answer.value]
    draft = choice(random, text, list(map(as_it_is, tour)), right=str(answer.value), wrong=wrong, about=kind)
    changes = partial(one_more_or_fewer, scene, tour, kind)
    return worked_from_views(draft, scene, tour, partial(_count, kind), changes).balanced()


def _count(kind: str, tour: Tour) -> WorkedAnswer | None:
    things = dict.fromkeys(thing for view in tour for thing in like(view, kind))
    found = []
    for thing in things:
        shares = [view.seen[thing].share if thing in view.seen else 0 for view in tour]
        images = [number for number, share in enumerate(shares, start=1) if share >= RECOGNISABLE]
        if thing.kind != kind or not thing.name or not images:
            return None
        found.append(InImages(thing.name, images))
    if str(len(found)) not in _COUNTS or not any(len(one.images) > 1 for one in found):
        return None
    if not (all(view.is_complete for view in tour) and links(tour)):
        return None
    return WorkedAnswer(str(len(found)), [*found, Counted(len(found))])


def count_on_one_side(scene: Scene, random: Random) -> Draft | None:
    """Ask how many things are on one side of the line between two that no view shows together."""
    asks = (
        "You stand at object 1 and face object 2. How many of the {} other numbered objects are on your {}?",
        "Go to object 1, and look towards object 2. Of the {} other numbered objects, how many are to your {}?",
    )

    def suits(tour: Tour, things: Sequence[Thing]) -> bool:
        return are_never_together(tour, things[:2])

    side, options = random.choice(("left", "right")), [str(number) for number in range(_SORTED + 1)]
    search = TourSearch(3, _SORTED + 2, partial(_on_one_side, side), suits)
    if not (found := search.with_any_of(options, scene, random)):
        return None
    ask = random.choice(asks).format(_SORTED, side)
    text = sentences(FROM_ABOVE, ask, "Count all on that side of your line of sight, whether ahead of you or behind.")
    return found.among(options, text, random).balanced()


def _on_one_side(side: str, _: Camera, roles: Roles) -> WorkedAnswer | None:
    start, faced, *others = roles
    if floor_distance(start, faced) < _LEAST_LINE_M:
        return None
    bearings = []
    for other in others:
        left_deg = angle_deg(faced.centre - start.centre, other.centre - start.centre)
        sine = abs(math.sin(math.radians(left_deg)))
        # An error at an end of the line shifts it most near that end and beyond it, so the angle from both counts.
        reach = min(floor_distance(start, other), floor_distance(faced, other))
        least_m = max(_OFF_THE_LINE_M, reach * math.sin(math.radians(_OFF_THE_LINE_DEG)))
        if sine * floor_distance(start, other) < least_m:
            return None
        bearings.append(Bearing(roles[start], roles[faced], roles[other], left_deg))
    number = sum((one.left_deg > 0) == (side == "left") for one in bearings)
    return WorkedAnswer(str(number), [*bearings, Counted(number)])
