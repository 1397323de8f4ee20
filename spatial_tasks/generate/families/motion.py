"""Questions about things that move. In a twin, the thing has changed tracks with another."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.clips import SceneClip, Track
from spatial_tasks.generate.drafts import Draft, sentences, shuffled
from spatial_tasks.generate.filming import RECOGNISABLE, ClipQuestion, WorkedAnswer
from spatial_tasks.generate.ladders import DISPLACEMENT, SHAPES, SPEED, Ladder
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import FromAbove

_FEWEST_IN_MOTION = 4
_WIDEST_GAP, _WIDEST_GAP_IN_A_LOOP = 1 / 8, 1 / 12
"""The share of a path that may go unseen between two frames. Eight points of a square may all lie on a circle."""
_LEAST_M, _SMALLEST_PATH_M = 0.5, 2.0
_MOST_PLACES = 9
_SIDES = "Left and right are those of someone who walks the same path, facing the way that it goes."


class Travel(NamedTuple):
    name: str
    first: int
    last: int
    """Frames, counted from 1."""
    metres: float
    seconds: float

    def words(self) -> str:
        span = f"From frame {self.first} to frame {self.last}, which takes {self.seconds:.3g} s"
        return f"{span}, {self.name} ends up {self.metres:.2f} m from where it was."


class Speed(NamedTuple):
    metres_a_second: float

    def words(self) -> str:
        return f"That is about {self.metres_a_second:.2f} m/s."


@family("Motion", needs=Need.MOTION, levels=SPEED.ladders)
def speed(clip: SceneClip, random: Random, ladder: Ladder) -> Draft | None:
    """How fast a thing goes while it moves."""
    asks = (
        "How fast does {} go over the floor while it is moving, in metres per second?",
        "Leaving out the time that it rests, what is the speed of {} in metres per second?",
    )
    return _quantity(clip, random, ladder, asks, _speed, lambda track: track.speed)


def _speed(ladder: Ladder, name: str, clip: SceneClip) -> WorkedAnswer | None:
    """It must show in motion in several frames, between two of which it goes almost straight."""
    track = clip.tracks[name]
    moving = [frame for frame in _seen(clip, name) if track.seconds[0] <= clip.times[frame] <= track.seconds[-1]]
    value = ladder.answer(track.speed)
    if value is None or len(moving) < _FEWEST_IN_MOTION:
        return None
    travels = (_travel(clip, name, *pair) for pair in combinations(moving, 2))
    straight = [one for one in travels if one.metres >= max(_LEAST_M, 0.97 * track.speed * one.seconds)]
    if not straight:
        return None
    longest = max(straight, key=lambda one: one.metres)
    return WorkedAnswer(value, [longest, Speed(longest.metres / longest.seconds)])


@family("Motion", needs=Need.MOTION, levels=DISPLACEMENT.ladders)
def displacement(clip: SceneClip, random: Random, ladder: Ladder) -> Draft | None:
    """How far a thing ends from where it started."""
    asks = (
        "In a straight line, how far does {} end up from where it started?",
        "How far is the place where {} stops from the place where it starts, in a straight line?",
    )
    return _quantity(clip, random, ladder, asks, _displacement, lambda track: track.displacement)


def _displacement(ladder: Ladder, name: str, clip: SceneClip) -> WorkedAnswer | None:
    """It must show at rest before it starts, and again after it stops."""
    track, seen = clip.tracks[name], _seen(clip, name)
    if not seen or clip.times[seen[0]] > track.seconds[0] or clip.times[seen[-1]] < track.seconds[-1]:
        return None
    travel = _travel(clip, name, seen[0], seen[-1])
    value = ladder.answer(travel.metres)
    if value is None or travel.metres < _LEAST_M:
        return None
    return WorkedAnswer(value, [_map(clip, name, [seen[0], seen[-1]]), travel])


@family("Motion", needs=Need.MOTION, levels=SHAPES)
def trajectory_shape(clip: SceneClip, random: Random, shapes: Sequence[str]) -> Draft | None:
    """The shape of a thing's path on the floor."""
    asks = ("Seen from above, what path does {} follow on the floor?", "Which shape does {} trace on the floor?")
    if not (question := _about_a_mover(clip, random, _shape)):
        return None
    sides = _SIDES if any("left" in shape for shape in shapes) else ""
    return question.among(shapes, sentences(random.choice(asks).format(question.about), sides), random)


def _shape(name: str, clip: SceneClip) -> WorkedAnswer | None:
    track = clip.tracks[name]
    widest_gap = _WIDEST_GAP_IN_A_LOOP if track.displacement < _LEAST_M else _WIDEST_GAP
    gone_by_frame = np.interp(clip.times, track.seconds[[0, -1]], (0, 1))
    if track.length < _SMALLEST_PATH_M or np.diff([0, *gone_by_frame, 1]).max() > widest_gap:
        return None  # That is known before any ray is traced.
    seen = _seen(clip, name)
    gone = gone_by_frame[seen]
    if np.diff([0, *gone, 1]).max() > widest_gap:
        return None
    frames = sorted({seen[np.abs(gone - share).argmin()] for share in np.linspace(0, 1, _MOST_PLACES)})
    return WorkedAnswer(track.shape, [_map(clip, name, frames)])


def _quantity(
    clip: SceneClip,
    random: Random,
    ladder: Ladder,
    asks: Sequence[str],
    solve: Callable[[Ladder, str, SceneClip], WorkedAnswer | None],
    measure: Callable[[Track], float],
) -> Draft | None:
    """Ask for a measure of some thing's track."""
    if not (question := _about_a_mover(clip, random, partial(solve, ladder))):
        return None
    name = str(question.about)
    text = sentences(clip.scale_cue, random.choice(asks).format(name))
    return question.on(ladder, lambda one: measure(one.tracks[name]), text, random)


def _about_a_mover(
    clip: SceneClip, random: Random, solve: Callable[[str, SceneClip], WorkedAnswer | None]
) -> ClipQuestion | None:
    names = shuffled(random, clip.tracks)
    for name in names:
        if answer := solve(name, clip):
            others = [other for other in names if other != name]
            changed = partial(map, partial(clip.with_tracks_exchanged, name), others)
            return ClipQuestion(clip, partial(solve, name), answer, changed, name)
    return None


def _seen(clip: SceneClip, name: str) -> list[int]:
    """Return the frames in which a thing can be placed. There are none if the camera cannot be followed."""
    frames = clip.frames_with(name, RECOGNISABLE)
    return frames if frames and clip.can_be_followed(frames) else []


def _travel(clip: SceneClip, name: str, first: int, last: int) -> Travel:
    start, end = clip.times[first], clip.times[last]
    metres = math.dist(clip.tracks[name].place_at(start), clip.tracks[name].place_at(end))
    return Travel(name, first + 1, last + 1, metres, end - start)


def _map(clip: SceneClip, name: str, frames: Sequence[int]) -> FromAbove:
    places = {f"{name} in frame {frame + 1}": clip.tracks[name].place_at(clip.times[frame]) for frame in frames}
    return FromAbove.of(places, clip.cameras[0], "the camera of frame 1")
