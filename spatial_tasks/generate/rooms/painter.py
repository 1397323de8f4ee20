"""Draw a room that is one box."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

from spatial_tasks.generate.rooms.surfaces import PIXELS_PER_M, shaded
from spatial_tasks.generate.rooms.tracer import Tracer
from spatial_tasks.generate.world import Array, Camera

_FLOOR = 4
"""The faces are numbered by the lowest and the highest x, then y, then z."""


class BoxPainter:
    """The room reaches from the origin to `size`."""

    def __init__(self, tracer: Tracer, size: Array, faces: Sequence[Image.Image]) -> None:
        self._tracer, self._size = tracer, size
        self._lamp = (size * (0.5, 0.5, 0.97)).astype(np.float32)
        self._atlas = self._lit(faces)

    def colours_at(self, camera: Camera, pixels: Array) -> Array:
        eye, rays = camera.position.astype(np.float32), camera.rays(pixels.reshape(-1, 2))
        colours = self._shell_colours(eye, rays, pixels.shape[:2])
        faces = self._tracer.faces_of_things(eye, rays)
        on_things = np.flatnonzero(faces >= 0)
        lit = self._tracer.thing_colours(eye, rays[on_things], faces[on_things], self._lamp)
        colours.reshape(-1, 3)[on_things] = lit
        return colours

    def _lit(self, faces: Sequence[Image.Image]) -> Array:
        """Return the six painted faces with their light and shadows, each below the last in one array."""
        side = max(max(face.size) for face in faces)
        atlas = np.zeros((len(faces), side, side, 3), np.uint8)
        for number, face in enumerate(faces):
            shadows = self._tracer.floor_light(np.zeros(2), self._size[:2], self._lamp) if number == _FLOOR else None
            lit = shaded(face, (0.92, 0.92, 1, 1, 1.04, 0.95)[number], shadows)
            atlas[number] = cv2.copyMakeBorder(lit, 0, side - face.height, 0, side - face.width, cv2.BORDER_REPLICATE)
        return atlas.reshape(-1, side, 3)

    def _shell_colours(self, eye: Array, rays: Array, shape: tuple[int, ...]) -> Array:
        """Look up the paint where each ray leaves the room. That needs no search, since the room is a box."""
        side = np.float32(self._atlas.shape[1])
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
            cv2.remap(
                self._atlas, along.reshape(shape), up.reshape(shape), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
        )
