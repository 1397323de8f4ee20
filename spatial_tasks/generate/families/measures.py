"""Questions whose answers are in metres. They point to things by number, since a name would hint at a size."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import combinations
from random import Random

from spatial_tasks.generate.drafts import Draft, closed, differ, sentences, shuffled, spread
from spatial_tasks.generate.naming import Cast, numbered
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Scene, SceneView, Thing

_MARGIN = 1.4
_OPEN_SHARE = 0.35

Values = Mapping[tuple[Thing, ...], float]


@family("Measurement")
def absolute_depth(scene: Scene, random: Random) -> Draft | None:
    """How far a thing is from the camera."""
    asks = (
        "How far is the centre of {} from the camera?",
        "What is the distance from the camera to the centre of {}?",
        "Estimate how far away from the camera the centre of {} is.",
    )
    claims = ("is the centre of {} ___ from the camera?", "is the camera ___ from the centre of {}?")
    for cast, cue in _with_cues(scene, random, _its_height):
        values: Values = {(thing,): _range(cast.view, thing) for thing in cast.names}
        if draft := _measured(random, cast, values, cue, asks, claims):
            return draft
    return None


@family("Measurement")
def absolute_distance(scene: Scene, random: Random) -> Draft | None:
    """How far apart two things are."""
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
        if draft := _measured(random, cast, values, cue, asks, claims):
            return draft
    return None


@family("Measurement")
def absolute_size(scene: Scene, random: Random) -> Draft | None:
    """How tall a thing is."""
    asks = ("How tall is {}?", "What is the height of {}?", "Estimate how tall {} is, from its base to its top.")
    claims = ("is {} ___ tall?", "is the height of {} ___?")
    for cast, cue in _with_cues(scene, random, _its_range):
        values: Values = {(one,): one.height for one in cast.names if one.fills_its_height and one.height > 0.1}
        if draft := _measured(random, cast, values, cue, asks, claims):
            return draft
    return None


@family("Measurement")
def box_3d(scene: Scene, random: Random) -> Draft | None:
    """Which 3D box is a thing's."""
    axes = "In the camera's axes, x points right, y down and z ahead, in metres. Length is the longer horizontal side."
    asks = ("Which is the 3D box of {}?", "Which 3D bounding box fits {}?", "Pick the 3D box that encloses {}.")
    claims = ("Does the 3D box of {} have ___?", "Is the 3D box with ___ that of {}, and not of another object?")
    for cast, cue in _with_cues(scene, random, _its_height):
        camera = cast.view.lens

        def are_apart(first: Thing, second: Thing, view: SceneView = cast.view) -> bool:
            return math.dist(first.centre, second.centre) > 0.25 * max(_range(view, first), _range(view, second))

        things = spread(random, (thing for thing in cast.names if thing.fills_its_height), are_apart)
        if isinstance(cue, str) and len(things) > 1:
            right, *wrong = (
                "centre ({:.2f}, {:.2f}, {:.2f}), length {:.2f}, width {:.2f} and height {:.2f}".format(
                    *camera.own(thing.centre), *sorted(thing.size[:2], reverse=True), thing.height
                )
                for thing in things
            )
            opening = sentences(cast.opening, cue, _field(cast.view), axes)
            name = cast.names[things[0]]
            text = sentences(opening, random.choice(asks).format(name))
            claim = sentences(opening, random.choice(claims).format(name))
            return closed(random, text, claim, [cast.picture], right=right, wrong=wrong, about=frozenset(things))
    return None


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
    cast: Cast,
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
        return Draft(text, [cast.picture], "length", round(values[asked], 2), unit="m", about=frozenset(asked))
    right, *wrong = (_metres(values[one]) for one in chosen)
    return closed(
        random, text, claim, [cast.picture], right=right, wrong=wrong, about=frozenset(map(frozenset, chosen))
    )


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
