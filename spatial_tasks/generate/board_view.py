"""A camera over a square board, and what the columns of cubes on the board hide from it. A cube's edge is 1 long."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from spatial_tasks.generate.world import Camera

_IMAGE_PX = 1000
_PITCH_DEG, _DISTANCE_IN_SIDES = 56, 5
_SIGNS = np.array(list(product((-1, 1), repeat=2)))
_PATCHES = _SIGNS[:, None] * np.array(list(product((0.04, 0.48), repeat=2)))
"""For each of a top's corners, the four points that bound a square patch in it, from the top's middle."""


class BoardView:
    """It takes in the whole of any heap of its size. The squares that its rays pass over are found once."""

    def __init__(self, side: int, tallest: int, heading_deg: int) -> None:
        self.heading_deg = heading_deg
        self.camera = _camera_over_board(side, tallest, heading_deg)
        middles = np.moveaxis(np.indices((side + 2, side + 2)), 0, -1) - 0.5
        starts = middles + _PATCHES[:, :, None, None]
        ways = self.camera.position[:2] - starts
        # A ray climbs more than 1 for each line that it crosses along an axis, so it is then above every column.
        lines = np.floor(starts) + (ways > 0) + np.sign(ways) * np.arange(tallest).reshape(-1, 1, 1, 1, 1, 1)
        shares = np.concatenate(np.moveaxis((lines - starts) / ways, -1, 0))
        entered = np.floor(starts + (shares[..., None] + 1e-9) * ways).astype(int).clip(-1, side) + 1
        self._squares = entered[..., 0] * (side + 2) + entered[..., 1]
        self._shares = shares.astype(np.float32)
        """How much of its way to the camera a ray has gone where it enters each of those squares."""

    def shown_patches(self, tops: NDArray[np.float32]) -> NDArray[np.bool_]:
        """Tell, by corner, row and place, whether no column hides a patch. `tops` has the rim as a ring of 0."""
        rays = tops + self._shares * (float(self.camera.position[2]) - tops)
        return np.asarray((tops.take(self._squares) <= rays).all(axis=0).all(axis=1))


def _camera_over_board(side: int, tallest: int, heading_deg: float) -> Camera:
    heading, pitch = math.radians(heading_deg), math.radians(_PITCH_DEG)
    ahead = np.array([math.cos(heading) * math.cos(pitch), math.sin(heading) * math.cos(pitch), -math.sin(pitch)])
    distance, span = _DISTANCE_IN_SIDES * side, 1.47 * (side + 1.5)
    return Camera.level(
        np.array([side / 2, side / 2, 0.28 * tallest]) - distance * ahead,
        heading_deg=heading_deg,
        pitch_deg=-_PITCH_DEG,
        field_deg=2 * math.degrees(math.atan(span / 2 / distance)),
        size=(_IMAGE_PX, _IMAGE_PX),
    )
