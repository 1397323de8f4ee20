"""Paint a room's tiled floor, and its papered walls with their doors, windows and paintings."""

from random import Random

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from spatial_tasks.generate.rooms.shapes import Colour
from spatial_tasks.generate.world import Array

PIXELS_PER_M = 100
FRAME, _DOOR = (240, 238, 230), (128, 96, 70)


def painted(size: Array, tile_m: float, random: Random) -> list[Image.Image]:
    """Return the faces at the lowest and the highest x, then y, then z. A wall's first row is at the floor."""
    x, y, z = (round(side * PIXELS_PER_M) for side in size)
    hue, stripe = random.randrange(360), random.randint(8, 25)
    walls = [_wall((width, z), hue, stripe, random) for width in (y, y, x, x)]
    return [*walls, _floor((x, y), tile_m * PIXELS_PER_M, random), Image.new("RGB", (x, y), (232, 232, 228))]


def shaded(face: Image.Image, brightness: float, shadows: Array | None = None) -> Array:
    """Return a face in its light, which is dimmer towards its edges."""
    x, y = (np.linspace(0, length / PIXELS_PER_M, 48) for length in face.size)
    from_edge = np.minimum(np.minimum(x, x[-1] - x), np.minimum(y, y[-1] - y)[:, None])
    light = cv2.resize(((1 - 0.2 * np.exp(-from_edge / 0.5)) * brightness).astype(np.float32), face.size)
    if shadows is not None:
        light *= cv2.resize(shadows, face.size)
    return np.asarray(cv2.convertScaleAbs(np.asarray(face) * light[..., None]))


def tone(hue: float, saturation: float, lightness: float) -> Colour:
    red, green, blue, *_ = ImageColor.getrgb(f"hsl({hue % 360:.0f},{saturation:.0f}%,{lightness:.0f}%)")
    return red, green, blue


def _floor(size: tuple[int, int], tile: float, random: Random) -> Image.Image:
    image, hue, light = Image.new("RGB", size), random.choice((30, 40, 210)), random.uniform(66, 78)
    draw = ImageDraw.Draw(image)
    for column, x in enumerate(np.arange(0, size[0], tile)):
        for row, y in enumerate(np.arange(0, size[1], tile)):
            lightness = light - 14 * ((row + column) % 2) + random.uniform(-2, 2)
            draw.rectangle((x, y, x + tile, y + tile), tone(hue, 12, lightness))
    return image


def _wall(size: tuple[int, int], hue: int, stripe: int, random: Random) -> Image.Image:
    hue, lightness = hue + random.randint(-40, 40), random.uniform(74, 86)
    image = Image.new("RGB", size, tone(hue, 20, lightness))
    draw = ImageDraw.Draw(image)
    for x in range(0, size[0], 2 * stripe):
        draw.rectangle((x, 0, x + stripe, size[1]), tone(hue, 20, lightness - 3))
    draw.rectangle((0, 0, size[0], 10), FRAME)
    bay = size[0] / 3
    for place, feature in enumerate(random.sample((_door, window, window, painting, painting, painting), 3)):
        feature(draw, (place + random.uniform(0.4, 0.6)) * bay, random)
    return image


def _door(draw: ImageDraw.ImageDraw, x: float, random: Random) -> None:
    draw.rectangle((x - 48, -10, x + 48, 208), _DOOR, FRAME, width=7)
    for low, high in ((18, 85), (110, 185)):
        draw.rectangle((x - 27, low, x + 27, high), outline=(96, 70, 50), width=3)
    knob = x + random.choice((-34, 34))
    draw.ellipse((knob - 4, 96, knob + 4, 104), (225, 205, 130))


def window(draw: ImageDraw.ImageDraw, x: float, random: Random) -> None:
    half = random.randint(40, 65)
    for left, low in ((x - half, 110), (x, 110), (x - half, 165), (x, 165)):
        draw.rectangle((left, low, left + half, low + 55), (176, 214, 240), FRAME, width=4)


def painting(draw: ImageDraw.ImageDraw, x: float, random: Random) -> None:
    """Draw a framed landscape of hills."""
    half, low, high, hue = random.randint(28, 50), random.randint(125, 145), random.randint(190, 215), random.random()
    draw.rectangle((x - half, low, x + half, high), tone(hue * 360, 35, 82))
    for lightness, most in ((58, 0.85), (38, 0.5)):
        ridge = [(at, low + random.uniform(0.2, most) * (high - low)) for at in np.linspace(x - half, x + half, 6)]
        draw.polygon([(x - half, low), *ridge, (x + half, low)], tone(hue * 360 + 40, 25, lightness))
    draw.rectangle((x - half, low, x + half, high), outline=(70, 56, 46), width=4)
