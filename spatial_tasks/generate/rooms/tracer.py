"""Trace rays into a room with Embree, for its images, its depths and what each view can see."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore import EmbreeDevice
from embreex.rtcore_scene import EmbreeScene
from PIL import Image

from spatial_tasks.generate.rooms.shapes import box
from spatial_tasks.generate.rooms.surfaces import PIXELS_PER_M
from spatial_tasks.generate.world import Array, Camera, Sighting

_PROBE_STEPS = (np.arange(32) + 0.5) / 32
_PROBES = np.stack(np.meshgrid(_PROBE_STEPS, _PROBE_STEPS), axis=-1).reshape(-1, 2)
_SUBPIXELS = np.array([(-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125)], np.float32)
_DEVICE = EmbreeDevice()  # A scene would make its own, and with about a thousand of them Embree crashes.
_EDGE_CONTRAST = 12
_SHADOW_STEP_M = 0.04
_SHELL_FACES = 12
_FLOOR = 4
"""The faces are numbered by the lowest and the highest x, then y, then z."""


class Mesh(NamedTuple):
    triangles: Array
    colours: Array
    hull: Array
    """The corners of its convex hull, which are all that its outline depends on."""


class _Solid:
    def __init__(self, triangles: Array) -> None:
        self._scene = EmbreeScene(_DEVICE, robust=True)  # Or a ray may slip through the seam between two triangles.
        TriangleMesh(self._scene, triangles.astype(np.float32))

    def cast(self, origins: Array, directions: Array, query: str = "INTERSECT") -> Array:
        """Return the triangle that each ray meets first, or -1. With the query DISTANCE, return how far it is."""
        rays = (np.ascontiguousarray(part, np.float32) for part in np.broadcast_arrays(origins, directions))
        return np.asarray(self._scene.run(*rays, query=query))


class Tracer:
    """A room reaches from the origin to `size`, and has one mesh for each thing in it."""

    def __init__(self, size: Array, meshes: Sequence[Mesh]) -> None:
        self._size, self._meshes = size, meshes
        shell = box((0, size[0]), (0, size[1]), (0, size[2])).triangles
        self._triangles = np.concatenate([shell, *(mesh.triangles for mesh in meshes)]).astype(np.float32)
        self._owners = np.repeat(np.arange(-1, len(meshes)), [_SHELL_FACES, *(len(mesh.triangles) for mesh in meshes)])
        self._whole = _Solid(self._triangles)
        self._furniture = _Solid(self._triangles[_SHELL_FACES:])
        self._lamp = (size * (0.5, 0.5, 0.97)).astype(np.float32)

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
        probes = probes[self._alone[number].cast(camera.position, camera.rays(probes)) >= 0]
        shows = (self.owners_at(camera, probes) == number) & ((probes >= 0) & (probes <= frame)).all(axis=1)
        # A lamp is mostly shade, but without its foot nobody can tell where it stands. So both ends must show too.
        down = (probes[:, 1] - low[1]) / (high[1] - low[1])
        ends = [shows[end].mean() + 0.2 for end in (down < 0.15, down > 0.85) if end.any()]
        share = float(min([shows.sum() / max(1, len(probes)), *ends]))
        return Sighting((*np.clip(low, 0, frame), *np.clip(high, 0, frame)), share)

    def lit(self, faces: Sequence[Image.Image]) -> Array:
        """Return the room's six painted faces with their light and shadows, each below the last in one array."""
        side = max(max(face.size) for face in faces)
        atlas = np.zeros((len(faces), side, side, 3), np.uint8)
        for number, face in enumerate(faces):
            x, y = (np.linspace(0, length / PIXELS_PER_M, 48) for length in face.size)
            from_edge = np.minimum(np.minimum(x, x[-1] - x), np.minimum(y, y[-1] - y)[:, None])
            light = (1 - 0.2 * np.exp(-from_edge / 0.5)) * (0.92, 0.92, 1, 1, 1.04, 0.95)[number]
            light = cv2.resize(light.astype(np.float32), face.size)
            if number == _FLOOR:
                light *= cv2.resize(self._floor_light(), face.size)
            shaded = cv2.convertScaleAbs(np.asarray(face) * light[..., None])
            atlas[number] = cv2.copyMakeBorder(
                shaded, 0, side - face.height, 0, side - face.width, cv2.BORDER_REPLICATE
            )
        return atlas.reshape(-1, side, 3)

    def photo(self, camera: Camera, atlas: Array) -> Image.Image:
        """Trace a ray through each pixel, and four more where it differs from a neighbour."""
        columns, rows = (np.arange(count, dtype=np.float32) + 0.5 for count in (camera.width, camera.height))
        pixels = np.stack(np.meshgrid(columns, rows), axis=-1)
        image = self._colours_at(camera, pixels, atlas)
        contrast = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        edges = cv2.cvtColor(contrast, cv2.COLOR_RGB2GRAY) > _EDGE_CONTRAST
        finer = np.resize(pixels[edges][:, None] + _SUBPIXELS, (edges.sum() // 256 + 1, 1024, 2))  # `remap` takes rows.
        image[edges] = self._colours_at(camera, finer, atlas).reshape(-1, 4, 3)[: edges.sum()].mean(axis=1)
        return Image.fromarray(image)

    def _colours_at(self, camera: Camera, pixels: Array, atlas: Array) -> Array:
        eye, rays = camera.position.astype(np.float32), camera.rays(pixels.reshape(-1, 2))
        hit = self._furniture.cast(eye, rays)
        colours = self._shell_colours(eye, rays, atlas, pixels.shape[:2])
        on_things = np.flatnonzero(hit >= 0)
        colours.reshape(-1, 3)[on_things] = self._thing_colours(eye, rays[on_things], hit[on_things] + _SHELL_FACES)
        return colours

    def _shell_colours(self, eye: Array, rays: Array, atlas: Array, shape: tuple[int, ...]) -> Array:
        """Look up the paint where each ray leaves the room. That needs no search, since the room is a box."""
        side = np.float32(atlas.shape[1])
        dx, dy, dz = np.ascontiguousarray(rays.T)
        with np.errstate(divide="ignore"):
            to_x, to_y, to_z = (
                np.maximum(-start / step, (np.float32(end) - start) / step)
                for start, step, end in zip(eye, (dx, dy, dz), self._size, strict=True)
            )
        reach = np.minimum(np.minimum(to_x, to_y), to_z)
        on_x, on_z = to_x == reach, to_z == reach
        x, y, z = (PIXELS_PER_M * (start + reach * step) for start, step in zip(eye, (dx, dy, dz), strict=True))
        x_face, y_face, z_face = np.where(dx > 0, 1, 0), np.where(dy > 0, 3, 2), np.where(dz > 0, 5, _FLOOR)
        face = np.where(on_z, z_face, np.where(on_x, x_face, y_face)).astype(np.float32)
        along = np.where(on_x & ~on_z, y, x) - 0.5
        up = np.clip(np.where(on_z, y, z) - 0.5, 0, side - 1) + face * side
        return np.asarray(
            cv2.remap(atlas, along.reshape(shape), up.reshape(shape), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )

    def _thing_colours(self, eye: Array, rays: Array, faces: Array) -> Array:
        """Light things by the sky of the room, by a lamp on the ceiling that casts shadows, and from the camera."""
        normals = self._normals[faces]
        facing = _dot(normals, rays)
        points = eye + rays * (_dot(normals, self._triangles[faces, 0] - eye) / (facing + 1e-9))[:, None]
        normals = normals * -np.sign(facing)[:, None]
        to_lamp = self._lamp - points
        to_lamp /= np.sqrt(_dot(to_lamp, to_lamp))[:, None]
        is_lit = self._furniture.cast(points + 0.005 * normals, to_lamp, "OCCLUDED") < 0
        light = (
            0.42 + 0.1 * normals[:, 2] + 0.08 * np.abs(normals[:, 0]) + 0.3 * np.abs(facing) / np.sqrt(_dot(rays, rays))
        )
        light += np.where(is_lit, 0.35, 0.0) * np.maximum(_dot(normals, to_lamp), 0)
        return np.asarray(np.minimum(self._colours[faces] * light[:, None], 255))

    def _floor_light(self) -> Array:
        """Return soft shadows from the lamp, and from straight above, which show where a thing stands."""
        x, y = (np.arange(_SHADOW_STEP_M / 2, side, _SHADOW_STEP_M) for side in self._size[:2])
        points = np.stack([*np.meshgrid(x, y), np.full((len(y), len(x)), -0.01)], axis=-1).reshape(-1, 3)
        light = np.ones((len(y), len(x)), np.float32)
        for towards, strength, blur in ((self._lamp - points, 0.2, 1), (np.array([0, 0, 1]), 0.35, 1.6)):
            hidden = self._furniture.cast(points, towards, "OCCLUDED") >= 0
            light -= strength * cv2.GaussianBlur(hidden.reshape(light.shape).astype(np.float32), (0, 0), blur)
        return light

    @cached_property
    def _alone(self) -> list[_Solid]:
        return [_Solid(mesh.triangles) for mesh in self._meshes]

    @cached_property
    def _normals(self) -> Array:
        first, second, third = self._triangles.transpose(1, 0, 2)
        normals = np.cross(second - first, third - first)
        return np.asarray(normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-20))

    @cached_property
    def _colours(self) -> Array:
        return np.concatenate([np.zeros((_SHELL_FACES, 3)), *(mesh.colours for mesh in self._meshes)]).astype(
            np.float32
        )


def _dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", first, second))
