"""Questions whose answers are in metres. They point to things by number, since a name would hint at a size."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from random import Random

from spatial_tasks.generate.changes import Roles, in_one_view, moves_into, worked
from spatial_tasks.generate.drafts import Draft, closed, differ, sentences, shuffled, spread
from spatial_tasks.generate.families import lengths
from spatial_tasks.generate.families.lengths import LengthLevel, PlaceLevel
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import Footprint, InCameraAxes, Tallness
from spatial_tasks.generate.naming import Cast, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Apart, Fact
from spatial_tasks.generate.world import Change, Scene, SceneView, Thing

_MARGIN = 1.4
_OPEN_SHARE = 0.35
_NEAR_AN_OPTION = 0.04
"""How near the length in a twin must be to an option, as a share of it."""

Values = Mapping[tuple[Thing, ...], float]


_Gauge = Callable[[SceneView, Roles], tuple[float, Sequence[Fact]]]
"""Measures one kind of length, and gives the steps."""


@family("Measurement", levels=lengths.DEPTH_LEVELS)
def absolute_depth(scene: Scene, random: Random, level: LengthLevel | None) -> Draft | None:
    """How far a thing is from the camera."""
    if level:
        return lengths.unseen_depth(scene, random, level)
    asks = (
        "How far is the centre of {} from the camera?",
        "What is the distance from the camera to the centre of {}?",
        "Estimate how far away from the camera the centre of {} is.",
    )
    claims = ("is the centre of {} ___ from the camera?", "is the camera ___ from the centre of {}?")
    for cast, cue in _with_cues(scene, random, _its_height):
        values: Values = {(thing,): _range(cast.view, thing) for thing in cast.names}
        if draft := _measured(random, scene, cast, _depth, values, cue, asks, claims):
            return draft
    return None


@family("Measurement", levels=lengths.DISTANCE_LEVELS)
def absolute_distance(scene: Scene, random: Random, level: LengthLevel | None) -> Draft | None:
    """How far apart two things are."""
    if level:
        return lengths.distance_across_views(scene, random, level)
    asks = (
        "How far apart are the centres of {} and {}?",
        "What is the distance from the centre of {} to the centre of {}?",
        "Estimate the distance between {} and {}, from centre to centre.",
    )
    claims = ("are the centres of {} and {} ___ apart?", "is it ___ from the centre of {} to the centre of {}?")
    for cast, cue in _with_cues(scene, random, _its_height):
        pairs = combinations(shuffled(random, cast.names), 2)
        distances = {(one, other): math.dist(one.centre, other.centre) for one, other in pairs}
        values: Values = {pair: distance for pair, distance in distances.items() if distance > 0.5}
        if draft := _measured(random, scene, cast, _distance, values, cue, asks, claims):
            return draft
    return None


@family("Measurement", levels=lengths.HEIGHT_LEVELS, has_twins=False)
def absolute_size(scene: Scene, random: Random, level: LengthLevel | None) -> Draft | None:
    """How tall a thing is."""
    if level:
        return lengths.joint_height(scene, random, level)
    asks = ("How tall is {}?", "What is the height of {}?", "Estimate how tall {} is, from its base to its top.")
    claims = ("is {} ___ tall?", "is the height of {} ___?")
    for cast, cue in _with_cues(scene, random, _its_range):
        values: Values = {(one,): one.height for one in cast.names if one.fills_its_height and one.height > 0.1}
        if draft := _measured(random, scene, cast, _height, values, cue, asks, claims):
            return draft
    return None


@family("Measurement", levels=lengths.PLACE_LEVELS)
def box_3d(scene: Scene, random: Random, level: PlaceLevel | None) -> Draft | None:
    """Which 3D box is a thing's."""
    if level:
        return lengths.unseen_centre(scene, random, level)
    axes = "In the camera's axes, x points right, y down and z ahead, in metres. Length is the longer horizontal side."
    asks = ("Which is the 3D box of {}?", "Which 3D bounding box fits {}?", "Pick the 3D box that encloses {}.")
    claims = ("Does the 3D box of {} have ___?", "Is the 3D box with ___ that of {}, and not of another object?")
    for cast, cue in _with_cues(scene, random, _its_height):
        measurable = (thing for thing in cast.names if thing.fills_its_height)
        things = spread(random, measurable, partial(_are_far_apart, cast.view))
        if isinstance(cue, str) and len(things) > 1:
            right, *wrong = (_box(cast.view, thing) for thing in things)
            opening = sentences(cast.opening, cue, _field(cast.view), axes)
            name = cast.names[things[0]]
            text = sentences(opening, random.choice(asks).format(name))
            claim = sentences(opening, random.choice(claims).format(name))
            draft = closed(random, text, claim, [cast.picture], right=right, wrong=wrong, about=frozenset(things))
            # No move gives a thing another's size, so only a claim of its own box has a twin.
            changes = partial(_moved_far, scene, cast.view, things[0]) if draft.claimed == right else tuple
            return worked(draft, in_one_view(scene, cast, things[:1], partial(_its_box, cast.view), changes))
    return None


def _are_far_apart(view: SceneView, first: Thing, second: Thing) -> bool:
    return math.dist(first.centre, second.centre) > 0.25 * max(_range(view, first), _range(view, second))


def _moved_far(scene: Scene, view: SceneView, thing: Thing) -> Iterator[Change]:
    return (
        change for change in moves_into(scene, [view], [thing]) if _are_far_apart(view, thing, change[thing] or thing)
    )


def _box(view: SceneView, thing: Thing) -> str:
    return "centre ({:.2f}, {:.2f}, {:.2f}), length {:.2f}, width {:.2f} and height {:.2f}".format(
        *view.lens.own(thing.centre), *sorted(thing.size[:2], reverse=True), thing.height
    )


def _its_box(view: SceneView, roles: Roles) -> WorkedAnswer:
    [(thing, name)] = roles.items()
    width, length = sorted(thing.size[:2].tolist())
    steps = InCameraAxes.of(name, thing, view.lens), Footprint(name, length, width), Tallness(name, thing.height)
    return WorkedAnswer(_box(view, thing), steps)


def _depth(view: SceneView, roles: Roles) -> tuple[float, Sequence[Fact]]:
    [(thing, name)] = roles.items()
    metres = _range(view, thing)
    return metres, [InCameraAxes.of(name, thing, view.lens), Apart(name, "the camera", metres)]


def _distance(view: SceneView, roles: Roles) -> tuple[float, Sequence[Fact]]:
    first, second = roles
    metres = math.dist(first.centre, second.centre)
    centres = [InCameraAxes.of(name, thing, view.lens) for thing, name in roles.items()]
    return metres, [*centres, Apart(roles[first], roles[second], metres)]


def _height(_: SceneView, roles: Roles) -> tuple[float, Sequence[Fact]]:
    [(thing, name)] = roles.items()
    return thing.height, [Tallness(name, thing.height)]


def _with_cues(
    scene: Scene, random: Random, describe: Callable[[Cast, Thing], str]
) -> Iterator[tuple[Cast, str | Callable[[Thing], str]]]:
    """Yield each view with its cue to scale.

    That is the view's own, or else a measure of a thing that is then not asked about. Where no thing can be spared, it
    is a function that gives another measure of the thing that is asked about.
    """
    for view in shuffled(random, scene.posed):
        cast = numbered(scene, view)
        measurable = [thing for thing in cast.names if thing.fills_its_height]
        if view.scale_cue:
            yield cast, view.scale_cue
        elif len(cast.names) > 2 and measurable:
            known = random.choice(measurable)
            rest = {thing: name for thing, name in cast.names.items() if thing is not known}
            yield cast._replace(names=rest), _its_height(cast, known)
        elif len(measurable) == len(cast.names):
            yield cast, partial(describe, cast)


def _measured(
    random: Random,
    scene: Scene,
    cast: Cast,
    gauge: _Gauge,
    values: Values,
    cue: str | Callable[[Thing], str],
    asks: tuple[str, ...],
    claims: tuple[str, ...],
) -> Draft | None:
    if not (chosen := spread(random, values, lambda one, other: differ(values[one], values[other], _MARGIN))):
        return None
    asked = chosen[0]
    names = [cast.names[thing] for thing in asked]
    opening = sentences(cast.opening, cue if isinstance(cue, str) else cue(asked[0]), _field(cast.view))
    text = sentences(opening, random.choice(asks).format(*names))
    claim = sentences(opening, f"To within 20%, {random.choice(claims).format(*names)}")
    # A cue that is about the thing itself would favour one of the options.
    if len(chosen) < 2 or not isinstance(cue, str) or random.random() < _OPEN_SHARE:
        offered = []
        draft = Draft(text, [cast.picture], "length", round(values[asked], 2), unit="m", about=frozenset(asked))
    else:
        offered = [values[one] for one in chosen]
        right, *wrong = map(_metres, offered)
        about = frozenset(map(frozenset, chosen))
        draft = closed(random, text, claim, [cast.picture], right=right, wrong=wrong, about=about)
    changes = tuple if gauge is _height else None  # No move changes a height.
    return worked(draft, in_one_view(scene, cast, asked, partial(_length, gauge, cast.view, offered), changes))


def _length(gauge: _Gauge, view: SceneView, offered: Sequence[float], roles: Roles) -> WorkedAnswer | None:
    """Answer with one of the lengths that are offered, or with a number if none are."""
    metres, steps = gauge(view, roles)
    if not offered:
        return WorkedAnswer(round(metres, 2), steps)
    near = [one for one in offered if abs(metres / one - 1) <= _NEAR_AN_OPTION]
    return WorkedAnswer(_metres(near[0]), steps) if near else None


def _range(view: SceneView, thing: Thing) -> float:
    return math.dist(view.lens.position, thing.centre)


def _metres(length: float) -> str:
    return f"{length:.{2 if length < 2 else 1}f} m"


def _its_height(cast: Cast, thing: Thing) -> str:
    return f"{cast.names[thing]} is {_metres(thing.height)} tall."


def _its_range(cast: Cast, thing: Thing) -> str:
    return f"{cast.names[thing]} is {_metres(_range(cast.view, thing))} from the camera."


def _field(view: SceneView) -> str:
    return f"The camera's horizontal field of view is {view.lens.field_deg:.0f}°."
