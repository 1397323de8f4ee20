"""Paint a home's rooms. Each has its own floor, walls and light, and all floors are laid in squares of one size."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.floor_plan import DOOR_HEIGHT_M, DOOR_WIDTH_M
from spatial_tasks.generate.rooms.surfaces import FRAME, PIXELS_PER_M, painting, tone, window

_HALF_DOOR_PX, _DOOR_PX = DOOR_WIDTH_M * PIXELS_PER_M / 2, DOOR_HEIGHT_M * PIXELS_PER_M
_BAY_PX = 170


class Decor(NamedTuple):
    """One room's. Its colours are pale, so that none is taken for the paint of a thing."""

    wall_hue: float
    wall_lightness: float
    pattern: str
    flooring: str
    brightness: float

    @classmethod
    def drawn(cls, random: Random) -> "Decor":
        return cls(
            random.uniform(0, 360),
            random.uniform(66, 88),
            random.choice(("plain", "stripes", "panelled", "bands")),
            random.choice(("chequered", "tiles", "parquet", "carpet")),
            random.uniform(0.85, 1.06),
        )

    def floor(self, size: tuple[int, int], square: float, random: Random) -> Image.Image:
        hue, saturation, lightness = {
            "chequered": (random.choice((30, 210)), 10, random.uniform(68, 80)),
            "tiles": (random.uniform(0, 360), 14, random.uniform(70, 84)),
            "parquet": (random.uniform(26, 36), 36, random.uniform(48, 66)),
            "carpet": (random.uniform(0, 360), 10, random.uniform(46, 60)),
        }[self.flooring]
        image = Image.new("RGB", size)
        draw = ImageDraw.Draw(image)
        contrast = {"chequered": 18, "tiles": 0, "parquet": 9, "carpet": 8}[self.flooring]
        for column, x in enumerate(np.arange(0, size[0], square)):
            for row, y in enumerate(np.arange(0, size[1], square)):
                is_odd = (row + column) % 2
                own = lightness - contrast * is_odd + random.uniform(-2, 2)
                grout = tone(hue, saturation, own - 26) if self.flooring == "tiles" else None
                draw.rectangle((x, y, x + square, y + square), tone(hue, saturation, own), grout, width=2)
                for by in np.arange(1, 4) * square / 4 if self.flooring == "parquet" else ():
                    joint = (x + by, y, x + by, y + square) if is_odd else (x, y + by, x + square, y + by)
                    draw.line(joint, tone(hue, saturation, own - 4))
        return image

    def wall(self, size: tuple[int, int], doors: Sequence[float], is_outer: bool, random: Random) -> Image.Image:
        """Paint a wall with doorways at these pixels along it. Its first row is at the floor."""
        hue, lightness = self.wall_hue + random.uniform(-12, 12), self.wall_lightness
        image = Image.new("RGB", size, tone(hue, 24, lightness))
        draw = ImageDraw.Draw(image)
        darker = tone(hue, 24, lightness - 4)
        if self.pattern == "stripes":
            for start in range(0, size[0], 36):
                draw.rectangle((start, 0, start + 18, size[1]), darker)
        elif self.pattern == "bands":
            for y in range(0, size[1], 60):
                draw.rectangle((0, y, size[0], y + 30), darker)
        elif self.pattern == "panelled":
            draw.rectangle((-5, -5, size[0] + 5, 90), tone(hue, 20, lightness - 14), FRAME, width=4)
        draw.rectangle((0, 0, size[0], 10), FRAME)
        bays = size[0] // _BAY_PX
        for x in (np.arange(bays) + 0.5) * size[0] / bays:
            if all(abs(x - door) > _HALF_DOOR_PX + 65 for door in doors) and random.random() < 0.7:
                random.choice((window, painting) if is_outer else (painting,))(draw, x, random)
        for x in doors:
            draw.rectangle((x - _HALF_DOOR_PX - 8, 0, x + _HALF_DOOR_PX + 8, _DOOR_PX + 8), FRAME)
        return image
