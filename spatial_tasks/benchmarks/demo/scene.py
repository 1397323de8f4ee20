"""Balls and cubes on a tiled floor, ray-cast through a pinhole camera.

Units are metres: x is to the right, y is up and z leads away from the camera. Tiles have a side of 1.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Vector = tuple[float, float, float]
Array = NDArray[np.float64]

COLOURS = {"red": (220, 35, 35), "green": (30, 170, 60), "blue": (35, 80, 230), "yellow": (245, 210, 20)}
SIZE_PX = 384

_OVERSAMPLING = 2
_FOCAL_LENGTH = 1.0  # in image widths
_PITCH = math.radians(30)
_LIGHT = np.array([-0.3, 0.85, -0.43]) / math.hypot(0.3, 0.85, 0.43)


@dataclass(frozen=True)
class DemoSolid:
    shape: Literal["ball", "cube"]
    colour: str
    centre: Vector
    radius: float
    """For a cube, half its side."""

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"


@dataclass(frozen=True)
class Rug:
    colour: str
    x: range
    z: range


@dataclass(frozen=True)
class DemoScene:
    solids: tuple[DemoSolid, ...]
    rug: Rug | None = None
    camera: Vector = (0.0, 4.2, -1.0)


def render(scene: DemoScene) -> Image.Image:
    side = SIZE_PX * _OVERSAMPLING
    rays, camera = _rays(side), np.array(scene.camera)
    # The camera looks down steeply enough for every ray to meet the floor.
    distance = -camera[1] / rays[:, 1]
    colour = _floor(camera + rays * distance[:, None], scene.rug)
    normal = np.tile([0.0, 1.0, 0.0], (len(rays), 1))
    for solid in scene.solids:
        to_solid = _hit(solid, camera, rays)
        nearer = to_solid < distance
        distance[nearer], colour[nearer] = to_solid[nearer], COLOURS[solid.colour]
        normal[nearer] = _normal(solid, camera + rays[nearer] * distance[nearer, None])
    light = (normal @ _LIGHT).clip(min=0)
    surface = camera + rays * distance[:, None] + normal * 1e-6
    for solid in scene.solids:
        light[np.isfinite(_hit(solid, surface, _LIGHT))] = 0
    pixels = (colour * (0.55 + 0.45 * light)[:, None]).round().astype(np.uint8)
    return Image.fromarray(pixels.reshape(side, side, 3)).reduce(_OVERSAMPLING)


@cache
def _rays(side: int) -> Array:
    across = (np.arange(side) + 0.5) / side - 0.5
    right, up = (grid.ravel() for grid in np.meshgrid(across, -across))
    sin, cos = math.sin(_PITCH), math.cos(_PITCH)
    rays = np.stack([right, up * cos - _FOCAL_LENGTH * sin, up * sin + _FOCAL_LENGTH * cos], axis=1)
    return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))


def _floor(points: Array, rug: Rug | None) -> Array:
    x, z = np.floor(points[:, 0]), np.floor(points[:, 2])
    dark = ((x + z) % 2)[:, None]
    haze = np.exp(-((points[:, 2:] / 25) ** 2))
    colour: Array = np.repeat(220 + 30 * (1 - 2 * dark) * haze, 3, axis=1)
    if rug:
        covered = np.isin(x, rug.x) & np.isin(z, rug.z)
        colour[covered] = np.array(COLOURS[rug.colour]) * (1 - 0.25 * dark[covered])
    return colour


def _hit(solid: DemoSolid, origins: Array, directions: Array) -> Array:
    """Return the distance along each ray to the solid, or infinity."""
    offset = np.array(solid.centre) - origins
    along = _dot(offset, directions)
    # A cube is tested only where a ray meets the ball around it.
    chord = solid.radius**2 * (3 if solid.shape == "cube" else 1) - _dot(offset, offset) + along**2
    near, met = along - np.sqrt(chord.clip(min=0)), chord > 0
    if solid.shape == "cube":
        offset, directions = (array[met] for array in np.broadcast_arrays(offset, directions))
        low, high = (offset - solid.radius) / directions, (offset + solid.radius) / directions
        near[met] = np.minimum(low, high).max(axis=-1)
        met[met] = near[met] < np.maximum(low, high).min(axis=-1)
    return np.where(met & (near > 0), near, np.inf)


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", first, second))


def _normal(solid: DemoSolid, points: Array) -> Array:
    outward: Array = (points - np.array(solid.centre)) / solid.radius
    return outward if solid.shape == "ball" else np.trunc(outward * (1 + 1e-9))
