"""Coloured triangle meshes, from which furniture is put together."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from trimesh import creation, geometry

from spatial_tasks.generate.world import Array

Colour = tuple[int, int, int]
Triple = Sequence[float]
_SEGMENTS = 24


class Shape(NamedTuple):
    triangles: Array
    colour: Colour | None
    """None for the parts that take the colour after which the thing is named."""


def box(x: Triple, y: Triple, z: Triple, colour: Colour | None = None) -> Shape:
    """Make a box from its extent along each axis."""
    extents = np.array([x, y, z])
    return Shape(_cube() * np.ptp(extents, axis=1) + extents.mean(axis=1), colour)


def rod(start: Triple, end: Triple, radius: float, colour: Colour | None = None) -> Shape:
    along = np.subtract(end, start)
    upright = _cylinder(_SEGMENTS if radius > 0.04 else 8) * (radius, radius, np.linalg.norm(along))
    return Shape(_pointing(upright, along) + np.add(start, end) / 2, colour)


def blob(centre: Triple, radii: Triple | float, colour: Colour | None = None, along: Triple = (0, 0, 1)) -> Shape:
    """Make an ellipsoid whose third radius lies `along` a direction."""
    return Shape(_pointing(_sphere(3 if np.min(radii) > 0.2 else 2) * radii, np.array(along)) + centre, colour)


def ring(centre: Triple, axis: Triple, radius: float, thickness: float, colour: Colour | None = None) -> Shape:
    torus = creation.torus(radius, thickness, major_sections=_SEGMENTS, minor_sections=8)
    return Shape(_pointing(torus.triangles, np.array(axis)) + centre, colour)


def turned(*profile: tuple[float, float], colour: Colour | None = None, x: float = 0) -> Shape:
    """Make a round shape from its radius at each of some heights."""
    return Shape(creation.revolve(np.array(profile), sections=_SEGMENTS).triangles + np.array([x, 0, 0]), colour)


def _pointing(triangles: Array, direction: Array) -> Array:
    return np.asarray(triangles @ geometry.align_vectors([0, 0, 1], direction)[:3, :3].T)


@cache
def _cube() -> Array:
    return np.asarray(creation.box().triangles)


@cache
def _cylinder(segments: int) -> Array:
    return np.asarray(creation.cylinder(1, 1, segments).triangles)


@cache
def _sphere(subdivisions: int) -> Array:
    return np.asarray(creation.icosphere(subdivisions).triangles)
