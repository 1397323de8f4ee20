"""Left and right, from the camera and from other points of view. Either is as likely, whatever is named."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, permutations, product
from random import Random

import numpy as np

from spatial_tasks.generate.changes import (
    Restaging,
    Roles,
    Showing,
    in_frame,
    in_one_view,
    rearrangements,
    recast,
    roles_after,
    turns,
    views_after,
    worked,
)
from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled
from spatial_tasks.generate.drawing import Visual, as_it_is
from spatial_tasks.generate.families import bearings
from spatial_tasks.generate.families.bearings import BEARING_LEVELS, OWN_WAY, BearingLevel
from spatial_tasks.generate.families.comparisons import gap
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import AcrossTheImage, Facing, InImages, Landmarks
from spatial_tasks.generate.naming import Cast, casts, named, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Apart, Bearing, Fact, FromAbove
from spatial_tasks.generate.tours import FIRST_CAMERA
from spatial_tasks.generate.world import Array, Camera, Change, Scene, SceneView, Thing, angle_deg

_OTHER = {"left": "right", "right": "left"}
_LEAST_ANGLE_DEG = 35
_FACING = ("towards the camera", "to the right of the picture", "away from the camera", "to the left of the picture")
_SIDEWAYS = _FACING[1::2]


@family("Objects", levels=BEARING_LEVELS)
def relative_position(scene: Scene, random: Random, level: BearingLevel | None) -> Draft | None:
    """Whether one thing is to the left or right of another, as the camera sees them."""
    if level:
        return bearings.from_the_first_camera(scene, random, level)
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


def _side_in_the_image(cast: Cast, first: Thing, second: Thing) -> Solution | None:
    camera = cast.view.lens
    one, other = cast.view.seen[first].box, cast.view.seen[second].box
    is_right = bool(one[0] > other[2])
    # It must hold in space too, where a far thing may be further to the side than it looks.
    if _is_right_of(camera, first, second) != is_right:
        return None
    if max(one[0] - other[2], other[0] - one[2]) <= 0.02 * camera.width:
        return None
    steps = [AcrossTheImage.of(cast.names[thing], thing, cast.view) for thing in (first, second)]
    return Solution("to the right" if is_right else "to the left", [cast.picture], steps)


def _other_sides(scene: Scene, cast: Cast, pair: Sequence[Thing]) -> Iterator[Solution | None]:
    """Let the two things change places, or else move one of them."""
    camera = cast.view.lens
    for change in rearrangements(scene, [cast.view], pair):
        moved = [change.get(thing) or thing for thing in pair]
        if _is_right_of(camera, *moved) == _is_right_of(camera, *pair):
            continue
        if after := recast(scene, cast, change, asked=pair):
            yield _side_in_the_image(after, *moved)


def _is_right_of(camera: Camera, first: Thing, second: Thing) -> bool:
    return bool(camera.own(first.centre)[0] > camera.own(second.centre)[0])


@family("Perspective", levels=BEARING_LEVELS)
def object_perspective(scene: Scene, random: Random, level: BearingLevel | None) -> Draft | None:
    """Whether a thing is on another's own left or right."""
    if level:
        return bearings.from_a_thing(scene, random, level)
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
                draft = _asked(random, cast.opening, wordings, names, [cast.picture], side, (own, other))
                solve = partial(_own_side, cast.view.lens)
                changes = partial(_turned_or_moved, scene, cast.view, (own, other), 180)
                return worked(draft, in_one_view(scene, cast, (own, other), solve, changes))
    return None


def _own_side(camera: Camera, roles: Roles) -> WorkedAnswer | None:
    own, other = roles
    if not (side := _side(own, own.axes[0], other)):
        return None
    facing = Facing(roles[own], angle_deg(camera.rotation[2], own.axes[0]))
    bearing = Bearing(roles[own], OWN_WAY, roles[other], angle_deg(own.axes[0], other.centre - own.centre))
    return WorkedAnswer(f"on the {side}", [_map(roles, camera), facing, bearing])


def _turned_or_moved(scene: Scene, view: SceneView, things: Sequence[Thing], step_deg: int) -> Iterator[Change]:
    """Turn the first of the things on the spot, or else rearrange them."""
    return chain(turns(things[0], step_deg), rearrangements(scene, [view], things))


@family("Perspective", levels=BEARING_LEVELS)
def across_views(scene: Scene, random: Random, level: BearingLevel | None) -> Draft | None:
    """Where one thing is from another, when no image shows both."""
    if level:
        return bearings.by_compass(scene, random, level)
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
                views = shuffled(random, (first, second))
                roles = {start: here[start], faced: here[faced], target: there[target]}
                if showing := _in_two_views(views, roles):
                    names, about = list(roles.values()), (start, faced, target)
                    draft = _asked(random, opening, wordings, names, showing.images, side, about, "on your")
                    changes, show = (
                        partial(rearrangements, scene, views, about),
                        partial(_both_after, scene, views, roles),
                    )
                    return worked(draft, Restaging(roles, _side_of_the_third, changes, show), showing.steps)
    return None


def _in_two_views(views: Sequence[SceneView], roles: Roles) -> Showing | None:
    """Show two views that share the second thing and another, if only one has the first and only the other the last."""
    start, faced, target = roles
    first, second = (named(view).names for view in views)
    others = [name for thing, name in first.items() if thing in second and thing is not faced]
    if not (others and faced in first and faced in second):
        return None
    if any(start in view.seen and target in view.seen for view in views):
        return None
    found = [
        InImages(roles[thing], [number for number, names in enumerate((first, second), start=1) if thing in names])
        for thing in (start, target)
    ]
    if not all(one.images for one in found):
        return None
    steps: list[Fact] = [*found, Landmarks((1, 2), (roles[faced], others[0])), _map(roles, views[0].lens, FIRST_CAMERA)]
    return Showing(list(map(as_it_is, views)), steps)


def _both_after(scene: Scene, views: Sequence[SceneView], roles: Roles, change: Change) -> Showing | None:
    start, _, target = moved = roles_after(roles, change)
    if any(in_frame(view.lens, np.array([start.centre, target.centre])).all() for view in views):
        return None
    after = views_after(scene, views, change)
    return _in_two_views(after, moved) if after else None


def _side_of_the_third(roles: Roles) -> WorkedAnswer | None:
    """Stand at the first thing and face the second."""
    start, faced, target = roles
    if not (side := _side_when_facing(start, faced, target)):
        return None
    left_deg = angle_deg(faced.centre - start.centre, target.centre - start.centre)
    return WorkedAnswer(f"on your {side}", [Bearing(roles[start], roles[faced], roles[target], left_deg)])


@family("Perspective", levels=BEARING_LEVELS)
def multi_step(scene: Scene, random: Random, level: BearingLevel | None) -> Draft | None:
    """Pick the nearer or the farther of two things, face it, and say where a third is. The pick decides the answer."""
    if level:
        return bearings.after_walks(scene, random, level)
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
            if side := _side_facing_the_nearer(start, near, far, target):
                which, side = random.choice((("closer to", side), ("farther from", _OTHER[side])))
                pair = shuffled(random, (cast.names[near], cast.names[far]))
                names, things = [cast.names[start], *pair, which, cast.names[target]], (start, near, far, target)
                draft = _asked(random, cast.opening, wordings, names, [cast.picture], side, things, "on your")
                solve = partial(_side_after_picking, which == "closer to", cast.view.lens)
                return worked(draft, in_one_view(scene, cast, things, solve))
    return None


def _side_facing_the_nearer(start: Thing, near: Thing, far: Thing, target: Thing) -> str | None:
    """Return the target's side, if one thing is much the nearer, and facing the other would give the other side."""
    if math.dist(start.centre, far.centre) < 1.5 * math.dist(start.centre, near.centre):
        return None
    if not (side := _side_when_facing(start, near, target)) or gap(start, far) < 1.5 * gap(start, near):
        return None
    return side if _side_when_facing(start, far, target) == _OTHER[side] else None


def _side_after_picking(faces_the_nearer: bool, camera: Camera, roles: Roles) -> WorkedAnswer | None:
    start, *pair, target = roles
    distances = {one: math.dist(start.centre, one.centre) for one in pair}
    near, far = sorted(pair, key=distances.__getitem__)
    if not _side_facing_the_nearer(start, near, far, target):
        return None
    faced = near if faces_the_nearer else far
    answer = _side_of_the_third({thing: roles[thing] for thing in (start, faced, target)})
    steps: list[Fact] = [_map(roles, camera), *(Apart(roles[one], roles[start], distances[one]) for one in (near, far))]
    return WorkedAnswer(answer.value, [*steps, *answer.steps]) if answer else None


@family("Objects", levels=BEARING_LEVELS)
def view_identification(scene: Scene, random: Random, level: BearingLevel | None) -> Draft | None:
    """Which way a thing faces. It is asked only where things of its kind face several ways, in this view or others."""
    if level:
        return bearings.facing_unseen(scene, random, level)
    asks = ("Which way is {} facing?", "In which direction does the front of {} point?", "Which way does {} face?")
    found: dict[tuple[str, str], dict[str, tuple[Scene, Cast, Thing]]] = {}
    for place in shuffled(random, (scene, *scene.elsewhere)):
        for view in shuffled(random, place.posed):
            for cast in (named(view), numbered(place, view)):
                for thing in cast.names:
                    # A thing that has a name of its own goes by that, and any other by its number.
                    is_its_cast = bool(cast.opening) != bool(thing.name)
                    if thing.has_front and is_its_cast and (way := _facing(view.lens, thing)):
                        found.setdefault((thing.kind, cast.opening), {}).setdefault(way, (place, cast, thing))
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
            place, cast, thing = ways[right]
            text = sentences(cast.opening, random.choice(asks).format(cast.names[thing]))
            draft = choice(random, text, [cast.picture], right=right, wrong=wrong, about=about)
            solve = partial(_way_faced, cast.view.lens)
            changes = partial(_turned_or_moved, place, cast.view, [thing], 30)
            return worked(draft, in_one_view(place, cast, [thing], solve, changes))
    return None


def _way_faced(camera: Camera, roles: Roles) -> WorkedAnswer | None:
    [thing] = roles
    way = _facing(camera, thing)
    return WorkedAnswer(way, [Facing(roles[thing], angle_deg(camera.rotation[2], thing.axes[0]))]) if way else None


def _facing(camera: Camera, thing: Thing) -> str | None:
    """Return the way that a thing faces, if it is the same along the line of sight and along the camera's axis."""
    angles = [angle_deg(back, thing.axes[0]) for back in (camera.position - thing.centre, -camera.rotation[2])]
    quarter = round(angles[0] / 90)
    is_clear = all(
        abs((turn - 90 * quarter + 180) % 360 - 180) < most for turn, most in zip(angles, (25, 40), strict=True)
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


def _map(roles: Roles, camera: Camera, origin: str = "the camera") -> FromAbove:
    return FromAbove.of({name: thing.centre for thing, name in roles.items()}, camera, origin)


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
