"""What can be said of the things that a question names in one image: that they are there, where, and how far."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from spatial_tasks.agent.measuring.names import NamedThing, QuestionWords
from spatial_tasks.agent.perception import Perception
from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.tools.targets import box_of, detections
from spatial_tasks.agent.view import Box, Floats, View, inside, overlap
from spatial_tasks.agent.vision.lens import shot_of
from spatial_tasks.agent.vision.marks import mark_called
from spatial_tasks.agent.vision.surfaces import depths_in, nearer_half, points_in

_CLEARLY_DEEPER, _CLEARLY_FARTHER = 1.1, 1.3


class Located(NamedTuple):
    words: str
    box: Box


def what_is_there(wording: QuestionWords, view: View, perception: Perception) -> list[str]:
    """That a detector finds none of a kind proves little, so that is not said."""
    found = [one for one in wording.things if not one.is_definite and _is_sure(one, view, perception)]
    return [f"There is at least one {one.singular} in the image." for one in found]


def sides(wording: QuestionWords, view: View, perception: Perception) -> list[str]:
    if len(found := _located(wording.things, view, perception)) != 2:
        return []
    left, right = sorted(found, key=lambda one: one.box[0] + one.box[2])
    if left.box[2] > (right.box[0] + right.box[2]) / 2 or right.box[0] < (left.box[0] + left.box[2]) / 2:
        return []
    subject, other = found[::-1] if wording.asks_side_of(found[0].words) else found
    return [f"In the image, {subject.words} is to the {'left' if subject is left else 'right'} of {other.words}."]


def depth_order(wording: QuestionWords, view: View, perception: Perception) -> list[str]:
    """Say which things are nearer, if each is clearly nearer than the next."""
    if len(found := _located(wording.things, view, perception)) < 2:
        return []
    depths = {one.words: _depth_m(one.box, view, perception) for one in found}
    order = sorted(depths, key=depths.__getitem__)
    if any(depths[far] < _CLEARLY_DEEPER * depths[near] for near, far in pairwise(order)):
        return []
    if len(order) > 2:
        return [f"From the nearest to the farthest from the camera, they are: {', '.join(order)}."]
    near, far = order
    # A small model picks whichever thing it has just read of, so the relation is put the question's way round.
    if len(wording.definite) == 2 and wording.asks_nearer != wording.asks_farther:
        relation, thing = ("closer to", near) if wording.asks_nearer else ("farther from", far)
        return [f"The one that is {relation} the camera is {wording.as_option(thing)}."]
    return [f"{near} is closer to the camera than {far}."]


def order_from_anchor(wording: QuestionWords, view: View, perception: Perception) -> list[str]:
    """Say which of two things is nearer to a third."""
    places = {one.words: one.box for one in _located(wording.things, view, perception)}
    if not wording.anchor or not len(places) == len(wording.definite) == 3:
        return []
    anchor = _place(places.pop(wording.anchor.words), view, perception)
    gaps = {words: math.dist(anchor, _place(box, view, perception)) for words, box in places.items()}
    near, far = sorted(gaps, key=gaps.__getitem__)
    if gaps[far] < _CLEARLY_FARTHER * gaps[near]:
        return []
    relation, thing = ("closer to", near) if wording.asks_nearer else ("farther from", far)
    return [f"The one that is {relation} {wording.anchor.words} is {wording.as_option(thing)}."]


def distance(wording: QuestionWords, view: View, perception: Perception) -> list[str]:
    """Say how far one thing is from the camera, or two are from each other."""
    found = _located(wording.things, view, perception)
    if not 0 < len(found) == len(wording.definite) <= 2:
        return []
    if len(found) == 2:
        apart = math.dist(*(_place(one.box, view, perception) for one in found))
        return [f"{found[0].words} and {found[1].words} are roughly {apart:.1f} m apart."]
    try:
        metres = float(np.linalg.norm(_place(found[0].box, view, perception)))
    except ToolError:  # Without a focal length, only the distance along the camera's axis is known.
        metres = _depth_m(found[0].box, view, perception)
    return [f"{found[0].words} is roughly {metres:.1f} m from the camera."]


def _located(named: Sequence[NamedThing], view: View, perception: Perception) -> list[Located]:
    """Return the things that are surely found. Two names for one box are both in doubt."""
    found = []
    for mention in named:
        with suppress(ToolError):
            if box := _box(mention, view, perception):
                found.append(Located(mention.words, box))
    return [one for one in found if sum(overlap(one.box, other.box) > 0.7 for other in found) == 1]


def _box(mention: NamedThing, view: View, perception: Perception) -> Box | None:
    if mention.mark and (mark := mark_called(view, mention.mark)):
        return mark.box
    if mention.is_definite and _is_sure(mention, view, perception):
        return box_of(view, mention.kind, perception)
    return None


def _is_sure(mention: NamedThing, view: View, perception: Perception) -> bool:
    if not mention.kind or perception.problem("detector"):
        return False
    try:
        found = detections(view, mention.kind, perception)
    except ToolError:  # A detector with fixed classes does not know it.
        return False
    return bool(found) and found[0].confidence >= perception.detector.sure_from


def _depth_m(box: Box, view: View, perception: Perception) -> float:
    _, depths = depths_in(view, nearer_half(view, inside(view, box), perception), None, perception)
    return float(np.median(depths))


def _place(box: Box, view: View, perception: Perception) -> Floats:
    shot = shot_of(view, None, perception)
    return np.asarray(np.median(points_in(shot, nearer_half(view, inside(view, box), perception), perception), axis=0))
