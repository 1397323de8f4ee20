"""Questions about one camera's pose from another, and what they share with those about its motion."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, permutations
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import ImageOps

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, spread
from spatial_tasks.generate.drawing import Drawing, as_it_is
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Fact, FromAbove
from spatial_tasks.generate.world import Camera, Scene, SceneView, Thing

SAME_PLACE = "The two pictures show the same place, in which nothing has moved."
LANDMARKS = 2
"""How many things two views must share to be related to each other."""

_Views = tuple[SceneView, ...]


class CameraStep(NamedTuple):
    """From one camera to another, along the floor from where the first is heading."""

    turn_left_deg: float
    tilt_up_deg: float
    right: float
    ahead: float
    up: float

    @classmethod
    def between(cls, first: Camera, second: Camera) -> "CameraStep":
        heading, pitch = _heading_and_pitch(first)
        next_heading, next_pitch = _heading_and_pitch(second)
        x, y, up = map(float, second.position - first.position)
        cos, sin = math.cos(heading), math.sin(heading)
        turn = (math.degrees(next_heading - heading) + 180) % 360 - 180
        return cls(turn, math.degrees(next_pitch - pitch), x * sin - y * cos, x * cos + y * sin, up)

    @property
    def length(self) -> float:
        return math.hypot(self.right, self.ahead, self.up)

    def mirrored(self) -> "CameraStep":
        return self._replace(turn_left_deg=-self.turn_left_deg, right=-self.right)

    def as_directions(self) -> str:
        return (
            f"go {abs(self.ahead):.1f} m {'forward' if self.ahead > 0 else 'back'} and "
            f"{abs(self.right):.1f} m to the {'right' if self.right > 0 else 'left'}, then "
            f"turn {abs(self.turn_left_deg):.0f}° to the {'left' if self.turn_left_deg > 0 else 'right'}"
        )

    def words(self) -> str:
        amounts = (
            (f"{abs(self.ahead):.1f} m", "forward" if self.ahead > 0 else "back"),
            (f"{abs(self.right):.1f} m", "to the right" if self.right > 0 else "to the left"),
            (f"{abs(self.up):.1f} m", "up" if self.up > 0 else "down"),
            (f"{abs(self.turn_left_deg):.0f}°", f"turned to the {'left' if self.turn_left_deg > 0 else 'right'}"),
            (f"{abs(self.tilt_up_deg):.0f}°", f"tilted {'up' if self.tilt_up_deg > 0 else 'down'}"),
        )
        changes = ", ".join(f"{amount} {way}" for amount, way in amounts if amount not in ("0.0 m", "0°"))
        return f"From the first camera, the last is {self.length:.1f} m away: {changes}."


class _PoseLevel(NamedTuple):
    views: int
    pairs: int
    """Each gives an option, and so does its mirror image."""


@family("Camera", levels=(None, _PoseLevel(views=2, pairs=2), _PoseLevel(views=3, pairs=3)))
def camera_extrinsics(scene: Scene, random: Random, level: _PoseLevel | None) -> Draft | None:
    """The last camera's pose from the first. The other options are those of other views."""
    return _among_mirror_images(scene, random, level) if level else _of_a_pair(scene, random)


def overlapping(scene: Scene) -> list[tuple[SceneView, SceneView]]:
    """Return the pairs of views that share enough things to be related to each other."""
    return [pair for pair in combinations(scene.posed, 2) if len(shared_things(*pair)) >= LANDMARKS]


def shared_things(first: SceneView, second: SceneView) -> list[Thing]:
    return [thing for thing in first.clear if thing in second.clear]


def step_of(views: Sequence[SceneView]) -> CameraStep:
    return CameraStep.between(views[0].lens, views[-1].lens)


def worked_out(cameras: Sequence[Camera], landmarks: Sequence[Sequence[Thing]]) -> list[Fact]:
    """Place the `landmarks` that each camera shares with the next, from both, and then give the whole step."""
    maps: list[Fact] = []
    for first, things in enumerate(landmarks):
        points = {thing.name: thing.centre for thing in things[:LANDMARKS] if thing.name}
        for number in (first, first + 1) if points else ():
            maps.append(FromAbove.of(points, cameras[number], f"the camera of picture {number + 1}"))
    return [*maps, CameraStep.between(cameras[0], cameras[-1])]


def as_they_are(answer: str | float, views: Sequence[SceneView]) -> Solution:
    steps = worked_out([view.lens for view in views], [shared_things(*pair) for pair in pairwise(views)])
    return Solution(answer, list(map(as_it_is, views)), steps)


def _of_a_pair(scene: Scene, random: Random) -> Draft | None:
    moved = [pair for one in overlapping(scene) for pair in (one, one[::-1]) if _is_large(step_of(pair))]
    chosen = spread(random, moved, lambda one, other: _apart_deg(step_of(one), step_of(other)) > 40)
    if len(chosen) < 2 or not (cue := chosen[0][0].scale_cue):
        return None
    images, form = list(map(as_it_is, chosen[0])), random.random()
    if form < 0.12:
        ask = "Seen from above, what is the angle in degrees between the directions in which the two cameras look?"
        angles = {pair: round(abs(step_of(pair).turn_left_deg)) for pair in chosen}
        draft = Draft(sentences(SAME_PLACE, ask), images, "number", angles[chosen[0]], unit="deg")
        return _with_steps(draft, angles)
    if form < 0.24:
        text = sentences(SAME_PLACE, cue, "How far apart are the two cameras?")
        lengths = {pair: round(step_of(pair).length, 2) for pair in chosen}
        return _with_steps(Draft(text, images, "length", lengths[chosen[0]], unit="m"), lengths)
    if form < 0.6:
        axes = "A camera's x points right, y down and z ahead, in metres."
        what = "takes a point from the first camera's coordinates to the second camera's?"
        text, claim = f"{axes} Which matrix [R | t] {what}", f"{axes} Is ___ the matrix [R | t] that {what}"
        poses = {pair: _matrix(pair[0].lens, pair[1].lens) for pair in chosen}
    else:
        start = "Start at the first camera, facing as it does."
        text = f"{start} How do you get to the second camera's pose?"
        claim = f"{start} To get to the second, do you ___?"
        poses = {pair: step_of(pair).as_directions() for pair in chosen}
    text, claim = sentences(SAME_PLACE, cue, text), sentences(SAME_PLACE, cue, claim)
    right, *wrong = poses.values()
    return _with_steps(closed(random, text, claim, images, right=right, wrong=wrong), poses)


def _with_steps(draft: Draft, answers: Mapping[tuple[SceneView, SceneView], str | float]) -> Draft:
    """The draft is about the first pair. Its twin has the same images in the other order if it can, or another pair."""
    asked, *others = answers
    others.sort(key=lambda pair: pair != asked[::-1])
    steps = as_they_are(answers[asked], asked).steps
    return draft.solved(steps, lambda: (as_they_are(answers[pair], pair) for pair in others))


def _among_mirror_images(scene: Scene, random: Random, level: _PoseLevel) -> Draft | None:
    """A room is as likely as its mirror image, so each pose comes with its own, which is the twin's."""
    steps = {views: step_of(views) for views in _linked(scene, level.views)}
    clear = [views for views, step in steps.items() if _is_large(step) and _poses_differ(step, step.mirrored())]

    def are_apart(one: _Views, other: _Views) -> bool:
        return _poses_differ(steps[one], steps[other]) and _poses_differ(steps[one].mirrored(), steps[other])

    chosen = spread(random, clear, are_apart, level.pairs)
    if len(chosen) < level.pairs or not (cue := chosen[0][0].scale_cue):
        return None
    right, *wrong = (step.as_directions() for views in chosen for step in (steps[views], steps[views].mirrored()))
    opening, last = (SAME_PLACE, "second") if level.views == 2 else (SAME_PLACE.replace("two", "three"), "third")
    asks = (f"How do you get to the {last} camera's pose?", f"Which of these takes you to the {last} camera's pose?")
    text = sentences(opening, cue, "Start at the first camera, facing as it does.", random.choice(asks))
    _, images, facts = as_they_are(right, chosen[0])
    draft = choice(random, text, images, right=right, wrong=wrong, about=frozenset(view.name for view in chosen[0]))
    return draft.solved(facts, lambda: [_in_a_mirror(chosen[0], facts)])


def _linked(scene: Scene, count: int) -> Iterator[_Views]:
    """Yield views of which each overlaps the next from afar. No two others share more things than those do."""
    shared = {pair: len(shared_things(*pair)) for pair in permutations(scene.posed, 2)}
    links = {pair for pair, things in shared.items() if things >= LANDMARKS and _is_large(step_of(pair))}
    for views in permutations(scene.posed, count):
        if links.issuperset(pairwise(views)):
            fewest = min(shared[pair] for pair in pairwise(views))
            if all(shared[pair] <= fewest for pair in zip(views, views[2:], strict=False)):
                yield views


def _in_a_mirror(views: _Views, facts: Sequence[Fact]) -> Solution:
    def flipped(view: SceneView) -> Drawing:
        return Drawing(lambda: ImageOps.mirror(view.image), view, is_shared=False, is_warped=True)

    step = step_of(views).mirrored()
    maps = [
        fact._replace(places={name: (-right, ahead) for name, (right, ahead) in fact.places.items()})
        for fact in facts
        if isinstance(fact, FromAbove)
    ]
    return Solution(step.as_directions(), list(map(flipped, views)), [*maps, step])


def _is_large(step: CameraStep) -> bool:
    return abs(step.turn_left_deg) > 25 and step.length > 1


def _poses_differ(first: CameraStep, second: CameraStep) -> bool:
    return _apart_deg(first, second) > 30 or math.hypot(first.right - second.right, first.ahead - second.ahead) > 2


def _heading_and_pitch(camera: Camera) -> tuple[float, float]:
    x, y, z = camera.rotation[2]
    return math.atan2(y, x), math.asin(z)


def _apart_deg(first: CameraStep, second: CameraStep) -> float:
    return abs((first.turn_left_deg - second.turn_left_deg + 180) % 360 - 180)


def _matrix(first: Camera, second: Camera) -> str:
    pose = np.column_stack([second.rotation @ first.rotation.T, second.own(first.position)])
    return str((pose.round(2) + 0.0).tolist())
