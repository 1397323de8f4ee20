"""What goes with questions: views as they are, views with marks, sheets of labelled panels, and videos."""

import io
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.generate.world import Array, Rectangle, SceneView, frame_times

_INK, _MARK = "black", (0, 255, 255)  # Nothing in a rendered room is cyan.


@dataclass(frozen=True)
class Drawing:
    """An image that is not drawn until it is needed."""

    draw: Callable[[], Image.Image]
    view: SceneView | None = None
    """The view that it shows, if it shows one."""
    ending: str = ""
    is_shared: bool = True
    """Whether every drawing of its view with this `ending` is the same. They then share a file."""
    is_warped: bool = False
    """Whether it is mirrored, zoomed or turned, so that its view's camera and boxes do not fit it."""

    def jpeg(self) -> bytes:
        return as_jpeg(self.draw())


@dataclass(frozen=True)
class Filming:
    """A video that is not drawn until it is needed. Only its chosen frames are ever drawn."""

    draw_at: Callable[[float], Image.Image]
    """Takes the seconds from its start."""
    frames: int
    suffice: Callable[[int], bool] = lambda _: True
    """Tells whether its question would have the same answer, and a fair one, from another number of frames."""
    view_at: Callable[[float], SceneView] | None = None
    """For a video of a scene."""
    name: str = ""
    """Set it only if every video of its scene with this name is the same. They then share a file."""

    def images(self) -> Iterator[Image.Image]:
        return map(self.draw_at, frame_times(self.frames))

    def mp4(self) -> bytes:
        """Return an H.264 video of just the chosen frames, as far apart in time as they truly are."""
        import av

        rate = Fraction(1 / frame_times(self.frames)[0]).limit_denominator(1000)
        file = io.BytesIO()
        with av.open(file, "w", format="mp4") as container:
            # One thread, since their number would change the bytes.
            stream = container.add_stream("libx264", rate, {"crf": "18", "preset": "superfast", "threads": "1"})
            for number, image in enumerate(self.images()):
                if number == 0:
                    stream.width, stream.height = image.size
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")))
            container.mux(stream.encode())
        return file.getvalue()


Visual = Drawing | Filming


def as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def as_it_is(view: SceneView) -> Drawing:
    return Drawing(lambda: view.image, view)


@cache
def font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def tag_for(box: Rectangle, width: int) -> Rectangle:
    """Return where an outline's number goes, in an image of this width: above its left corner, if there is room."""
    side = max(22, width // 50)
    left, top = min(box[0], width - side), max(0, box[1] - side)
    return left, top, left + side, top + side


def with_outlines(image: Image.Image, boxes: Iterable[Rectangle], numbers: Iterable[int] = ()) -> Image.Image:
    """Return a copy with the boxes outlined. They are numbered from 1, unless their numbers are given."""
    boxes = list(boxes)
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    for box in boxes:
        draw.rectangle(box, outline=_MARK, width=max(2, image.width // 500))
    for number, box in zip(numbers or range(1, len(boxes) + 1), boxes, strict=True):
        _tag(draw, tag_for(box, image.width), str(number))
    return marked


def with_points(image: Image.Image, points: Mapping[str, Array]) -> Image.Image:
    """Return a copy with a ring around each point, and its label beside it unless that is empty."""
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    radius = max(7, image.width // 110)
    for label, (x, y) in points.items():
        for size, colour, width in ((radius + 1, _INK, 5), (radius, _MARK, 3)):
            draw.ellipse((x - size, y - size, x + size, y + size), outline=colour, width=width)
        if label:
            _tag(draw, tag_for((x + radius, y - radius / 2, x, y), image.width), label)
    return marked


def sheet(panels: Mapping[str, Image.Image], columns: int) -> Image.Image:
    """Lay out panels of one size in rows, each under its title."""
    width, height = next(iter(panels.values())).size
    width, height = width + 12, height + 40
    rows = math.ceil(len(panels) / columns)
    image = Image.new("RGB", (width * columns, height * rows), "white")
    draw = ImageDraw.Draw(image)
    for number, (title, panel) in enumerate(panels.items()):
        x, y = number % columns * width + 6, number // columns * height + 34
        image.paste(panel, (x, y))
        draw.rectangle((x, y, x + panel.width, y + panel.height), outline="grey")
        draw.text((x + panel.width / 2, y - 16), title, _INK, font(22), anchor="mm")
    return image


def _tag(draw: ImageDraw.ImageDraw, box: Rectangle, text: str) -> None:
    draw.rectangle(box, _MARK, _INK)
    draw.text(((box[0] + box[2]) / 2, (box[1] + box[3]) / 2), text, _INK, font(round(box[3] - box[1]) - 2), anchor="mm")
