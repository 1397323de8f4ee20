"""Questions about a walk through a home: what appears when, how many there are, and where things are."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, permutations
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.clips import SceneClip, name_of
from spatial_tasks.generate.directions import AROUND_ONESELF, Rose
from spatial_tasks.generate.drafts import Draft, sentences, shuffled, spread
from spatial_tasks.generate.filming import CLEAR, RECOGNISABLE, ClipQuestion, WorkedAnswer, any_answer
from spatial_tasks.generate.floor_plan import Floor
from spatial_tasks.generate.kinds import plural
from spatial_tasks.generate.ladders import AREA, Ladder
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Apart, Bearing, Fact, FromAbove
from spatial_tasks.generate.world import Array, angle_deg, exchanged_places

_DISTANCES = (Ladder("m", (3, 4.5, 6.7, 10), 0.1), Ladder("m", (3.5, 4.5, 5.8, 7.5, 9.7)), Ladder("m"))
_TRIES = 40


class FirstSeen(NamedTuple):
    name: str
    frame: int
    """Counted from 1, as every frame in a step is."""

    def words(self) -> str:
        return f"{self.name} first appears in frame {self.frame}."


class SeenIn(NamedTuple):
    name: str
    frame: int

    def words(self) -> str:
        return f"{self.name} shows in frame {self.frame}."


class Tally(NamedTuple):
    kind: str
    number: int

    def words(self) -> str:
        return f"That makes {self.number}." if self.number else f"No frame shows any {self.kind}."


class RoomSides(NamedTuple):
    longer_m: float
    shorter_m: float

    def words(self) -> str:
        area = self.longer_m * self.shorter_m
        return f"Its room is {self.longer_m:.1f} m by {self.shorter_m:.1f} m, which is about {area:.0f} square metres."


class _OrderLevel(NamedTuple):
    things: int
    neighbours_only: bool
    """Whether the wrong options exchange only things that appear one after the other."""


class _DirectionLevel(NamedTuple):
    rose: Rose
    least_m: float
    """How far away the thing is."""


@family("Walks", needs=Need.WALK, levels=(_OrderLevel(4, False), _OrderLevel(4, True), _OrderLevel(5, True)))
def appearance_order(clip: SceneClip, random: Random, level: _OrderLevel) -> Draft | None:
    """In what order some things first appear. The options differ by two exchanges, so none is the odd one out."""
    shown = [name for name in clip.loose if clip.frames_with(name, CLEAR)]
    tries = (spread(random, shown, partial(_appear_apart, clip), level.things) for _ in range(_TRIES))
    names = next((names for names in tries if len(names) == level.things), None)
    if not names or not (answer := _order(names, clip)):
        return None
    order = sorted(names, key=lambda name: clip.frames_with(name)[0])
    if level.neighbours_only:
        order = _without_one(order, random)
    else:
        random.shuffle(order)
    pairs = (order[:2], order[2:4])
    true = str(answer.value).split(", ")
    options = [true, _exchanged(true, pairs[0]), _exchanged(true, pairs[1])]
    options.append(_exchanged(options[1], pairs[1]))

    def changed() -> Iterator[SceneClip]:
        return (clip.changed(exchanged_places(clip.named[one], clip.named[other])) for one, other in pairs)

    asks = (
        "In what order do these things first appear in the video?",
        "Which option has the things in the order in which they first come into view?",
    )
    question = ClipQuestion(clip, partial(_order, names), answer, changed, frozenset(names))
    return question.among(map(", ".join, options), random.choice(asks), random)


def _without_one(order: list[str], random: Random) -> list[str]:
    """Return four of the things, as two pairs of neighbours."""
    if len(order) == 4:
        return order
    spared = random.choice((0, 2, 4))
    return order[:spared] + order[spared + 1 :]


def _exchanged(order: Sequence[str], pair: Sequence[str]) -> list[str]:
    other = dict(zip(pair, reversed(pair), strict=True))
    return [other.get(name, name) for name in order]


def _appear_apart(clip: SceneClip, first: str, second: str) -> bool:
    """Tell whether one shows clearly before the first glimpse of the other, so that it is first by any standard."""
    early, late = sorted((first, second), key=lambda name: clip.frames_with(name)[0])
    return clip.frames_with(early, RECOGNISABLE)[0] < clip.frames_with(late)[0]


def _order(names: Sequence[str], clip: SceneClip) -> WorkedAnswer | None:
    if not all(clip.frames_with(name, CLEAR) for name in names):
        return None
    order = sorted(names, key=lambda name: clip.frames_with(name)[0])
    if not all(_appear_apart(clip, *pair) for pair in pairwise(order)):
        return None
    return WorkedAnswer(", ".join(order), [FirstSeen(name, clip.frames_with(name)[0] + 1) for name in order])


@family("Walks", needs=Need.WALK, levels=(3, 4, 5))
def walk_counting(clip: SceneClip, random: Random, most: int) -> Draft | None:
    """How many things of a kind a walk passes, which may be none. No frame shows all of several."""
    kind = random.choice(sorted({clip.named[name].kind for name in clip.loose} | {one.kind for one in clip.spares}))
    things = [thing for thing in clip.things if thing.kind == kind]
    frames = [set(clip.frames_with(name_of(thing), RECOGNISABLE)) for thing in things]
    if len(things) > most or (len(things) > 1 and set.intersection(*frames)) or not (answer := _count(kind, clip)):
        return None

    def changed() -> Iterator[SceneClip]:
        yield from (clip.changed({thing: None}) for thing in things)
        yield from (clip.with_added(spare) for spare in clip.spares if spare.kind == kind)

    asks = ("How many different {} appear in the video?", "Count the {} that the video shows. How many are there?")
    question = ClipQuestion(clip, partial(_count, kind), answer, changed, kind)
    return question.among(map(str, range(most + 1)), random.choice(asks).format(plural(kind)), random)


def _count(kind: str, clip: SceneClip) -> WorkedAnswer | None:
    """The frames must leave out no stretch of the walk. Or else a few frames would answer little but "0" and "1"."""
    frames = {name: clip.frames_with(name, RECOGNISABLE) for name, one in clip.named.items() if one.kind == kind}
    if not all(frames.values()) or not clip.is_unbroken:
        return None
    seen = sorted((SeenIn(name, own[0] + 1) for name, own in frames.items()), key=lambda step: step.frame)
    return WorkedAnswer(str(len(seen)), [*seen, Tally(kind, len(seen))])


@family("Walks", needs=Need.WALK, levels=_DISTANCES)
def unseen_distance(clip: SceneClip, random: Random, ladder: Ladder) -> Draft | None:
    """How far apart two things are that no frame shows together."""
    asks = (
        "How far apart are the centres of {} and {}, in a straight line through any walls?",
        "What is the straight distance from the centre of {} to the centre of {}, ignoring walls?",
    )
    pairs = [pair for pair in shuffled(random, permutations(clip.loose, 2)) if _are_never_together(pair, clip)]
    if not (found := any_answer(pairs[:_TRIES], lambda names: _distance(names, ladder, clip), random)):
        return None
    names, answer = found
    changed = partial(_moved_to_other_rooms, clip, names[1], spared=names[:1])
    suits = partial(_are_never_together, names)
    question = ClipQuestion(clip, partial(_distance, names, ladder), answer, changed, frozenset(names), suits)
    text = sentences(clip.scale_cue, random.choice(asks).format(*names))
    return question.on(ladder, partial(_metres_apart, names), text, random)


def _metres_apart(names: Sequence[str], clip: SceneClip) -> float:
    return math.dist(clip.named[names[0]].centre, clip.named[names[1]].centre)


def _distance(names: Sequence[str], ladder: Ladder, clip: SceneClip) -> WorkedAnswer | None:
    metres = _metres_apart(names, clip)
    value = ladder.answer(metres)
    if value is None or not (steps := _mapped(clip, names)):
        return None
    return WorkedAnswer(value, [*steps, Apart(names[0], names[1], metres)])


@family(
    "Walks",
    needs=Need.WALK,
    levels=(
        _DirectionLevel(Rose.of_four(AROUND_ONESELF, within_deg=20), 2),
        _DirectionLevel(Rose.of_four(AROUND_ONESELF, within_deg=28), 4),
        _DirectionLevel(Rose.of_eight(AROUND_ONESELF, within_deg=10), 4),
    ),
)
def unseen_direction(clip: SceneClip, random: Random, level: _DirectionLevel) -> Draft | None:
    """Where a thing is from another that no frame shows with it, for one who faces a third."""
    asks = (
        "You stand at {} and face {}. In which direction is {}, through any walls?",
        "Imagine that you are at {}, looking towards {}. Seen from above, and ignoring walls, where is {}?",
    )
    triples = shuffled(random, permutations(clip.loose, 3))[: 4 * _TRIES]
    unseen = (names for names in triples if _are_never_together(names, clip))
    if not (found := any_answer(unseen, lambda names: _direction(names, level, clip), random)):
        return None
    names, answer = found
    changed = partial(_moved_to_other_rooms, clip, names[2], spared=names[:2])
    suits = partial(_are_never_together, names)
    question = ClipQuestion(clip, partial(_direction, names, level), answer, changed, names, suits)
    return question.among(
        level.rose.names, sentences(random.choice(asks).format(*names), "Choose the closest."), random
    )


def _direction(names: Sequence[str], level: _DirectionLevel, clip: SceneClip) -> WorkedAnswer | None:
    start, faced, target = (clip.named[name].centre[:2] for name in names)
    left_deg = angle_deg(faced - start, target - start)
    is_roomy = math.dist(start, faced) > 2 and math.dist(start, target) > level.least_m
    direction = level.rose.name(left_deg)
    if not (direction and is_roomy) or not (steps := _mapped(clip, names)):
        return None
    return WorkedAnswer(direction, [*steps, Bearing(names[0], names[1], names[2], left_deg)])


def _mapped(clip: SceneClip, names: Sequence[str]) -> list[Fact]:
    """Return the steps that put some things on one map. There are none if the frames cannot relate the things."""
    frames = [clip.frames_with(name, CLEAR) for name in names]
    if not all(frames):
        return []
    first = min(own[-1] for own in frames)  # The shortest stretch of the walk that shows them all.
    used = [next(frame for frame in own if frame >= first) for own in frames]
    if not clip.can_be_followed(used):
        return []
    places = {name: clip.named[name].centre for name in names}
    seen = [SeenIn(name, frame + 1) for name, frame in zip(names, used, strict=True)]
    return [*seen, FromAbove.of(places, clip.cameras[first], f"the camera of frame {first + 1}")]


def _are_never_together(names: Sequence[str], clip: SceneClip) -> bool:
    """Tell whether no frame shows both the first of some things and the last."""
    return set(clip.frames_with(names[0])).isdisjoint(clip.frames_with(names[-1]))


def _moved(clip: SceneClip, name: str, spared: Sequence[str] = ()) -> Iterator[SceneClip]:
    """Move a thing to a free place, or else let it change places with another that is not `spared`."""
    thing = clip.named[name]
    yield from (clip.changed({thing: thing.moved_to(place)}) for place in clip.vacancies[:_TRIES])
    others = (clip.named[other] for other in clip.loose if other not in (name, *spared))
    yield from (clip.changed(exchanged_places(thing, other)) for other in others)


def _moved_to_other_rooms(clip: SceneClip, name: str, spared: Sequence[str]) -> Iterator[SceneClip]:
    """Keep it out of the room of the first of the `spared`."""
    return (other for other in _moved(clip, name, spared) if other.room_of(name) != clip.room_of(spared[0]))


@family("Walks", needs=Need.WALK, levels=AREA.ladders)
def room_size(clip: SceneClip, random: Random, ladder: Ladder) -> Draft | None:
    """The floor area of the room that a thing is in. It is a small thing, since a bed would hint at the area."""
    asks = (
        "What is the floor area of the room with {} in it, in square metres?",
        "How many square metres of floor has the room in which {} stands?",
    )
    if not (found := any_answer(shuffled(random, clip.loose), lambda name: _area(name, ladder, clip), random)):
        return None
    name, answer = found
    question = ClipQuestion(clip, partial(_area, name, ladder), answer, partial(_moved, clip, name), clip.room_of(name))
    text = sentences(clip.scale_cue, random.choice(asks).format(name))
    return question.on(ladder, lambda one: one.plan.rooms[one.room_of(name)].area, text, random)


def _area(name: str, ladder: Ladder, clip: SceneClip) -> WorkedAnswer | None:
    """The frames must show the foot of each wall. For the wall that the walk comes through, its sill will do."""
    number = clip.room_of(name)
    room = clip.plan.rooms[number]
    value = ladder.answer(room.area)
    inside = [frame for frame, camera in enumerate(clip.cameras) if room.holds(camera.position)]
    if value is None or number == 0 or not inside:
        return None
    [entrance] = clip.plan.doorways_along([number - 1, number])
    sill = entrance.sill[None]
    with_the_sill = next((frame for frame in reversed(range(inside[0])) if clip.shows(frame, sill).any()), None)
    if with_the_sill is None:
        return None
    frames = range(max(0, min(with_the_sill, inside[0] - 2)), inside[-1] + 1)
    feet = _feet_of_walls(room, entrance.direction)
    if not all(any(clip.shows(frame, points).any() for frame in frames) for points in feet):
        return None
    seen = [frame for frame in clip.frames_with(name, CLEAR) if frame in frames]
    if not seen or not clip.can_be_followed(frames):
        return None
    return WorkedAnswer(value, [SeenIn(name, seen[0] + 1), RoomSides(float(room.sides.max()), float(room.sides.min()))])


def _feet_of_walls(room: Floor, ahead: Array) -> Iterator[Array]:
    """Yield points along the foot of the walls ahead, on the left and on the right."""
    for outwards in (ahead, ahead[::-1], -ahead[::-1]):
        middle, along = room.middle + outwards * (room.sides / 2 - 0.02), np.abs(outwards[::-1]) * room.sides
        yield np.array([[*(middle + along * share), 0.05] for share in np.linspace(-0.45, 0.45, 7)])
