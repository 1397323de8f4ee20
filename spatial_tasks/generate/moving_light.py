"""A patch of light that sweeps over an image in the dark, and so makes a video of it."""

from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.clips import FRAME_SIZE
from spatial_tasks.generate.drafts import shuffled
from spatial_tasks.generate.world import CLIP_SECONDS, Array, frame_times

_RIM_PX = 4
"""What is this near to the dark does not count as shown."""


class MovingLight(NamedTuple):
    """A round patch, which goes from corner to corner of its path at an even speed."""

    path: Array
    radius_px: int

    @classmethod
    def sweeping(cls, sweeps: int, radius_px: int, random: Random) -> "MovingLight":
        """Cross a frame to and fro, from one of its corners."""
        width, height = FRAME_SIZE
        ends = shuffled(random, (0.04 * width, 0.96 * width))
        heights = (np.arange(sweeps) + 0.5) * height / sweeps
        path = []
        for y in heights[:: random.choice((1, -1))]:
            path += [(x, y) for x in ends]
            ends.reverse()
        return cls(np.array(path), radius_px)

    def middle_at(self, seconds: float) -> Array:
        along = np.cumsum([0, *np.linalg.norm(np.diff(self.path, axis=0), axis=1)])
        return np.array([np.interp(seconds / CLIP_SECONDS * along[-1], along, axis) for axis in self.path.T])

    def shows(self, pixels: Array, reach_px: float, frames: int) -> Array:
        """Tell for each pixel whether some frame lights all that is within reach of it."""
        middles = np.array([self.middle_at(seconds) for seconds in frame_times(frames)])
        nearest = np.linalg.norm(pixels[:, None] - middles, axis=-1).min(axis=1)
        return np.asarray(nearest + reach_px + _RIM_PX <= self.radius_px)

    def on(self, image: Image.Image, seconds: float) -> Image.Image:
        middle, patch = self.middle_at(seconds), Image.new("1", image.size)
        ImageDraw.Draw(patch).ellipse((*middle - self.radius_px, *middle + self.radius_px), 1)
        return Image.composite(image, Image.new("RGB", image.size), patch)
