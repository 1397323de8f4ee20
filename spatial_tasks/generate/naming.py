"""Refer to things so that only one can be meant: by name, or by a numbered outline in the image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.drafts import shuffled, spread
from spatial_tasks.generate.drawing import Drawing, as_it_is, tag_for, with_outlines
from spatial_tasks.generate.kinds import is_nameable, lookalikes, may_be_confused
from spatial_tasks.generate.world import Rectangle, Scene, SceneView, Thing

_MOST_OUTLINES = 5


class Cast(NamedTuple):
    """An image of a view, and the words for the things in it that may be asked about."""

    view: SceneView
    picture: Drawing
    names: dict[Thing, str]
    opening: str = ""
    """What a question must say first, for the names to make sense."""


def like(view: SceneView, kind: str) -> list[Thing]:
    """Return the things in a view that are of a kind, or could be taken for it.

    A thing with no name of its own is known only by a data set's class, which leaves more doubt.
    """
    kinds = lookalikes(kind)
    return [thing for thing in view.seen if (thing.kind in kinds if thing.name else may_be_confused(thing.kind, kind))]


def named(view: SceneView) -> Cast:
    """Name the clear things that have a name of their own, or that are alone of their kind."""
    nameable = (thing for thing in view.clear if thing.name or _goes_by_its_kind(view, thing))
    return Cast(view, as_it_is(view), {thing: thing.name or f"the {thing.kind}" for thing in nameable})


def _goes_by_its_kind(view: SceneView, thing: Thing) -> bool:
    return view.is_complete and is_nameable(thing.kind) and like(view, thing.kind) == [thing]


def numbered(scene: Scene, view: SceneView) -> Cast:
    """Outline some clear things, always the same for a view. The numbers say nothing of what or where they are."""
    candidates = (thing for thing in view.clear if _holds_no_rival(view, thing))
    random = Random(f"outlines {scene.id} {view.name}")
    return _outlined(view, spread(random, candidates, partial(_are_apart, view), _MOST_OUTLINES))


def can_outline(view: SceneView, things: Sequence[Thing]) -> bool:
    """Tell whether all of these things are clear, and no outline could be taken for another's."""
    if not all(thing in view.clear and _holds_no_rival(view, thing) for thing in things):
        return False
    return all(_are_apart(view, *pair) for pair in combinations(things, 2))


def numbered_as(view: SceneView, things: Sequence[Thing]) -> Cast | None:
    """Outline these things in their order, if they can be."""
    if not can_outline(view, things):
        return None
    cast = _outlined(view, things)
    return cast._replace(picture=replace(cast.picture, is_shared=False))


def _outlined(view: SceneView, things: Sequence[Thing]) -> Cast:
    image = Drawing(lambda: with_outlines(view.image, (view.seen[thing].box for thing in things)), view, "-outlined")
    names = {thing: f"object {number}" for number, thing in enumerate(things, start=1)}
    return Cast(view, image, names, "The picture has numbered outlines around objects.")


def _are_apart(view: SceneView, first: Thing, second: Thing) -> bool:
    boxes = view.seen[first].box, view.seen[second].box
    tags = [tag_for(box, view.lens.width) for box in boxes]
    is_misplaced = overlap(*tags) or overlap(tags[0], boxes[1]) or overlap(tags[1], boxes[0])
    return overlap(*boxes) < 0.3 * min(map(area, boxes)) and not is_misplaced


def _holds_no_rival(view: SceneView, thing: Thing) -> bool:
    box = view.seen[thing].box
    rivals = (view.seen[one].box for one in like(view, thing.kind) if one is not thing)
    return all(overlap(box, rival) <= 0.5 * min(area(box), area(rival)) for rival in rivals)


def casts(scene: Scene, random: Random) -> Iterator[Cast]:
    """Yield each view with names, and then with numbers if some of its clear things have no name."""
    for view in shuffled(random, scene.posed):
        cast = named(view)
        yield cast
        if len(cast.names) < len(view.clear):
            yield numbered(scene, view)


def area(box: Rectangle) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def overlap(first: Rectangle, second: Rectangle) -> float:
    return area(
        (max(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), min(first[3], second[3]))
    )
