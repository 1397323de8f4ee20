"""Draw questions on one sheet, each with its images and its gold, so that a person can look them over."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from spatial_tasks.generate.drawing import Filming, Visual, font
from spatial_tasks.generate.stream import TWIN_ENDING, GeneratedQuestion
from spatial_tasks.generate.world import frame_times
from spatial_tasks.item import Item

_WIDTH, _MARGIN, _GAP, _COLUMNS = 500, 10, 4, 3
_TALLEST_IMAGE, _FRAMES_SHOWN = 240, 6
_LETTERS_A_LINE = 76


def contact_sheet(questions: Iterable[GeneratedQuestion]) -> Image.Image:
    """Give each question a panel, in rows of three. A twin that follows its question goes into the same panel."""
    panels: list[list[Image.Image]] = []
    strips: dict[tuple[str, ...], Image.Image] = {}
    last_id = ""
    for made in questions:
        item = made.item
        if item.media not in strips:
            strips[item.media] = _strip([made.drawings[path] for path in item.media])
        if item.id == last_id + TWIN_ENDING:
            panels[-1] += [strips[item.media], _text(f"The twin's gold: {_gold(item)}", "darkgreen")]
        else:
            title, gold = _text(item.categories["family"], "navy", 18), _text(f"Gold: {_gold(item)}", "darkgreen")
            panels.append([title, _text(_words(item), "black"), strips[item.media], gold])
        last_id = item.id
    return _grid([_grid(pieces, 1, _GAP) for pieces in panels], _COLUMNS, 2 * _MARGIN, border=_MARGIN)


def _words(item: Item) -> str:
    options = [f"{label}. {text}" for label, text in (item.options or {}).items()]
    in_a_line = "   ".join(options)
    return "\n".join([item.question, *([in_a_line] if len(in_a_line) <= _LETTERS_A_LINE else options)])


def _gold(item: Item) -> str:
    return f"{item.gold}. {item.options[str(item.gold)]}" if item.options else item.target


def _strip(visuals: Sequence[Visual]) -> Image.Image:
    images = [image for visual in visuals for image in _shown(visual)]
    columns = 2 if len(images) == 4 else min(max(len(images), 1), 3)
    room = ((_WIDTH - _GAP * (columns - 1)) // columns, _TALLEST_IMAGE)
    return _grid([ImageOps.contain(image, room) for image in images], columns, _GAP)


def _shown(visual: Visual) -> list[Image.Image]:
    """Return an image, or some frames of a video from its first to its last."""
    if not isinstance(visual, Filming):
        return [visual.draw()]
    times = frame_times(visual.frames)
    chosen = np.linspace(0, len(times) - 1, min(len(times), _FRAMES_SHOWN)).round().astype(int)
    return [visual.draw_at(times[frame]) for frame in chosen]


def _text(text: str, colour: str, size: int = 13) -> Image.Image:
    text = unicodedata.normalize("NFKC", text)  # Pillow's font has no "²".
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, _LETTERS_A_LINE)]
    line_height = math.ceil(1.3 * size)
    image = Image.new("RGB", (_WIDTH, line_height * len(lines)), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((0, number * line_height), line, colour, font(size))
    return image


def _grid(images: Sequence[Image.Image], columns: int, gap: int, border: int = 0) -> Image.Image:
    """Lay out images in columns of one width. Each row is as tall as its tallest."""
    if not images:
        return Image.new("RGB", (1, 1), "white")
    rows = [images[start : start + columns] for start in range(0, len(images), columns)]
    heights = [max(image.height for image in row) + gap for row in rows]
    width = max(image.width for image in images) + gap
    grid = Image.new("RGB", (width * len(rows[0]) - gap, sum(heights) - gap), "white")
    for number, row in enumerate(rows):
        for column, image in enumerate(row):
            grid.paste(image, (column * width, sum(heights[:number])))
    return ImageOps.expand(grid, border, "white")
