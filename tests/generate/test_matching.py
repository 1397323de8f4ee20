"""Warps and tracked points at every level, in rooms and in plain photos, measured from pixels and depths."""

import json
import math
import re

import cv2
import numpy as np
import pytest

from spatial_tasks.generate.world import Scene, SceneView
from support.exams import scene_of
from support.solving import LEVELS, ROOMS, check_gold, images_of, in_the_room, shot_under, warp_between, with_twins
from support.surveying import STEP, find_rings, find_tag

MATRIX = r"\[\[.*\]\]"
HALF_A_PIXEL = np.array([(1, 0, 0.5), (0, 1, 0.5), (0, 0, 1)])
"""OpenCV counts from the middle of the first pixel."""


def photos():
    """Images of which nothing else is known."""
    return [Scene(room, [SceneView("photo", lambda room=room: scene_of(room).views[0].image)]) for room in ROOMS[:4]]


def through(matrix, points):
    return cv2.perspectiveTransform(np.array([points], float), matrix)[0]


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("in_photos", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_warps(in_photos, level):
    for made in with_twins("homography", level, 3, photos() if in_photos else None):
        first, second = map(np.asarray, images_of(made))

        def is_right(text, first=first, second=second):
            matrix = np.array(json.loads(re.search(MATRIX, text)[0]))
            warped = cv2.warpPerspective(first, np.linalg.inv(HALF_A_PIXEL) @ matrix @ HALF_A_PIXEL, (640, 480))
            return cv2.absdiff(warped, second).mean() < 1.5

        check_gold(made, is_right)
        matches, taken = made.draft.steps[:2], made.draft.steps[2:]
        listed = re.findall(MATRIX, "\n".join((made.item.options or {"": made.item.question}).values()))
        for fact, text in zip(taken, listed, strict=True):
            there = through(np.array(json.loads(text)), [match.first for match in matches])
            assert text.startswith(f"[{fact.first_row}") and np.abs(there - fact.pixels).max() <= 0.51
            assert (fact.pixels == [match.second for match in matches]) == is_right(text)
        found = warp_between(*images_of(made))
        assert np.abs(through(found, [one.first for one in matches]) - [one.second for one in matches]).max() < 6


def misses_in_a_room(room, images, ring, rings):
    """Return how far each of the rings is from the first, in units of what the coarse depths allow."""
    here, there = (in_the_room(shot_under(room, image)) for image in images)
    point, points = here[tuple((ring // STEP).astype(int)[::-1])], there[tuple((rings // STEP).astype(int).T[::-1])]
    return np.linalg.norm(points - point, axis=1) / 0.12


def misses_in_a_photo(room, images, ring, rings):
    return np.linalg.norm(through(warp_between(*images), [ring]) - rings, axis=1) / 6


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("in_photos", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_tracked_points(in_photos, level):
    for made in with_twins("point_tracking", level, 3, photos() if in_photos else None):
        images, (rings_at, same) = images_of(made), made.draft.steps
        [ring], unlabelled = find_rings(images[0]), find_rings(images[1])
        labels = [str(number + 1) for number in range(2 + 2 * level)]
        beside_tags = [find_tag(images[1], label) + np.array([-18, 14]) for label in labels]
        rings = np.array([min(unlabelled, key=lambda one, tag=tag: math.dist(one, tag)) for tag in beside_tags])
        misses = (misses_in_a_photo if in_photos else misses_in_a_room)(made.item.cluster, images, ring, rings)
        assert len(unlabelled) == len(labels) and (misses < 1).sum() == 1
        right = f"point {labels[misses.argmin()]}"
        check_gold(made, lambda text, right=right: right in text)
        assert list(rings_at.numbered) == labels and np.abs(rings - list(rings_at.numbered.values())).max() <= 1.5
        assert np.abs(np.array([rings_at.asked_about, *same]) - [ring, ring, rings[misses.argmin()]]).max() <= 1.5
