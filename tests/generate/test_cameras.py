"""Lenses, poses and movements at every level, measured from each image's pixels and its view's depths."""

import json
import math
import re
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from PIL import ImageOps

from support.exams import NUMBER, scene_of
from support.solving import LEVELS, check_gold, check_map, stance, warp_between, with_twins
from support.surveying import survey

KNOWN = {}
"""Cameras by their images, which a twin mostly shares."""


class Measured(NamedTuple):
    """A camera. Its place and heading on the floor are complex numbers."""

    place: complex
    heading: complex
    height: float
    pitch_deg: float
    field_deg: float
    width: int
    is_mirrored: bool

    @property
    def focal(self):
        return self.width / 2 / math.tan(math.radians(self.field_deg) / 2)


def measured(room, drawing):
    image, views = drawing.draw(), scene_of(room).views
    if (key := image.tobytes()) in KNOWN:
        return KNOWN[key]
    shot, is_mirrored = survey(room).shots[views.index(drawing.view)], image == ImageOps.mirror(drawing.view.image)
    matrix = np.eye(3) if is_mirrored or image == drawing.view.image else warp_between(image, drawing.view.image)
    assert np.asarray(image)[[0, -1]][:, [0, -1]].any(axis=-1).all(), "A corner lies beyond the view."
    across = np.array([[(share * image.width, image.height / 2) for share in (0, 0.5, 1)]])
    rays = np.column_stack([(cv2.perspectiveTransform(across, matrix)[0] - (320, 240)) / shot.focal, np.ones(3)])
    left, middle, right = rays / np.linalg.norm(rays, axis=1, keepdims=True) @ shot.level.T
    place, heading, height = stance(shot)
    heading *= np.exp(1j * math.atan2(-middle[0], middle[1]))
    angles = np.degrees([math.asin(middle[2]), math.acos(left @ right)])
    KNOWN[key] = Measured(place, heading, height, *angles, image.width, is_mirrored)
    return KNOWN[key]


def step_between(first, last):
    """Return the turn to the left, the tilt up, and the metres right, ahead and up."""
    side, offset = -1 if first.is_mirrored else 1, (last.place - first.place) / first.heading
    turn = np.angle(last.heading / first.heading, deg=True)
    return side * turn, last.pitch_deg - first.pitch_deg, -side * offset.imag, offset.real, last.height - first.height


def cameras_with_checked_steps(made):
    room = made.item.cluster
    cameras = [measured(room, drawing) for drawing in made.drawings.values()]
    assert len({camera.is_mirrored for camera in cameras}) == 1
    for fact in made.draft.steps:
        if hasattr(fact, "focal_px"):
            camera = cameras[fact.image - 1]
            assert fact[1:] == pytest.approx((camera.width, camera.focal, camera.field_deg), rel=0.02)
        elif hasattr(fact, "places"):
            camera = cameras[int(fact.origin[-1]) - 1]
            check_map(fact, room, camera.place, camera.heading, is_mirrored=camera.is_mirrored)
        else:
            step = step_between(cameras[0], cameras[-1])
            assert fact[:2] == pytest.approx(step[:2], abs=1) and fact[2:] == pytest.approx(step[2:], abs=0.06)
    return cameras


def is_right_of_lenses(made, cameras, text):
    question, focals = made.item.question, [camera.focal for camera in cameras]
    if len(cameras) == 1:
        value = float(re.findall(NUMBER, text)[-1])
        return value == pytest.approx(focals[0] if "focal" in question else cameras[0].field_deg, rel=0.02)
    assert all(longer > 1.17 * shorter for shorter, longer in pairwise(sorted(focals)))
    if len(cameras) == 2:
        return ("first" in text) == ((focals[0] < focals[1]) == bool(re.search("wider|shorter", question)))
    assert re.search("from the (widest field|shortest focal)", question)
    return text == ", ".join(map(str, np.argsort(focals) + 1))


def is_right_of_poses(made, cameras, text):
    turn, _, right, ahead, up = step_between(cameras[0], cameras[-1])
    if made.item.unit:
        return float(text) == pytest.approx(
            abs(turn) if made.item.unit == "deg" else math.hypot(right, ahead, up), 0.02
        )
    if matrix := re.search(r"\[\[.*\]\]", text):
        rotation, shift = np.hsplit(np.array(json.loads(matrix[0])), [3])
        pitch = math.radians(cameras[0].pitch_deg)
        level = np.array([(1, 0, 0), (0, math.sin(pitch), math.cos(pitch))])
        looks, place = level @ rotation[2], level @ (-rotation.T @ shift)[:, 0]
        said = [place[1], place[0], math.degrees(math.atan2(-looks[0], looks[1]))]
    else:
        signs = [-1 if words in text else 1 for words in ("m back", "m to the left", "° to the right")]
        said = np.array(re.findall(NUMBER, text)[-3:], float) * signs
    return math.dist(said[:2], (ahead, right)) < 0.2 and abs((said[2] - turn + 180) % 360 - 180) < 2


def is_right_of_movements(made, cameras, text):
    turn, tilt, right, ahead, _ = step_between(*cameras)
    changes = (
        (turn / 7, "turn to the right", "turn to the left"),
        (tilt / 7, "tilt down", "tilt up"),
        (right / 0.4, "sideways to the left", "sideways to the right"),
        (ahead / 0.4, "backward", "forward"),
        (math.log(cameras[1].focal / cameras[0].focal, 1.2), "zoom out", "zoom in"),
    )
    assert not any(0.3 < abs(size) < 1 for size, _, _ in changes)
    said = {words for _, *both in changes for words in both if words in text}
    return said == {positive if size > 0 else negative for size, negative, positive in changes if abs(size) > 1}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("family", "is_right"),
    [
        ("camera_intrinsics", is_right_of_lenses),
        ("camera_extrinsics", is_right_of_poses),
        ("camera_motion", is_right_of_movements),
    ],
)
def test_golds_twins_and_steps(family, is_right, level):
    for made in with_twins(family, level, 8 if level == 1 else 4):
        cameras = cameras_with_checked_steps(made)
        if isinstance(made.item.gold, str):
            check_gold(made, partial(is_right, made, cameras))
        else:
            assert is_right(made, cameras, str(made.item.gold))
