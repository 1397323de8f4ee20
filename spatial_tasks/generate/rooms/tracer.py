"""Trace rays into a room with Embree, for its images, its depths and what each view can see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore import EmbreeDevice
from embreex.rtcore_scene import EmbreeScene
from PIL import Image

from spatial_tasks.generate.world import Array, Camera, Sighting

_PROBE_STEPS = (np.arange(32) + 0.5) / 32
_PROBES = np.stack(np.meshgrid(_PROBE_STEPS, _PROBE_STEPS), axis=-1).reshape(-1, 2)
_SUBPIXELS = np.array([(-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125)], np.float32)
_DEVICE = EmbreeDevice()  # A scene would make its own, and with about a thousand of them Embree crashes.
_EDGE_CONTRAST = 12
_SHADOW_STEP_M = 0.04


class _Solid:
    def __init__(self, triangles: Array) -> None:
        self._scene = EmbreeScene(_DEVICE, robust=True)  # Or a ray may slip through the seam between two triangles.
        TriangleMesh(self._scene, triangles.astype(np.float32))

    def cast(self, origins: Array, directions: Array, query: str = "INTERSECT") -> Array:
        """Return the triangle that each ray meets first, or -1. With the query DISTANCE, return how far it is."""
        rays = (np.ascontiguousarray(part, np.float32) for part in np.broadcast_arrays(origins, directions))
        return np.asarray(self._scene.run(*rays, query=query))


@dataclass(frozen=True)
class Mesh:
    triangles: Array
    colours: Array
    hull: Array
    """The corners of its convex hull, which are all that its outline depends on."""

    @cached_property
    def alone(self) -> _Solid:
        return _Solid(self.triangles)


class Tracer:
    """The shell is the triangles of floors, walls and ceilings. Each thing has one mesh."""

    def __init__(self, shell: Array, meshes: Sequence[Mesh]) -> None:
        self._meshes, self._shell_faces = meshes, len(shell)
        self._triangles = np.concatenate([shell, *(mesh.triangles for mesh in meshes)]).astype(np.float32)
        self._owners = np.repeat(np.arange(-1, len(meshes)), [len(shell), *(len(mesh.triangles) for mesh in meshes)])
        self._whole = _Solid(self._triangles)

    def owners_at(self, camera: Camera, pixels: Array) -> Array:
        """Return the number of the mesh at each pixel, or -1 for the room itself."""
        return np.asarray(self._owners[self._whole.cast(camera.position, camera.rays(pixels))])

    def depth_at(self, camera: Camera, pixels: Array) -> Array:
        return self._whole.cast(camera.position, camera.rays(pixels), "DISTANCE")

    def sighting(self, camera: Camera, number: int) -> Sighting | None:
        """Compare what shows of a mesh with what it would cover if nothing hid it and the image had no edges."""
        points, frame = self._meshes[number].hull, (camera.width, camera.height)
        if not camera.may_see(points):
            return None
        if camera.own(points)[:, 2].min() < 0.2:
            return Sighting((0, 0, *frame), 0)
        outline = camera.project(points)
        low, high = outline.min(axis=0), outline.max(axis=0)
        probes = low + _PROBES * (high - low)
        probes = probes[self._meshes[number].alone.cast(camera.position, camera.rays(probes)) >= 0]
        shows = (self.owners_at(camera, probes) == number) & ((probes >= 0) & (probes <= frame)).all(axis=1)
        # A lamp is mostly shade, but without its foot nobody can tell where it stands. So both ends must show too.
        down = (probes[:, 1] - low[1]) / (high[1] - low[1])
        ends = [shows[end].mean() + 0.2 for end in (down < 0.15, down > 0.85) if end.any()]
        share = float(min([shows.sum() / max(1, len(probes)), *ends]))
        return Sighting((*np.clip(low, 0, frame), *np.clip(high, 0, frame)), share)

    def faces_at(self, eye: Array, rays: Array) -> Array:
        """Return the triangle that each ray meets first. The shell's come first, in their order."""
        return self._whole.cast(eye, rays)

    def faces_of_things(self, eye: Array, rays: Array) -> Array:
        """Return the same as if there were no shell, with -1 for a ray that meets nothing."""
        faces = self._furniture.cast(eye, rays)
        return np.where(faces < 0, -1, faces + self._shell_faces)

    def thing_colours(self, eye: Array, rays: Array, faces: Array, lamps: Array) -> Array:
        """Light things by the sky of the room, by a lamp on the ceiling that casts shadows, and from the camera.

        There is one lamp for all rays, or one for each.
        """
        normals = self._normals[faces]
        facing = _dot(normals, rays)
        points = eye + rays * (_dot(normals, self._triangles[faces, 0] - eye) / (facing + 1e-9))[:, None]
        normals = normals * -np.sign(facing)[:, None]
        to_lamp = lamps - points
        to_lamp /= np.sqrt(_dot(to_lamp, to_lamp))[:, None]
        is_lit = self._furniture.cast(points + 0.005 * normals, to_lamp, "OCCLUDED") < 0
        light = (
            0.42 + 0.1 * normals[:, 2] + 0.08 * np.abs(normals[:, 0]) + 0.3 * np.abs(facing) / np.sqrt(_dot(rays, rays))
        )
        light += np.where(is_lit, 0.35, 0.0) * np.maximum(_dot(normals, to_lamp), 0)
        return np.asarray(np.minimum(self._colours[faces] * light[:, None], 255))

    def floor_light(self, low: Array, high: Array, lamp: Array) -> Array:
        """Return soft shadows from the lamp, and from straight above, which show where a thing stands."""
        x, y = (
            np.arange(start + _SHADOW_STEP_M / 2, end, _SHADOW_STEP_M) for start, end in zip(low, high, strict=True)
        )
        points = np.stack([*np.meshgrid(x, y), np.full((len(y), len(x)), -0.01)], axis=-1).reshape(-1, 3)
        light = np.ones((len(y), len(x)), np.float32)
        for towards, strength, blur in ((lamp - points, 0.2, 1), (np.array([0, 0, 1]), 0.35, 1.6)):
            hidden = self._furniture.cast(points, towards, "OCCLUDED") >= 0
            light -= strength * cv2.GaussianBlur(hidden.reshape(light.shape).astype(np.float32), (0, 0), blur)
        return light

    @cached_property
    def _furniture(self) -> _Solid:
        return _Solid(self._triangles[self._shell_faces :])

    @cached_property
    def _normals(self) -> Array:
        first, second, third = self._triangles.transpose(1, 0, 2)
        normals = np.cross(second - first, third - first)
        return np.asarray(normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20))

    @cached_property
    def _colours(self) -> Array:
        return np.concatenate([np.zeros((self._shell_faces, 3)), *(mesh.colours for mesh in self._meshes)]).astype(
            np.float32
        )


def photographed(camera: Camera, colours_at: Callable[[Camera, Array], Array]) -> Image.Image:
    """Trace a ray through each pixel, and four more where it differs from a neighbour."""
    columns, rows = (np.arange(count, dtype=np.float32) + 0.5 for count in (camera.width, camera.height))
    pixels = np.stack(np.meshgrid(columns, rows), axis=-1)
    image = colours_at(camera, pixels)
    contrast = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    edges = cv2.cvtColor(contrast, cv2.COLOR_RGB2GRAY) > _EDGE_CONTRAST
    finer = np.resize(pixels[edges][:, None] + _SUBPIXELS, (edges.sum() // 256 + 1, 1024, 2))  # `remap` takes rows.
    image[edges] = colours_at(camera, finer).reshape(-1, 4, 3)[: edges.sum()].mean(axis=1)
    return Image.fromarray(image)


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", first, second))
