"""Change one thing in a scene, and show it again under the same names. That is how a question gets its twin."""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from spatial_tasks.generate.naming import Cast, named, numbered_as
from spatial_tasks.generate.world import Change, Scene, Thing

_TRIES = 120


def moves(scene: Scene, things: Sequence[Thing]) -> Iterator[Change]:
    """Yield changes that each move one of the things to some place among the scene's others. Many will not fit."""
    random = Random(f"moves {scene.id} {[thing.name for thing in things]}")
    places = np.array([thing.centre[:2] for thing in scene.things])
    for _ in range(_TRIES):
        thing = random.choice(things)
        place = [random.uniform(low, high) for low, high in zip(places.min(axis=0), places.max(axis=0), strict=True)]
        yield {thing: thing.moved_to(np.array(place))}


def recast(scene: Scene, cast: Cast, change: Change, *, asked: Sequence[Thing]) -> Cast | None:
    """Return a cast after a change, if that fits, and the `asked` things still show clearly under their names."""
    if not (after := scene.changed(change)):
        return None
    [view] = (view for view in after.views if view.name == cast.view.name)
    if cast.opening:
        outlined = [change.get(thing, thing) for thing in cast.names]
        return numbered_as(view, list(filter(None, outlined))) if all(outlined) else None
    again = named(view)
    return again if all(change.get(thing, thing) in again.names for thing in asked) else None
