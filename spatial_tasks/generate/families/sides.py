"""Left and right, from the camera and from other points of view. Either is as likely, whatever is named."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, permutations, product
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.changes import moves, recast
from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled
from spatial_tasks.generate.drawing import Visual, as_it_is
from spatial_tasks.generate.families.comparisons import gap
from spatial_tasks.generate.naming import Cast, casts, named, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Array, Scene, Thing, angle_deg, exchanged_places

_OTHER = {"left": "right", "right": "left"}
_LEAST_ANGLE_DEG = 35
_FACING = ("towards the camera", "to the right of the picture", "away from the camera", "to the left of the picture")
_SIDEWAYS = _FACING[1::2]


@family("Objects")
def relative_position(scene: Scene, random: Random) -> Draft | None:
    """Whether one thing is to the left or right of another, as the camera sees them."""
    wordings = (
        ("In the picture, on which side of {1} is {0}?", "In the picture, is {0} ___ of {1}?"),
        ("As the camera sees it, where is {0} relative to {1}?", "As the camera sees it, is {0} ___ of {1}?"),
        ("From your point of view, where is {0} compared with {1}?", "Does {0} appear ___ of {1} in the picture?"),
    )
    for cast in casts(scene, random):
        for pair in shuffled(random, permutations(cast.names, 2)):
            if solution := _side_in_the_image(cast, *pair):
                names, side = [cast.names[thing] for thing in pair], str(solution.answer).removeprefix("to the ")
                draft = _asked(random, cast.opening, wordings, names, solution.images, side, frozenset(pair), "to the")
                return draft.solved(solution.steps, partial(_other_sides, scene, cast, pair))
    return None


class AcrossTheImage(NamedTuple):
    name: str
    share: float
    """How far its middle is from the left edge, as a share of the image's width."""

    def words(self) -> str:
        return f"{self.name} is {self.share:.0%} of the way across the image from the left."


def _side_in_the_image(cast: Cast, first: Thing, second: Thing) -> Solution | None:
    camera = cast.view.lens
    one, other = cast.view.seen[first].box, cast.view.seen[second].box
    is_right = bool(one[0] > other[2])
    # It must hold in space too, where a far thing may be further to the side than it looks.
    across = camera.own(first.centre)[0] - camera.own(second.centre)[0]
    if max(one[0] - other[2], other[0] - one[2]) <= 0.02 * camera.width or (across > 0) != is_right:
        return None
    steps = [
        AcrossTheImage(cast.names[thing], (box[0] + box[2]) / 2 / camera.width)
        for thing, box in ((first, one), (second, other))
    ]
    return Solution("to the right" if is_right else "to the left", [cast.picture], steps)


def _other_sides(scene: Scene, cast: Cast, pair: Sequence[Thing]) -> Iterator[Solution | None]:
    """Let the two things change places, or else move one of them."""
    for change in chain([exchanged_places(*pair)], moves(scene, pair)):
        if after := recast(scene, cast, change, asked=pair):
            yield _side_in_the_image(after, *(change.get(thing) or thing for thing in pair))


@family("Perspective")
def object_perspective(scene: Scene, random: Random) -> Draft | None:
    """Whether a thing is on another's own left or right."""
    wordings = (
        ("From the point of view of {0}, on which side is {1}?", "From the point of view of {0}, is {1} ___?"),
        (
            "Imagine that you are {0}, facing the same way. Where is {1}?",
            "Imagine that you are {0}, facing the same way. Is {1} ___?",
        ),
        (
            "Take the place of {0}, and face the same way. On which side is {1}?",
            "Take the place of {0}, and face the same way. Is {1} ___?",
        ),
    )
    for cast in casts(scene, random):
        for own, other in shuffled(random, permutations(cast.names, 2)):
            if own.has_front and (side := _side(own, own.axes[0], other)):
                names = [cast.names[own], cast.names[other]]
                return _asked(random, cast.opening, wordings, names, [cast.picture], side, (own, other))
    return None


@family("Perspective")
def across_views(scene: Scene, random: Random) -> Draft | None:
    """Where one thing is from another, when no image shows both."""
    opening = "The two pictures show the same room."
    wordings = [
        (f"{start} {ask}", f"{start} Is {{2}} ___?")
        for start, ask in (
            ("Imagine that you stand at {0} and face {1}.", "On which side is {2}?"),
            ("You are at {0}, looking at {1}.", "Where is {2}?"),
            ("You walk from {0} straight towards {1}.", "As you set out, on which side is {2}?"),
        )
    ]
    for first, second in shuffled(random, permutations(scene.posed, 2)):
        here, there = named(first).names, named(second).names
        if len(shared := [thing for thing in here if thing in there]) < 2:
            continue
        only_here = shuffled(random, (thing for thing in here if thing not in second.seen))
        only_there = shuffled(random, (thing for thing in there if thing not in first.seen))
        for start, faced, target in product(only_here, shuffled(random, shared), only_there):
            if side := _side_when_facing(start, faced, target):
                images = shuffled(random, map(as_it_is, (first, second)))
                names = [here[start], here[faced], there[target]]
                return _asked(random, opening, wordings, names, images, side, (start, faced, target), "on your")
    return None


@family("Perspective")
def multi_step(scene: Scene, random: Random) -> Draft | None:
    """Pick the nearer or the farther of two things, face it, and say where a third is. The pick decides the answer."""
    wordings = [
        (f"{start} {ask}", f"{start} Is {{4}} then ___?")
        for start, ask in (
            ("Stand at {0}. Of {1} and {2}, face the one that is {3} you.", "On which side is {4} then?"),
            ("You are at {0}. Turn to whichever is {3} you, {1} or {2}.", "Where is {4} now?"),
            ("Go to {0}, and turn to face {1} or {2}, whichever is {3} you.", "On which side is {4} then?"),
        )
    ]
    for cast in casts(scene, random):
        for start, near, far, target in shuffled(random, permutations(shuffled(random, cast.names)[:6], 4)):
            if math.dist(start.centre, far.centre) < 1.5 * math.dist(start.centre, near.centre):
                continue
            if not (side := _side_when_facing(start, near, target)) or gap(start, far) < 1.5 * gap(start, near):
                continue
            if _side_when_facing(start, far, target) == _OTHER[side]:
                which, side = random.choice((("closer to", side), ("farther from", _OTHER[side])))
                pair = shuffled(random, (cast.names[near], cast.names[far]))
                names = [cast.names[start], *pair, which, cast.names[target]]
                return _asked(
                    random, cast.opening, wordings, names, [cast.picture], side, (start, near, far, target), "on your"
                )
    return None


@family("Objects")
def view_identification(scene: Scene, random: Random) -> Draft | None:
    """Which way a thing faces. It is asked only where things of its kind face several ways, in this view or others."""
    asks = ("Which way is {} facing?", "In which direction does the front of {} point?", "Which way does {} face?")
    found: dict[tuple[str, str], dict[str, tuple[Cast, Thing]]] = {}
    for place in shuffled(random, (scene, *scene.elsewhere)):
        for view in shuffled(random, place.posed):
            for cast in (named(view), numbered(place, view)):
                for thing in cast.names:
                    # A thing that has a name of its own goes by that, and any other by its number.
                    is_its_cast = bool(cast.opening) != bool(thing.name)
                    if thing.has_front and is_its_cast and (way := _facing(cast, thing)):
                        found.setdefault((thing.kind, cast.opening), {}).setdefault(way, (cast, thing))
    for about, ways in shuffled(random, found.items()):
        if len(ways) > 1:
            # The mirror needs left and right together, so where only one occurs, the other is offered too.
            sides = [way for way in ways if way in _SIDEWAYS]
            offered = list(ways)
            if sides:
                offered += [side for side in _SIDEWAYS if side not in sides]
            right = random.choice(offered)
            if right not in ways:  # Both sides are as common, so the one that occurs is asked about in its place.
                right = sides[0]
            wrong = [way for way in offered if way != right]
            cast, thing = ways[right]
            text = sentences(cast.opening, random.choice(asks).format(cast.names[thing]))
            return choice(random, text, [cast.picture], right=right, wrong=wrong, about=about)
    return None


def _facing(cast: Cast, thing: Thing) -> str | None:
    """Return the way that a thing faces, if it is the same along the line of sight and along the camera's axis."""
    camera = cast.view.lens
    turns = [angle_deg(back, thing.axes[0]) for back in (camera.position - thing.centre, -camera.rotation[2])]
    quarter = round(turns[0] / 90)
    is_clear = all(
        abs((turn - 90 * quarter + 180) % 360 - 180) < most for turn, most in zip(turns, (25, 40), strict=True)
    )
    return _FACING[quarter % 4] if is_clear else None


def _side(start: Thing, ahead: Array, target: Thing) -> str | None:
    """Return the side that all of the target is on, if it is well away from straight ahead and straight behind."""
    angle = angle_deg(ahead, target.centre - start.centre)
    lefts = (target.corners - start.centre)[:, :2] @ np.array([-ahead[1], ahead[0]])
    if _LEAST_ANGLE_DEG < abs(angle) < 180 - _LEAST_ANGLE_DEG and (lefts * angle > 0).all():
        return "left" if angle > 0 else "right"
    return None


def _side_when_facing(start: Thing, faced: Thing, target: Thing) -> str | None:
    # Nobody can say where in a bed one stands, so the others must be far away for its size.
    is_roomy = all(math.dist(start.centre[:2], one.centre[:2]) > max(1, *start.size[:2]) for one in (faced, target))
    return _side(start, faced.centre - start.centre, target) if is_roomy else None


def _asked(
    random: Random,
    opening: str,
    wordings: Sequence[Sequence[str]],
    names: Sequence[str],
    images: Sequence[Visual],
    side: str,
    about: Hashable,
    before: str = "on the",
) -> Draft:
    text, claim = (sentences(opening, wording.format(*names)) for wording in random.choice(wordings))
    return closed(
        random, text, claim, images, right=f"{before} {side}", wrong=[f"{before} {_OTHER[side]}"], about=about
    )
