"""The higher levels of the families in `sides.py`: one of four or eight directions, from several views."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import Roles, rearrangements, standing_free, turns
from spatial_tasks.generate.directions import AROUND_ONESELF, COMPASS, Rose
from spatial_tasks.generate.drafts import Draft, sentences
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import Facing, FromNorth, LineOnMap, NextStop
from spatial_tasks.generate.steps import Bearing, Fact
from spatial_tasks.generate.touring import FROM_ABOVE, TourSearch, are_outside_the_first_view, floor_distance
from spatial_tasks.generate.tours import FIRST_CAMERA, Tour, are_never_together
from spatial_tasks.generate.world import Camera, Scene, Thing, angle_deg

OWN_WAY = "its own way"
_NORTH_IS_AHEAD = f"Call the direction in which {FIRST_CAMERA} looks north."
_LEAST_M = 1.8
"""A direction is only taken along a line so long that a small error at its ends hardly turns it."""
_WHOLE, _TALL_ENOUGH_PX = 0.95, 70
_NEARER_BY, _NEARER_BY_M = 1.25, 0.4


class BearingLevel(NamedTuple):
    views: int
    compass: Rose
    around_oneself: Rose
    walks: int


BEARING_LEVELS = (
    None,
    BearingLevel(2, Rose.of_four(COMPASS), Rose.of_four(AROUND_ONESELF), walks=2),
    BearingLevel(3, Rose.of_eight(COMPASS), Rose.of_eight(AROUND_ONESELF), walks=3),
)


def from_the_first_camera(scene: Scene, random: Random, level: BearingLevel) -> Draft | None:
    """Ask for the direction between two things that no view shows together, with north where the first camera looks."""
    asks = ("In which direction is object 2 from object 1?", "Which way do you go from object 1 to reach object 2?")
    search = TourSearch(level.views, 2, partial(_line_from_camera, level.compass))
    if not (found := search.with_any_of(level.compass.names, scene, random)):
        return None
    return found.among(level.compass.names, _closest(_NORTH_IS_AHEAD, random.choice(asks)), random).balanced()


def _line_from_camera(rose: Rose, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    start, end = roles
    line = _line(camera, roles, start, end)
    if floor_distance(start, end) < _LEAST_M or not (name := rose.name(line.left_deg)):
        return None
    return WorkedAnswer(name, [line, FromNorth(line.left_deg)])


def facing_unseen(scene: Scene, random: Random, level: BearingLevel) -> Draft | None:
    """Ask which way a thing faces that the first view does not show, with north where the first camera looks."""
    asks = ("Which way is object 1 facing?", "In which direction does the front of object 1 point?")
    free = [thing for thing in standing_free(scene) if thing.has_front]

    def suits(tour: Tour, things: Sequence[Thing]) -> bool:
        return _shows_its_heading(tour, things[0]) and are_outside_the_first_view(1, tour, things)

    search = TourSearch(level.views, 1, partial(_facing, level.compass), suits, among=free)
    if not (found := search.with_any_of(level.compass.names, scene, random)):
        return None
    [thing] = found.roles
    changes = partial(turns, thing, 360 // len(level.compass.names))
    return found.among(level.compass.names, _closest(_NORTH_IS_AHEAD, random.choice(asks)), random, changes)


def _shows_its_heading(tour: Tour, thing: Thing) -> bool:
    """It takes more of a thing to tell which way it faces than to recognise it."""
    sightings = (view.seen[thing] for view in tour if thing in view.seen)
    return any(share >= _WHOLE and box[3] - box[1] >= _TALL_ENOUGH_PX for box, share in sightings)


def _facing(rose: Rose, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    [thing] = roles
    left_deg = angle_deg(camera.rotation[2], thing.axes[0])
    name = rose.name(left_deg)
    return WorkedAnswer(name, [Facing(roles[thing], left_deg), FromNorth(left_deg)]) if name else None


def from_a_thing(scene: Scene, random: Random, level: BearingLevel) -> Draft | None:
    """Ask where a thing is from another's own place and heading, when no view shows both."""
    asks = (
        "Imagine that you are object 1, facing the way that it faces. In which direction is object 2?",
        "Take the place of object 1, and face the same way. Where is object 2?",
    )

    # A thing with its back to a wall would never have another behind it.
    fronted = [thing for thing in standing_free(scene) if thing.has_front]

    def suits(tour: Tour, things: Sequence[Thing]) -> bool:
        return things[0] in fronted and _shows_its_heading(tour, things[0]) and are_never_together(tour, things)

    rose = level.around_oneself
    search = TourSearch(level.views, 2, partial(_from_its_own_place, rose), suits)
    if not (found := search.with_any_of(rose.names, scene, random)):
        return None
    own, other = found.roles
    return found.among(
        rose.names,
        _closest(random.choice(asks)),
        random,
        lambda: chain(turns(own, 360 // len(rose.names)), rearrangements(scene, found.tour, [own, other])),
    )


def _from_its_own_place(rose: Rose, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    own, other = roles
    left_deg = angle_deg(own.axes[0], other.centre - own.centre)
    if floor_distance(own, other) < _LEAST_M or not (name := rose.name(left_deg)):
        return None
    facing = Facing(roles[own], angle_deg(camera.rotation[2], own.axes[0]))
    return WorkedAnswer(name, [facing, Bearing(roles[own], OWN_WAY, roles[other], left_deg)])


def by_compass(scene: Scene, random: Random, level: BearingLevel) -> Draft | None:
    """Tell the direction between two things, and ask for that between two others, which no view shows together."""
    asks = ("In which direction is {3} from {2}?", "Which way do you go from {2} to reach {3}?")
    told = random.randrange(0, len(COMPASS), len(COMPASS) // len(level.compass.names))

    def suits(tour: Tour, things: Sequence[Thing]) -> bool:
        return are_never_together(tour, things[2:])

    solve = partial(_line_from_line, level.compass, 45 * told)
    search = TourSearch(level.views, 4, solve, suits, has_outlines=False)
    if not (found := search.with_any_of(level.compass.names, scene, random)):
        return None
    text = f"Suppose that {{1}} is due {COMPASS[told]} of {{0}}. {random.choice(asks)}".format(*found.roles.values())
    return found.among(level.compass.names, _closest(text), random)


def _line_from_line(rose: Rose, told_deg: float, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    first, second, start, end = roles
    if min(floor_distance(first, second), floor_distance(start, end)) < _LEAST_M:
        return None
    told, asked = _line(camera, roles, first, second), _line(camera, roles, start, end)
    left_deg = told_deg + asked.left_deg - told.left_deg
    name = rose.name(left_deg)
    return WorkedAnswer(name, [told, asked, FromNorth(left_deg)]) if name else None


def after_walks(scene: Scene, random: Random, level: BearingLevel) -> Draft | None:
    """Walk on to the nearest new thing several times, and then say where a thing is. Each pick decides the next."""
    asks = ("In which direction is object 2 now?", "Where is object 2 from there?")
    rose = level.around_oneself
    options = [name for name in rose.names if name != "front"]  # Little of the room is left ahead by then.
    search = TourSearch(level.views, level.walks + 3, partial(_after_walks, rose, level.walks))
    if not (found := search.with_any_of(options, scene, random)):
        return None
    text = _closest(
        f"Start at object 1, and make {level.walks} walks.",
        "Each time, turn to the nearest numbered object at which you have not yet stood, and go straight to it.",
        "After the last walk, keep facing the way that you went.",
        random.choice(asks),
    )
    return found.among(options, text, random).balanced()


def _after_walks(rose: Rose, walks: int, _: Camera, roles: Roles) -> WorkedAnswer | None:
    here, *ahead = roles
    before, target = here, ahead[0]
    steps: list[Fact] = []
    for _walk in range(walks):
        nearest, rival, *_others = sorted(ahead, key=partial(floor_distance, here))
        metres = floor_distance(here, nearest)
        if floor_distance(here, rival) < max(_NEARER_BY * metres, metres + _NEARER_BY_M):
            return None
        steps.append(NextStop(roles[here], roles[nearest], metres))
        ahead.remove(nearest)
        before, here = here, nearest
    if target is before or min(floor_distance(before, here), floor_distance(here, target)) < _LEAST_M:
        return None
    left_deg = angle_deg(here.centre - before.centre, target.centre - here.centre)
    name = rose.name(left_deg)
    bearing = Bearing(roles[here], f"away from {roles[before]}", roles[target], left_deg)
    return WorkedAnswer(name, [*steps, bearing]) if name else None


def _line(camera: Camera, roles: Roles, start: Thing, end: Thing) -> LineOnMap:
    return LineOnMap(roles[start], roles[end], angle_deg(camera.rotation[2], end.centre - start.centre))


def _closest(*parts: str) -> str:
    return sentences(FROM_ABOVE, *parts, "Choose the closest.")
