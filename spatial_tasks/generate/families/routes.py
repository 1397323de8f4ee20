"""Routes through a home: the one that was walked, and the one to take. Their twins are in the mirrored home."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.clips import SceneClip
from spatial_tasks.generate.drafts import Draft, sentences, shuffled
from spatial_tasks.generate.filming import RECOGNISABLE, ClipQuestion, WorkedAnswer, any_answer
from spatial_tasks.generate.floor_plan import Doorway, ways_along
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import FromAbove
from spatial_tasks.generate.world import Array, angle_deg

_OPPOSITE = {"left": "right", "right": "left"}
_WALLS = {"ahead": "ahead", "left": "on the left", "right": "on the right", "back": "behind"}
_TURNS = {"ahead": 1, "left": 1j, "back": -1, "right": -1j}
_FEWEST_OPTIONS = 4
_AT_THE_START = np.array([1, 0])
_NOTATION = (
    "A route has one word for each room that it leaves. The word says which wall has the doorway that it leaves by, "
    "for someone who has just stepped straight into that room."
)


class RoomLeft(NamedTuple):
    room: int
    """Its place in the route, from 1."""
    way: str

    def words(self) -> str:
        return f"Room {self.room} of the route is left through the wall {_WALLS[self.way]}."


@family("Planning", needs=Need.WALK, levels=(1, 1, 2))
def route_walked(clip: SceneClip, random: Random, varied: int) -> Draft | None:
    """Which route the camera took from room to room."""
    if not (answer := _walked(clip)):
        return None
    asks = ("Which route does the camera take?", "Which of these is the route that was walked?")
    start = "In the first room, go by the way that the camera faces in the first frame."
    text = sentences(_NOTATION, start, random.choice(asks))
    question = ClipQuestion(clip, _walked, answer, lambda: [clip.mirrored], "the walk")
    options = _alternatives(answer, varied, _comes_to_no_room_twice, random)
    return question.among(options, text, random) if options else None


def _walked(clip: SceneClip) -> WorkedAnswer | None:
    rooms = list(dict.fromkeys(clip.plan.room_at(camera.position) for camera in clip.cameras))
    starts_squarely = abs(angle_deg(_AT_THE_START, clip.cameras[0].rotation[2])) < 25
    if len(rooms) < len(clip.plan.rooms) or not starts_squarely:
        return None
    return _along(clip, clip.plan.doorways_along(rooms), _AT_THE_START)


class _RouteLevel(NamedTuple):
    doorways: int
    """The fewest that the route goes through."""
    varied: int
    runs_backwards: tuple[bool, ...]
    """Whether it may go against the walk, with it, or both."""


@family(
    "Planning",
    needs=Need.WALK,
    levels=(_RouteLevel(2, 1, (False,)), _RouteLevel(2, 1, (True,)), _RouteLevel(3, 2, (False, True))),
)
def route_planning(clip: SceneClip, random: Random, level: _RouteLevel) -> Draft | None:
    """The turns to take from one room to another."""
    start = "You start in the room with {0}. In that room, go by facing the wall that {0} stands against."
    asks = (
        "Which route leads to the room with {1} through the fewest doorways?",
        "Which is the shortest route, in doorways, to the room in which {1} stands?",
    )
    starts = [name for name in sorted(clip.fixed) if clip.named[name].kind != "table"]  # A table has no back.
    pairs = [pair for pair in product(starts, clip.named) if _runs_backwards(clip, *pair) in level.runs_backwards]
    if not (found := any_answer(shuffled(random, pairs), lambda names: _planned(names, level.doorways, clip), random)):
        return None
    names, answer = found
    text = sentences(_NOTATION, f"{start} {random.choice(asks)}".format(*names))
    about = (names[0], clip.room_of(names[1]))
    question = ClipQuestion(clip, partial(_planned, names, level.doorways), answer, lambda: [clip.mirrored], about)
    options = _alternatives(answer, level.varied, _has_no_short_cut, random)
    return question.among(options, text, random) if options else None


def _runs_backwards(clip: SceneClip, start: str, goal: str) -> bool:
    return clip.room_of(start) > clip.room_of(goal)


def _planned(names: Sequence[str], fewest: int, clip: SceneClip) -> WorkedAnswer | None:
    start, goal = names
    route = clip.plan.shortest_route(clip.room_of(start), clip.room_of(goal))
    if not route or len(route) < fewest or not all(clip.frames_with(name, RECOGNISABLE) for name in names):
        return None
    return _along(clip, route, -clip.named[start].axes[0])


def _along(clip: SceneClip, route: Sequence[Doorway], facing: Array) -> WorkedAnswer | None:
    """Put a route into words, if it turns twice, and the frames can be followed and show each of its doorways."""
    ways = ways_along(route, facing)
    if sum(way in _OPPOSITE for way in ways) < 2 or not clip.is_unbroken:
        return None
    if not all(map(clip.shows_doorway, route)):
        return None
    doorways = {f"doorway {number}": doorway.sill for number, doorway in enumerate(route, start=1)}
    steps = [RoomLeft(room, way) for room, way in enumerate(ways, start=1)]
    return WorkedAnswer(", ".join(ways), [FromAbove.of(doorways, clip.cameras[0], "the camera of frame 1"), *steps])


def _alternatives(
    answer: WorkedAnswer, varied: int, may_be_gold: Callable[[list[str]], bool], random: Random
) -> list[str]:
    """Return a route with others that differ only in left and right. Each has its mirror image among them.

    Up to `varied` of its turns are reversed or not, one by one, and so are the rest together. Those that no home could
    have as the gold are left out, since their words would rule them out. Return none if too few are left.
    """
    ways = str(answer.value).split(", ")
    turns = shuffled(random, (place for place, way in enumerate(ways) if way in _OPPOSITE))
    varied = min(varied, len(turns) - 1)
    groups = [*([place] for place in turns[:varied]), turns[varied:]]
    found = []
    for chosen in product((False, True), repeat=len(groups)):
        places = {place for group, is_reversed in zip(groups, chosen, strict=True) if is_reversed for place in group}
        route = [_OPPOSITE[way] if place in places else way for place, way in enumerate(ways)]
        if may_be_gold(route):
            found.append(", ".join(route))
    return found if len(found) >= _FEWEST_OPTIONS else []


def _comes_to_no_room_twice(ways: Sequence[str]) -> bool:
    return len(set(_rooms_along(ways))) > len(ways)


def _has_no_short_cut(ways: Sequence[str]) -> bool:
    """Any two rooms that are neighbours have a doorway."""
    rooms = _rooms_along(ways)
    return all(abs(later - room) > 1 for place, room in enumerate(rooms) for later in rooms[place + 2 :])


def _rooms_along(ways: Sequence[str]) -> list[complex]:
    """Return their places on the home's grid."""
    return [0, *np.cumsum(np.cumprod([_TURNS[way] for way in ways]))]
