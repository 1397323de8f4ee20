"""The higher levels of the families in `measures.py`: lengths and places that no one view shows."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import Roles, exchanges, standing_free
from spatial_tasks.generate.drafts import Draft, sentences
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import InCameraAxes, Tallness
from spatial_tasks.generate.ladders import Ladder
from spatial_tasks.generate.steps import Apart, Fact
from spatial_tasks.generate.touring import FROM_ABOVE, TourSearch, are_outside_the_first_view, floor_distance
from spatial_tasks.generate.tours import FIRST_CAMERA
from spatial_tasks.generate.world import Camera, Change, Scene, Thing


class LengthLevel(NamedTuple):
    views: int
    ladder: Ladder


class PlaceLevel(NamedTuple):
    views: int
    things: int
    apart_m: float
    hidden: int
    """How many of the things are outside the first view."""


DEPTH_LEVELS = (
    None,
    LengthLevel(2, Ladder("m", (2.2, 3, 4.1, 5.6), 0.06)),
    LengthLevel(3, Ladder("m", (2.2, 2.8, 3.5, 4.4, 5.5), 0.035)),
)
DISTANCE_LEVELS = (
    None,
    LengthLevel(2, Ladder("m", (3.7, 4.7, 6, 7.6), 0.04)),
    LengthLevel(3, Ladder("m", (4.4, 5.3, 6.4, 7.7), 0.03)),
)
HEIGHT_LEVELS = (
    None,
    LengthLevel(2, Ladder("m", (1.4, 1.8, 2.3, 2.9), 0.045)),
    LengthLevel(3, Ladder("m", (1.55, 1.9, 2.3, 2.8), 0.03)),
)
PLACE_LEVELS = (None, PlaceLevel(2, 4, 1.3, hidden=1), PlaceLevel(3, 5, 1, hidden=2))


def unseen_depth(scene: Scene, random: Random, level: LengthLevel) -> Draft | None:
    """Ask how far a thing is from the first camera, which does not see it."""
    asks = (f"How far is object 1 from {FIRST_CAMERA}?", f"What is the distance from {FIRST_CAMERA} to object 1?")
    search = TourSearch(level.views, 1, partial(_depth, level.ladder), partial(are_outside_the_first_view, 1))
    return _on_ladder(scene, random, search, level.ladder, sentences(FROM_ABOVE, random.choice(asks)))


def distance_across_views(scene: Scene, random: Random, level: LengthLevel) -> Draft | None:
    """Ask how far apart two things are that no view shows together."""
    asks = ("How far apart are object 1 and object 2?", "What is the distance from object 1 to object 2?")
    search = TourSearch(level.views, 2, partial(_distance, level.ladder))
    return _on_ladder(scene, random, search, level.ladder, sentences(FROM_ABOVE, random.choice(asks)))


def joint_height(scene: Scene, random: Random, level: LengthLevel) -> Draft | None:
    """Ask for the sum of the heights of two things that no view shows together. No move changes it, for a twin."""
    asks = (
        "What do the heights of object 1 and object 2 add up to?",
        "If object 1 stood on the highest point of object 2, how tall would the two be together?",
    )
    measurable = [thing for thing in scene.things if thing.fills_its_height]
    search = TourSearch(level.views, 2, partial(_heights, level.ladder), among=measurable)
    return _on_ladder(scene, random, search, level.ladder, random.choice(asks), changes=tuple)


def unseen_centre(scene: Scene, random: Random, level: PlaceLevel) -> Draft | None:
    """Ask where a thing is in the first camera's axes. The wrong options put it in the places of the other things."""
    asks = ("Which is the centre of the 3D box of object 1?", "Where is the 3D box of object 1 centred?")
    suits = partial(are_outside_the_first_view, level.hidden)
    search = TourSearch(level.views, level.things, partial(_centre, level), suits, among=standing_free(scene))
    if not (found := search.first(scene, random)):
        return None
    camera, things = found.tour[0].lens, list(found.roles)
    text = sentences(
        f"Use the axes of {FIRST_CAMERA}, whose horizontal field of view is {camera.field_deg:.0f}°.",
        "In them, x points right, y down and z ahead, in metres.",
        random.choice(asks),
    )
    options = [_coordinates(camera, things[0].moved_to(other.centre)) for other in things]
    return found.among(options, text, random, partial(exchanges, things))


def _on_ladder(
    scene: Scene,
    random: Random,
    search: TourSearch,
    ladder: Ladder,
    text: str,
    changes: Callable[[], Sequence[Change]] | None = None,
) -> Draft | None:
    found = search.with_any_of(ladder.options, scene, random)
    return found.among(ladder.options, f"{text} Choose the closest.", random, changes).balanced() if found else None


def _depth(ladder: Ladder, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    [thing] = roles
    metres = floor_distance(camera, thing)
    return _rung(ladder, metres, [Apart(roles[thing], FIRST_CAMERA, metres)])


def _distance(ladder: Ladder, _: Camera, roles: Roles) -> WorkedAnswer | None:
    first, second = roles
    metres = floor_distance(first, second)
    return _rung(ladder, metres, [Apart(roles[first], roles[second], metres)])


def _heights(ladder: Ladder, _: Camera, roles: Roles) -> WorkedAnswer | None:
    heights = [Tallness(name, thing.height) for thing, name in roles.items()]
    return _rung(ladder, sum(one.metres for one in heights), heights)


def _rung(ladder: Ladder, metres: float, steps: Sequence[Fact]) -> WorkedAnswer | None:
    value = ladder.answer(metres)
    return None if value is None else WorkedAnswer(value, steps)


def _centre(level: PlaceLevel, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    if any(floor_distance(*pair) < level.apart_m for pair in combinations(roles, 2)):
        return None
    asked = next(iter(roles))
    return WorkedAnswer(_coordinates(camera, asked), [InCameraAxes.of(roles[asked], asked, camera)])


def _coordinates(camera: Camera, thing: Thing) -> str:
    return "({:.2f}, {:.2f}, {:.2f})".format(*camera.own(thing.centre))
