"""Questions about the camera: its lens, its pose, and how it moved."""

import math
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.drafts import Draft, choice, closed, differ, sentences, shuffled, spread, yes_no
from spatial_tasks.generate.drawing import as_it_is
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Camera, Scene, SceneView

_SAME_PLACE = "The two pictures show the same place, in which nothing has moved."
_LANDMARKS = 2


class _CameraStep(NamedTuple):
    """From one camera to another, along the floor from where the first is heading."""

    turn_left_deg: float
    tilt_up_deg: float
    right: float
    ahead: float
    up: float

    @property
    def length(self) -> float:
        return math.hypot(self.right, self.ahead, self.up)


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


@family("Camera")
def camera_intrinsics(scene: Scene, random: Random) -> Draft | None:
    """The field of view, or the focal length. It is asked only where images differ in it."""
    views = spread(random, scene.posed_anywhere, _lenses_differ)
    if len(views) < 2:
        return None
    form = random.random()
    if form < 0.3:
        wants_wider = random.random() < 0.5
        asks = (("narrower field of view", "wider field of view"), ("longer focal length", "shorter focal length"))
        narrower, wider = random.choice(asks)
        text = f"Which picture was taken with the {wider if wants_wider else narrower}?"
        is_first_wider = _zoom(views[0]) < _zoom(views[1])
        ordinals = ("the first picture", "the second picture")
        right, wrong = ordinals if is_first_wider == wants_wider else ordinals[::-1]
        return choice(random, text, list(map(as_it_is, views[:2])), right=right, wrong=[wrong], about="two lenses")
    widths = {view.lens.width for view in views}
    if len(widths) == 1 and random.random() < 0.5:
        opening, what, unit, sign = f"The picture is {min(widths)} pixels wide.", "focal length in pixels", "px", ""
        values = [round(view.lens.intrinsics[0, 0]) for view in views]
    else:
        opening, what, unit, sign = "", "horizontal field of view in degrees", "deg", "°"
        values = [round(view.lens.field_deg) for view in views]
    text = sentences(opening, random.choice((f"What is the camera's {what}?", f"Estimate the camera's {what}.")))
    if form > 0.8:
        return Draft(text, [as_it_is(views[0])], "number", values[0], unit=unit, about="one lens")
    right, *others = (f"{value}{sign}" for value in values)
    claim = sentences(opening, f"To within 10%, is the camera's {what} ___?")
    return closed(random, text, claim, [as_it_is(views[0])], right=right, wrong=others, about="one lens")


@family("Camera")
def camera_extrinsics(scene: Scene, random: Random) -> Draft | None:
    """The second camera's pose from the first. The other options are those of other pairs of views."""
    pairs = {pair: _step(*pair) for one in overlapping(scene) for pair in (one, one[::-1])}
    moved = [pair for pair, step in pairs.items() if abs(step.turn_left_deg) > 25 and step.length > 1]
    chosen = spread(random, moved, lambda one, other: _apart_deg(pairs[one], pairs[other]) > 40)
    if len(chosen) < 2:
        return None
    first, second = chosen[0]
    cue = first.scale_cue
    if not cue:
        return None
    images = [as_it_is(first), as_it_is(second)]
    step = pairs[first, second]
    form = random.random()
    if form < 0.12:
        text = "Seen from above, what is the angle in degrees between the directions in which the two cameras look?"
        return Draft(sentences(_SAME_PLACE, text), images, "number", round(abs(step.turn_left_deg)), unit="deg")
    if form < 0.24:
        text = sentences(_SAME_PLACE, cue, "How far apart are the two cameras?")
        return Draft(text, images, "length", round(step.length, 2), unit="m")
    if form < 0.6:
        axes = "A camera's x points right, y down and z ahead, in metres."
        what = "takes a point from the first camera's coordinates to the second camera's?"
        text, claim = f"{axes} Which matrix [R | t] {what}", f"{axes} Is ___ the matrix [R | t] that {what}"
        right, *wrong = (_matrix(one.lens, other.lens) for one, other in chosen)
    else:
        start = "Start at the first camera, facing as it does."
        text = f"{start} How do you get to the second camera's pose?"
        claim = f"{start} To get to the second, do you ___?"
        right, *wrong = (_in_words(pairs[pair]) for pair in chosen)
    text, claim = sentences(_SAME_PLACE, cue, text), sentences(_SAME_PLACE, cue, claim)
    return closed(random, text, claim, images, right=right, wrong=wrong)


@family("Camera")
def camera_motion(scene: Scene, random: Random) -> Draft | None:
    """Which one simple movement the camera made. Every option comes with its opposite."""
    found: dict[str, tuple[SceneView, SceneView]] = {}
    for pair in shuffled(random, overlapping(scene)):
        sizes = {way: abs(amount) / _MOTIONS[way].least for way, amount in _step(*pair)._asdict().items()}
        way, second, *_ = sorted(sizes, key=sizes.__getitem__, reverse=True)
        if sizes[way] > 1 and sizes[second] < 0.2:
            found.setdefault(way, pair)
    ways = shuffled(random, found)[:2]
    if not ways:
        return None
    views = shuffled(random, found[ways[0]])
    images = list(map(as_it_is, views))
    motion = _MOTIONS[ways[0]]
    right = motion.positive if getattr(_step(*views), ways[0]) > 0 else motion.negative
    span = "from the first picture to the second picture"
    if random.random() < 0.25:
        claimed = random.choice(motion.words)
        return yes_no(sentences(_SAME_PLACE, f"Did the camera {claimed} {span}?"), images, is_true=claimed == right)
    asks = (
        f"What did the camera do {span}?",
        f"Which movement takes the camera {span}?",
        f"{span}, what did the camera do?",
    )
    wrong = [words for way in ways for words in _MOTIONS[way].words if words != right]
    return choice(random, sentences(_SAME_PLACE, random.choice(asks)), images, right=right, wrong=wrong)


def overlapping(scene: Scene) -> list[tuple[SceneView, SceneView]]:
    """Return the pairs of views that share enough things to be related to each other."""
    return [
        (first, second)
        for first, second in combinations(scene.posed, 2)
        if sum(thing in second.clear for thing in first.clear) >= _LANDMARKS
    ]


def _lenses_differ(first: SceneView, second: SceneView) -> bool:
    """One lens has another horizontal field when it is held upright, so such images are not compared."""
    is_upright = [view.lens.height > view.lens.width for view in (first, second)]
    return is_upright[0] == is_upright[1] and differ(_zoom(first), _zoom(second), 1.45)


def _zoom(view: SceneView) -> float:
    return float(view.lens.intrinsics[0, 0] / view.lens.width)


def _step(first: SceneView, second: SceneView) -> _CameraStep:
    heading, pitch = _heading_and_pitch(first.lens)
    next_heading, next_pitch = _heading_and_pitch(second.lens)
    x, y, up = map(float, second.lens.position - first.lens.position)
    cos, sin = math.cos(heading), math.sin(heading)
    turn = (math.degrees(next_heading - heading) + 180) % 360 - 180
    return _CameraStep(turn, math.degrees(next_pitch - pitch), x * sin - y * cos, x * cos + y * sin, up)


def _heading_and_pitch(camera: Camera) -> tuple[float, float]:
    x, y, z = camera.rotation[2]
    return math.atan2(y, x), math.asin(z)


def _apart_deg(first: _CameraStep, second: _CameraStep) -> float:
    return abs((first.turn_left_deg - second.turn_left_deg + 180) % 360 - 180)


def _matrix(first: Camera, second: Camera) -> str:
    pose = np.column_stack([second.rotation @ first.rotation.T, second.own(first.position)])
    return str((pose.round(2) + 0.0).tolist())


def _in_words(step: _CameraStep) -> str:
    return (
        f"go {abs(step.ahead):.1f} m {'forward' if step.ahead > 0 else 'back'} and "
        f"{abs(step.right):.1f} m to the {'right' if step.right > 0 else 'left'}, then "
        f"turn {abs(step.turn_left_deg):.0f}° to the {'left' if step.turn_left_deg > 0 else 'right'}"
    )
