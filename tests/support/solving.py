"""Questions with their twins, and the views of rooms that their images show."""

from functools import cache, lru_cache

import cv2
import numpy as np
import pytest

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.stream import ask
from support.exams import scene_of
from support.surveying import survey

ROOMS = [f"gold-{number}" for number in range(8)]
LEVELS = (1, pytest.param(2, marks=pytest.mark.slow), 3)
"""The second level has little code of its own."""


def with_twins(family, level, count, scenes=None):
    """Return so many closed questions, each followed by its twin, and the open ones that came up among them."""
    found, closed = [], 0
    for turn in range(8):
        for scene in scenes or map(scene_of, ROOMS):
            if not (made := ask(scene, FAMILIES[family], level=level, turn=turn)):
                continue
            assert level == 1 or len(made.item.options) >= 4
            twin = made.twin()
            assert made.reasoning and (twin or not isinstance(made.item.gold, str))
            if twin:
                assert twin.item.gold != made.item.gold and twin.reasoning
            found += [made, twin] if twin else [made]
            closed += isinstance(made.item.gold, str)
            if closed == count:
                return found
    pytest.fail(f"{family} has only {closed} closed questions at level {level}.")


def images_of(made):
    return [drawing.draw() for drawing in made.drawings.values()]


def check_gold(made, is_right):
    """`is_right` takes an option, or all the words of a yes/no question."""
    item = made.item
    if item.options:
        assert [label for label, text in item.options.items() if is_right(text)] == [item.gold], item
    else:
        assert bool(is_right(item.question)) == (item.gold == "yes"), item


def shot_under(room, image):
    """Return the depths and masks of the view that an image shows, with or without marks."""
    misses = [cv2.norm(np.asarray(view.image), np.asarray(image), cv2.NORM_L1) for view in scene_of(room).views]
    assert min(misses) < 5 * 3 * 640 * 480
    return survey(room).shots[np.argmin(misses)]


def warp_between(*images):
    """Return the homography from one image to another, from the features that they share."""
    (points, looks), (other_points, other_looks) = (_features(one.convert("L").tobytes(), one.size) for one in images)
    matches = cv2.BFMatcher(crossCheck=True).match(looks, other_looks)
    pairs = np.array([(points[one.queryIdx].pt, other_points[one.trainIdx].pt) for one in matches]) + 0.5
    matrix, fits = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 1.5)
    assert fits.sum() > 15
    return matrix


@lru_cache(16)
def _features(greys, size):
    return cv2.SIFT_create(600, contrastThreshold=0.02).detectAndCompute(
        np.frombuffer(greys, np.uint8).reshape(size[::-1]), None
    )


def in_the_room(shot):
    return shot.points @ shot.camera.rotation + shot.camera.position


@cache
def stance(shot):
    """Return a camera's place and heading on the floor as complex numbers, and its height, from its depths."""
    own, world = (shot.points @ shot.level.T)[::8, ::8].reshape(-1, 3), in_the_room(shot)[::8, ::8].reshape(-1, 3)
    scale, place = np.polyfit(own[:, :2] @ (1, 1j), world[:, :2] @ (1, 1j), 1)
    return place, 1j * scale / abs(scale), np.median(world[:, 2] - own[:, 2])


def check_map(fact, room, place, heading, numbers=None, *, is_mirrored=False):
    """Check a map from above against the things' masks. They go by their names, unless `numbers` has them."""
    numbers = numbers or {thing.name: number for number, thing in enumerate(survey(room).room.things)}
    assert len(fact.places) >= 2
    for name, (right, ahead) in fact.places.items():
        measured = (complex(*survey(room).centre(numbers[name])[:2]) - place) / heading * 1j
        assert abs(complex(-right if is_mirrored else right, ahead) - measured) < 0.3, fact
