"""The probe's images and clips, which are drawn from their paths."""

import math
from functools import cache, partial

from PIL import Image, ImageDraw

from spatial_tasks.data.image_files import Moment, StoredImage
from spatial_tasks.data.images import encode_jpeg
from spatial_tasks.data.media import Media

COLOURS = {"red": (220, 20, 20), "blue": (20, 40, 220), "green": (20, 160, 40)}
BLANK = "blank"
CLIP = "clip:"
"""What starts a clip's path. Then come what happens in it and how, as in clip:turns:red:blue."""

_SIZE_PX, _RADIUS_PX, _BALL_PX = 224, 94, 28
_DURATION = 6.0


def circle(colour: str, *, x: float = _SIZE_PX / 2, radius: float = _RADIUS_PX) -> Image.Image:
    image, y = Image.new("RGB", (_SIZE_PX, _SIZE_PX), "white"), _SIZE_PX / 2
    if colour != BLANK:
        ImageDraw.Draw(image).ellipse((x - radius, y - radius, x + radius, y + radius), COLOURS[colour])
    return image


class Clips(Media):
    def __init__(self, frames: int) -> None:
        self._count = frames
        self._drawn = cache(self._draw)

    def stored(self, path: str) -> list[StoredImage]:
        return self._drawn(path)

    def _draw(self, path: str) -> list[StoredImage]:
        """Return the frames as JPEG, so that they take the same way as those of a real video."""
        frames = []
        for number in range(self._count):
            moment = Moment(_DURATION * (number + 1) / (self._count + 1), _DURATION)
            image = _frame(path, number, self._count)
            frames.append(StoredImage.drawn(image, moment, encode=partial(encode_jpeg, quality=90)))
        return frames


def _frame(path: str, number: int, count: int) -> Image.Image:
    """Draw one frame. A clip and its reverse have the very same frames, if there is an even number."""
    event, first, second = path.removeprefix(CLIP).split(":")
    if event == "shows":  # A circle of the first colour, in the start, the middle or the end.
        length = math.ceil(count / 4)
        start = {"start": 0, "middle": (count - length) // 2, "end": count - length}[second]
        return circle(first if start <= number < start + length else BLANK)
    if event == "turns":
        return circle(first if number < count / 2 else second)
    step = number if second in ("right", "bigger") else count - 1 - number
    progress = (step + 0.5) / count
    if event == "moves":
        return circle(first, x=_BALL_PX + progress * (_SIZE_PX - 2 * _BALL_PX), radius=_BALL_PX)
    return circle(first, radius=progress * _RADIUS_PX + _BALL_PX / 4)
