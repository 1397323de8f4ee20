"""Show a view as a camera in the same place would see it, with a longer lens or turned a little."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.world import Array, Camera, SceneView

SHARPEST_ZOOM = 4 / 3
"""A reframed image is smaller than its view by this factor, so up to this zoom none is blurred."""


class Reframed(NamedTuple):
    view: SceneView
    zoom: float
    turn_left_deg: float = 0

    @property
    def lens(self) -> Camera:
        camera = self.view.lens
        width, height = round(camera.width / SHARPEST_ZOOM), round(camera.height / SHARPEST_ZOOM)
        focal = camera.intrinsics[0, 0] * self.zoom * width / camera.width
        intrinsics = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
        rotation = Rotation.from_euler("z", self.turn_left_deg, degrees=True).apply(camera.rotation)
        return replace(camera, intrinsics=intrinsics, rotation=rotation, width=width, height=height)

    @property
    def drawing(self) -> Drawing:
        old, new = self.view.lens, self.lens
        matrix = new.intrinsics @ new.rotation @ old.rotation.T @ np.linalg.inv(old.intrinsics)
        size = (new.width, new.height)
        return Drawing(lambda: warped(self.view.image, matrix, size), self.view, is_shared=False, is_warped=True)


def warped(image: Image.Image, matrix: Array, size: tuple[int, int] | None = None) -> Image.Image:
    """Apply a homography. What lies beyond the image is black."""
    back = np.linalg.inv(matrix)
    return image.transform(
        size or image.size, Image.Transform.PERSPECTIVE, list(back.flat[:8] / back[2, 2]), Image.Resampling.BILINEAR
    )
