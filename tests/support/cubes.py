"""Read a chain of cubes of any shape from its pixels."""

import math
from itertools import groupby, product

import cv2
import numpy as np

CUBE_PX = 33


def shape_in(panel):
    """Return the steps of each arm from the red end, and what each three arms in a row make."""
    colours, middles, normals, sides = _whole_faces(np.asarray(panel))
    red, blue = (np.argmax(colours[:, channel] - colours[:, 1]) for channel in (0, 2))
    # A face's outline does not tell which way it leans. Only the true leans put each cube's faces together.
    leans = (normals * [(flip, flip, 1) for flip in flips] for flips in product((1, -1), repeat=3))
    square = [axes for axes in leans if np.abs(axes @ axes.T - np.eye(3)).max() < 0.3]
    axes = min(square, key=lambda axes: len(_merged(middles - axes[sides, :2] / 2)))
    centres = middles - axes[sides, :2] / 2
    cubes = _merged(centres)
    ends = [_nearest(cubes, centres[end]) for end in (red, blue)]
    walks = next(filter(None, (list(_walks(cubes, axes, *ends, unseen)) for unseen in range(3))))
    steps = min(walks, key=lambda steps: len(list(groupby(steps))))
    arms = [(sign * axes[axis], len(list(run))) for (axis, sign), run in groupby(steps)]
    ways = np.array([way for way, _ in arms])
    return tuple(length for _, length in arms), [_bend(ways[first : first + 3]) for first in range(len(ways) - 2)]


def _bend(ways):
    if abs(ways[0] @ ways[2]) > 0.5:
        return "a Z" if ways[0] @ ways[2] > 0 else "a U"
    return "a right-handed screw" if np.linalg.det(ways) > 0 else "a left-handed screw"


def _whole_faces(pixels):
    """Return each face's colour and middle, the three normals, and which of those each face has."""
    contrast = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(cv2.inRange(contrast, (0, 0, 0), (0, 0, 0)), connectivity=4)
    colours, middles, leans = [], [], []
    for part in np.flatnonzero((boxes[:, 4] > 100) & (boxes[:, 4] < 1000)):
        left, top, width, height, _ = boxes[part]
        own = parts[top : top + height, left : left + width] == part
        colour = pixels[top : top + height, left : left + width][own][0].astype(int)
        grown = cv2.dilate(np.pad(own, 2).astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
        xy = (np.argwhere(grown)[:, ::-1] + (left, top)) / CUBE_PX
        (least, most), _ = np.linalg.eigh(12 * np.cov(xy.T))
        # A whole square keeps its length across its slant, and has the area of its two spreads.
        is_whole = 0.7 < most < 1.06 and abs(len(xy) / CUBE_PX**2 / math.sqrt(least * most) - 1) < 0.025
        if is_whole and colour.min() < 250:
            colours.append(colour)
            middles.append(xy.mean(axis=0))
            leans.append(np.eye(2) - 12 * np.cov(xy.T) / most)
    leans, kinds, left = np.array(leans), [], np.ones(len(leans), bool)
    are_alike = np.abs(leans[:, None] - leans).max(axis=(2, 3)) < 0.12
    for _ in range(3):
        kinds.append(are_alike[np.argmax((are_alike & left).sum(axis=1) * left)] & left)
        left &= ~kinds[-1]
    normals = []
    for kind in kinds:
        (_, slant), ways = np.linalg.eigh(np.median(leans[kind], axis=0))
        normals.append([*ways[:, 1] * math.sqrt(slant), -math.sqrt(1 - slant)])
    return np.array(colours)[~left], np.array(middles)[~left], np.array(normals), np.argmax(kinds, axis=0)[~left]


def _merged(points):
    are_near = np.linalg.norm(points[:, None] - points, axis=-1) < 0.25
    return np.array([points[are_near[first]].mean(axis=0) for first in np.unique(are_near.argmax(axis=1))])


def _nearest(cubes, point):
    misses = np.linalg.norm(cubes - point, axis=1)
    return misses.argmin() if misses.min() < 0.25 else None


def _walks(cubes, axes, start, end, unseen):
    """Yield the ways from one cube to another that pass all. So many `unseen` cubes may lack a whole face."""
    stack = [(cubes[start], [start], [])]
    while stack:
        place, passed, steps = stack.pop()
        if passed[-1] == end and len(set(passed) - {None}) == len(cubes):
            yield steps
        for axis, sign in product(range(3), (1, -1)):
            there = place + sign * axes[axis, :2]
            cube = _nearest(cubes, there)
            if cube is None and passed[-1] is not None and passed.count(None) < unseen:
                stack.append((there, [*passed, None], [*steps, (axis, sign)]))
            elif cube is not None and cube not in passed:
                stack.append((cubes[cube], [*passed, cube], [*steps, (axis, sign)]))
