"""Which of two things is nearer, or taller. The two are of one kind or go by numbers, since kinds hint at both."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import Roles, in_one_view, worked
from spatial_tasks.generate.drafts import Draft, choice, sentences, shuffled, yes_no
from spatial_tasks.generate.families import orderings
from spatial_tasks.generate.families.orderings import RANKING_LEVELS, RankingLevel
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import Tallness
from spatial_tasks.generate.naming import Cast, named, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Apart, Fact
from spatial_tasks.generate.world import Camera, Scene, Thing

ThingPair = tuple[Thing, Thing]
_YES_NO_SHARE = 0.3


class _Yardstick(NamedTuple):
    """How the first two of a question's things are compared."""

    measure: Callable[[Thing, Roles], tuple[Sequence[float], Fact]]
    """Gives one of them measured in every way that the words may mean, and a step that tells the first of these."""
    margin: float
    has_twins: bool = True

    def winner(self, wants_more: bool, roles: Roles) -> WorkedAnswer | None:
        """Name the one that is less or more, if every way to measure gives the same answer by the margin."""
        first, second, *_ = roles
        (one, first_step), (other, second_step) = self.measure(first, roles), self.measure(second, roles)
        ways = list(zip(one, other, strict=True))
        is_more = all(a > self.margin * b for a, b in ways)
        if not (is_more or all(b > self.margin * a for a, b in ways)):
            return None
        return WorkedAnswer(roles[first if is_more == wants_more else second], [first_step, second_step])


@family("Comparison", levels=RANKING_LEVELS)
def relative_depth(scene: Scene, random: Random, level: RankingLevel | None) -> Draft | None:
    """Which of two things is nearer to the camera."""
    if level:
        return orderings.by_depth(scene, random, level)
    words = (("closer to the camera", "farther from the camera"), ("nearer to the viewer", "farther from the viewer"))
    for cast, pair in _pairs(scene, random):
        yardstick = _Yardstick(partial(_depth, cast.view.lens), 1.25)
        if draft := _compared(random, scene, cast, pair, yardstick, random.choice(words)):
            return draft
    return None


@family("Comparison", levels=RANKING_LEVELS)
def relative_distance(scene: Scene, random: Random, level: RankingLevel | None) -> Draft | None:
    """Which of two things is nearer to a third."""
    if level:
        return orderings.by_distance(scene, random, level)
    words = (("closer to {}", "farther from {}"), ("nearer to {}", "at a greater distance from {}"))
    for cast, pair in _pairs(scene, random):
        for third in shuffled(random, (thing for thing in cast.names if thing not in pair)):
            less, more = (word.format(cast.names[third]) for word in random.choice(words))
            if draft := _compared(random, scene, cast, (*pair, third), _Yardstick(_distance, 1.5), (less, more)):
                return draft
    return None


@family("Comparison", levels=RANKING_LEVELS, has_twins=False)
def relative_size(scene: Scene, random: Random, level: RankingLevel | None) -> Draft | None:
    """Which of two things is taller."""
    if level:
        return orderings.by_height(scene, random, level)
    words = (("less tall in reality", "taller in reality"), ("smaller in true height", "greater in true height"))
    for cast, pair in _pairs(scene, random):
        if not all(one.fills_its_height for one in pair):
            continue
        yardstick = _Yardstick(_height, 1.25, has_twins=False)  # No move changes a height.
        if draft := _compared(random, scene, cast, pair, yardstick, random.choice(words)):
            return draft
    return None


def _depth(camera: Camera, thing: Thing, roles: Roles) -> tuple[Sequence[float], Fact]:
    metres = math.dist(camera.position, thing.centre)
    ways = metres, float(thing.distance_to(camera.position)), camera.own(thing.centre)[2]
    return ways, Apart(roles[thing], "the camera", metres)


def _distance(thing: Thing, roles: Roles) -> tuple[Sequence[float], Fact]:
    *_, third = roles
    metres = math.dist(third.centre, thing.centre)
    return (metres, gap(third, thing)), Apart(roles[thing], roles[third], metres)


def _height(thing: Thing, roles: Roles) -> tuple[Sequence[float], Fact]:
    return (thing.height,), Tallness(roles[thing], thing.height)


def gap(first: Thing, second: Thing) -> float:
    """Return the shortest distance from a corner of one box to the other box."""
    return float(min(first.distance_to(second.corners).min(), second.distance_to(first.corners).min()))


def _pairs(scene: Scene, random: Random) -> Iterator[tuple[Cast, ThingPair]]:
    for by_name in shuffled(random, (True, False)):
        for view in shuffled(random, scene.posed):
            cast = named(view) if by_name else numbered(scene, view)
            for first, second in shuffled(random, combinations(cast.names, 2)):
                if first.kind == second.kind or not by_name:
                    yield cast, random.choice(((first, second), (second, first)))


def _compared(
    random: Random, scene: Scene, cast: Cast, things: Sequence[Thing], yardstick: _Yardstick, words: tuple[str, str]
) -> Draft | None:
    """Ask which of the first two things is less or more, if one of them clearly is."""
    if not (greater := yardstick.winner(True, {thing: cast.names[thing] for thing in things})):
        return None
    wants_more = random.random() < 0.5
    less, more = words
    word = more if wants_more else less
    first, second = (cast.names[thing] for thing in things[:2])
    is_first = (greater.value == first) == wants_more
    about = (frozenset(things[:2]), *things[2:])
    if random.random() < _YES_NO_SHARE:
        text = random.choice((f"Is {first} {word} than {second} is?", f"Compared with {second}, is {first} {word}?"))
        draft = yes_no(sentences(cast.opening, text), [cast.picture], is_true=is_first, about=about)
        draft = replace(draft, claimed=first)
    else:
        text = random.choice((f"Which is {word}?", f"Which of these is {word}?", f"Pick the one that is {word}."))
        right, wrong = (first, second) if is_first else (second, first)
        draft = choice(random, sentences(cast.opening, text), [cast.picture], right=right, wrong=[wrong], about=about)
    changes = None if yardstick.has_twins else tuple
    return worked(draft, in_one_view(scene, cast, things, partial(yardstick.winner, wants_more), changes))
