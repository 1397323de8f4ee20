"""The demo's golds, checked against its pixels."""

import hashlib
import re
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from spatial_tasks.benchmarks.demo.scene import COLOURS
from spatial_tasks.tasks import load_task

TASK = load_task("spatial_demo")


def questions(category):
    items = [item for item in TASK.items.values() if item.categories["category"] == category]
    return pytest.mark.parametrize("item", items, ids=lambda item: item.id)


def blobs(item, view=0):
    """(colour, x, y, is a ball) for each patch of one colour, however it is shaded."""
    pixels = np.asarray(TASK.media.open(item.media[view])[0], dtype=float)
    hues = pixels / np.linalg.norm(pixels, axis=2, keepdims=True)
    found = []
    for name, colour in COLOURS.items():
        labels, count = ndimage.label(hues @ (np.array(colour) / np.linalg.norm(colour)) > 0.995)
        for label in range(1, count + 1):
            ys, xs = np.nonzero(labels == label)
            if len(xs) > 50:
                shades = len(np.unique(pixels[ndimage.binary_erosion(labels == label, iterations=2)], axis=0))
                found.append((name, xs.mean(), ys.mean(), shades > 40))
    return found


def floor_point(x, y, height):
    """Where a pixel's ray comes down to a height, for a camera 4.2 m up and pitched down by 30 degrees."""
    right, up = (x + 0.5) / 384 - 0.5, 0.5 - (y + 0.5) / 384
    sin, cos = 0.5, 3**0.5 / 2
    return np.array([right, up * sin + cos]) * (4.2 - height) / (sin - up * cos)


@questions("Counting")
def test_counting(item):
    assert sum(is_ball for *_, is_ball in blobs(item)) == item.gold


@questions("Left/right")
def test_left_right(item):
    x = {is_ball: x for _, x, _, is_ball in blobs(item)}
    side = re.search("left|right", item.question)[0]
    assert ((x[True] < x[False]) == (side == "left")) == (item.gold == "yes")


@questions("Support")
def test_support(item):
    *balls, (_, cube_x, _, _) = sorted(blobs(item), key=lambda blob: not blob[3])
    assert min(balls, key=lambda ball: abs(ball[1] - cube_x))[0] == item.options[item.gold]


@questions("Depth")
def test_depth(item):
    assert max(blobs(item), key=lambda blob: blob[2])[0] in item.options[item.gold]


@questions("Distance")
def test_distance(item):
    first, second = (floor_point(x, y, 0.3) for _, x, y, _ in blobs(item))
    assert np.linalg.norm(first - second) == pytest.approx(item.gold, rel=0.02)


@questions("Area")
def test_area(item):
    ys, xs = np.nonzero(np.ptp(np.asarray(TASK.media.open(item.media[0])[0]), axis=2) > 60)
    assert np.ptp(floor_point(xs, ys, 0), axis=1).prod() == pytest.approx(item.gold, rel=0.06)


def ball_shift(item):
    [first], [last] = ([(x, y) for _, x, y, is_ball in blobs(item, view) if is_ball] for view in (0, -1))
    dx, dz = floor_point(*last, 0.42) - floor_point(*first, 0.42)
    return ("right" if dx > 0 else "left") if abs(dx) > abs(dz) else ("away" if dz > 0 else "toward")


@questions("Camera motion")
def test_camera_motion(item):
    opposite = {"left": "right", "right": "left", "away": "backward", "toward": "forward"}
    assert opposite[ball_shift(item)] == item.options[item.gold]


@questions("Object motion")
def test_object_motion(item):
    assert ball_shift(item) in item.options[item.gold]


def test_no_answer_is_favoured_and_every_kind_occurs():
    items = TASK.items.values()
    assert Counter(item.gold for item in items if item.options) == dict.fromkeys("ABCD", 4)
    assert {item.kind for item in items} == {"choice", "yesno", "count", "number", "length"}


def test_the_questions_change_only_with_the_version():
    asked = [(item, TASK.prompt(item)) for item in TASK.items.values()]
    text = "".join(f"{item.id}{prompt.images}{prompt.text}{item.target}" for item, prompt in asked)
    assert (TASK.origin.data_revision, hashlib.sha256(text.encode()).hexdigest()[:12]) == (
        "generated:1",
        "db180fd4d650",
    )
