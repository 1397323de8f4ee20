"""Which of two things is nearer, or taller. The two are of one kind or go by numbers, since kinds hint at both."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random

from spatial_tasks.generate.drafts import Draft, choice, sentences, shuffled, yes_no
from spatial_tasks.generate.naming import Cast, named, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Scene, Thing

ThingPair = tuple[Thing, Thing]
_YES_NO_SHARE = 0.3


@family("Comparison")
def relative_depth(scene: Scene, random: Random) -> Draft | None:
    """Which of two things is nearer to the camera."""
    words = (("closer to the camera", "farther from the camera"), ("nearer to the viewer", "farther from the viewer"))
    for cast, pair in _pairs(scene, random):
        camera = cast.view.lens
        measures = [
            (math.dist(camera.position, one.centre), float(one.distance_to(camera.position)), camera.own(one.centre)[2])
            for one in pair
        ]
        if draft := _compared(random, cast, pair, measures, 1.25, random.choice(words)):
            return draft
    return None


@family("Comparison")
def relative_distance(scene: Scene, random: Random) -> Draft | None:
    """Which of two things is nearer to a third."""
    words = (("closer to {}", "farther from {}"), ("nearer to {}", "at a greater distance from {}"))
    for cast, pair in _pairs(scene, random):
        for third in shuffled(random, (thing for thing in cast.names if thing not in pair)):
            measures = [(math.dist(third.centre, one.centre), gap(third, one)) for one in pair]
            less, more = (word.format(cast.names[third]) for word in random.choice(words))
            if draft := _compared(random, cast, pair, measures, 1.5, (less, more), third):
                return draft
    return None


@family("Comparison")
def relative_size(scene: Scene, random: Random) -> Draft | None:
    """Which of two things is taller."""
    words = (("less tall in reality", "taller in reality"), ("smaller in true height", "greater in true height"))
    for cast, pair in _pairs(scene, random):
        if not all(one.fills_its_height for one in pair):
            continue
        if draft := _compared(random, cast, pair, [(one.height,) for one in pair], 1.25, random.choice(words)):
            return draft
    return None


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
    random: Random,
    cast: Cast,
    pair: ThingPair,
    measures: Sequence[Sequence[float]],
    margin: float,
    words: tuple[str, str],
    third: Thing | None = None,
) -> Draft | None:
    """Ask which is less or more, if every way to measure that gives the same answer by the margin."""
    ways = list(zip(*measures, strict=True))
    is_more = all(one > margin * other for one, other in ways)
    if not (is_more or all(other > margin * one for one, other in ways)):
        return None
    wants_more = random.random() < 0.5
    less, more = words
    word = more if wants_more else less
    first, second = (cast.names[thing] for thing in pair)
    is_first = is_more == wants_more
    about = (frozenset(pair), third)
    if random.random() < _YES_NO_SHARE:
        text = random.choice((f"Is {first} {word} than {second} is?", f"Compared with {second}, is {first} {word}?"))
        return yes_no(sentences(cast.opening, text), [cast.picture], is_true=is_first, about=about)
    text = random.choice((f"Which is {word}?", f"Which of these is {word}?", f"Pick the one that is {word}."))
    right, wrong = (first, second) if is_first else (second, first)
    return choice(random, sentences(cast.opening, text), [cast.picture], right=right, wrong=[wrong], about=about)
