"""Which way a camera moved between two images. The twin has them in the other order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.drafts import Draft, Solution, choice, sentences, shuffled, yes_no
from spatial_tasks.generate.families.cameras import (
    LANDMARKS,
    SAME_PLACE,
    as_they_are,
    overlapping,
    shared_things,
    step_of,
    worked_out,
)
from spatial_tasks.generate.families.lenses import LensOf
from spatial_tasks.generate.reframing import Reframed
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Scene, SceneView, Thing

_SPAN = "from the first picture to the second picture"
_ASKS = (
    f"What did the camera do {_SPAN}?",
    f"Which movement takes the camera {_SPAN}?",
    f"{_SPAN}, what did the camera do?",
)
_HALF_TURN_DEG = 4.5
_ROOM_TO_TURN = 1.36
"""The zoom at which a view holds all that its camera sees after half of the turn."""


class _Motion(NamedTuple):
    negative: str
    positive: str
    least: float
    """The least step that is clear."""

    @property
    def words(self) -> tuple[str, str]:
        return self.negative, self.positive


_MOTIONS = {
    "turn_left_deg": _Motion("turn to the right on the spot", "turn to the left on the spot", 10),
    "tilt_up_deg": _Motion("tilt down", "tilt up", 8),
    "right": _Motion("move sideways to the left", "move sideways to the right", 0.4),
    "ahead": _Motion("move backward", "move forward", 0.4),
    "up": _Motion("move down", "move up", 0.4),
}


@family("Camera", levels=(None, 1.0, 1.25))
def camera_motion(scene: Scene, random: Random, zoom: float | None) -> Draft | None:
    """One simple movement, and later a step with a turn and a zoom. Every option comes with its opposite."""
    found: dict[str, tuple[SceneView, SceneView]] = {}
    for pair in shuffled(random, overlapping(scene)):
        sizes = {way: abs(amount) / _MOTIONS[way].least for way, amount in step_of(pair)._asdict().items()}
        way, second, *_ = sorted(sizes, key=sizes.__getitem__, reverse=True)
        if sizes[way] > 1 and sizes[second] < 0.2:
            found.setdefault(way, pair)
    ways = shuffled(random, found)[:2]
    if zoom:
        drafts = (_combined(found[way], way, zoom, random) for way in ways if way in ("right", "ahead"))
        return next(filter(None, drafts), None)
    return _simple(shuffled(random, found[ways[0]]), ways, random) if ways else None


def _simple(views: Sequence[SceneView], ways: Sequence[str], random: Random) -> Draft:
    """The camera moved in the first of the ways."""
    forth, back = (as_they_are(_named(pair, ways[0]), pair) for pair in (views, views[::-1]))
    right = str(forth.answer)
    if random.random() < 0.25:
        claimed = random.choice(_MOTIONS[ways[0]].words)
        draft = yes_no(
            sentences(SAME_PLACE, f"Did the camera {claimed} {_SPAN}?"), forth.images, is_true=claimed == right
        )
        draft = replace(draft, claimed=claimed)
    else:
        wrong = [words for way in ways for words in _MOTIONS[way].words if words != right]
        draft = choice(random, sentences(SAME_PLACE, random.choice(_ASKS)), forth.images, right=right, wrong=wrong)
    return draft.solved(forth.steps, lambda: [back])


def _combined(views: Sequence[SceneView], way: str, zoom: float, random: Random) -> Draft | None:
    """Add a turn to a step, and a zoom unless that is 1. Only the things' parallax tells them apart."""
    zooms = {", and zoom in": (1, zoom), ", and zoom out": (zoom, 1)} if zoom > 1 else {"": (1, 1)}
    turns = {"left": _HALF_TURN_DEG, "right": -_HALF_TURN_DEG}
    pairs = {}
    for (first, second), side, zoomed in product((views, views[::-1]), turns, zooms):
        before, after = (_ROOM_TO_TURN * factor for factor in zooms[zoomed])
        words = f"{_named((first, second), way)}{',' if zoomed else ' and'} turn to the {side}{zoomed}"
        pairs[words] = (Reframed(first, before, -turns[side]), Reframed(second, after, turns[side]))
    # It must hold for every option, or those that keep more in sight would be the gold more often.
    if not all(len(_in_both(*pair)) >= LANDMARKS for pair in pairs.values()):
        return None

    def solved(pair: tuple[Reframed, Reframed]) -> Solution:
        cameras = [one.lens for one in pair]
        steps = [*(LensOf.each(cameras) if zoom > 1 else ()), *worked_out(cameras, [_in_both(*pair)])]
        [words] = (words for words, own in pairs.items() if own == pair)
        return Solution(words, [one.drawing for one in pair], steps)

    right, *wrong = shuffled(random, pairs)
    before_it, after_it = pairs[right]
    _, images, steps = solved((before_it, after_it))
    terms = "To move is to change place, and to turn is to look another way."
    if zoom > 1:
        terms = "To move is to change place, to turn is to look another way, and to zoom is to change the focal length."
    text = sentences(SAME_PLACE, terms, random.choice(_ASKS))
    draft = choice(random, text, images, right=right, wrong=wrong, about=way)
    return draft.solved(steps, lambda: [solved((after_it, before_it))])


def _named(views: Sequence[SceneView], way: str) -> str:
    return _MOTIONS[way].positive if getattr(step_of(views), way) > 0 else _MOTIONS[way].negative


def _in_both(*pair: Reframed) -> list[Thing]:
    """Return the clear things whose middles are in both images."""
    cameras = [one.lens for one in pair]
    things = shared_things(pair[0].view, pair[1].view)
    return [thing for thing in things if all(camera.may_see(thing.centre[None]) for camera in cameras)]
