"""The images that go with questions: views as they are, views with marks, and sheets of labelled panels."""

import io
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.generate.world import Array, Rectangle, SceneView

_INK, _MARK = "black", (0, 255, 255)  # Nothing in a rendered room is cyan.


@dataclass(frozen=True)
class Drawing:
    """An image that is not drawn until it is needed."""

    draw: Callable[[], Image.Image]
    view: SceneView | None = None
    """Set it only if every drawing of this view with this `ending` is the same. They then share a file."""
    ending: str = ""

    def jpeg(self) -> bytes:
        file = io.BytesIO()
        self.draw().save(file, "JPEG", quality=90, subsampling=0)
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


def with_outlines(image: Image.Image, boxes: Iterable[Rectangle]) -> Image.Image:
    """Return a copy with the boxes outlined, and numbered from 1."""
    boxes = list(boxes)
    marked = image.copy()
    draw = ImageDraw.Draw(marked)
    for box in boxes:
        draw.rectangle(box, outline=_MARK, width=max(2, image.width // 500))
    for number, box in enumerate(boxes, start=1):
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
