"""Take off the bars that pad an image to a square, whatever their colour."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, ImageStat

_WORKING_PX = 256
# In levels of 255. JPEG leaves ripples in a bar, most of all beside the image.
_MOST_RANGE_AT_THE_EDGE, _MOST_FROM_THE_COLOUR = 24, 7
_LEAST_SHARE_LEFT = 0.15


def without_bars(image: Image.Image) -> list[Image.Image]:
    """Return what may have been padded: the middle between two equal bars, or what is above or left of one bar."""
    has_bar_below, has_bar_on_the_right = _is_plain(_bottom_edge(image)), _is_plain(_right_edge(image))
    if not (has_bar_below or has_bar_on_the_right):
        return []
    pixels = np.asarray(image.reduce(max(1, min(image.size) // _WORKING_PX)))
    parts = []
    if has_bar_below:
        parts += [pixels[rows] for rows in _between_bars(pixels)]
    if has_bar_on_the_right:
        parts += [pixels[:, columns] for columns in _between_bars(pixels.swapaxes(0, 1))]
    return [Image.fromarray(part) for part in parts]


def with_unseen_bars(image: Image.Image) -> list[Image.Image]:
    """Return the image padded with its own background, if it has one. Nothing would show where such bars end."""
    edge = _bottom_edge(image) if image.width > image.height else _right_edge(image)
    if image.width == image.height or not _is_plain(edge):
        return []
    colour = tuple(map(int, ImageStat.Stat(edge).median))
    return [ImageOps.pad(image, (_WORKING_PX, _WORKING_PX), color=colour)]


def _between_bars(lines: NDArray[np.uint8]) -> list[slice]:
    colour = np.median(lines[-1], axis=0).astype(np.int16)
    differs = np.abs(lines - colour).mean(axis=(1, 2)) > _MOST_FROM_THE_COLOUR
    before, after = int(differs.argmax()), int(differs[::-1].argmax())
    if not after:
        return []
    # One more line goes with each bar, since resizing blends the two there.
    spans = []
    if before:
        bar = min(before, after) + 1  # A wider one includes some of the image, such as a white sky.
        spans.append(slice(bar, len(lines) - bar))
    if after > 2 * before:
        spans.append(slice(0, len(lines) - after - 1))
    return [span for span in spans if span.stop - span.start >= _LEAST_SHARE_LEFT * len(lines)]


def _bottom_edge(image: Image.Image) -> Image.Image:
    return image.crop((0, image.height - 1, image.width, image.height))


def _right_edge(image: Image.Image) -> Image.Image:
    return image.crop((image.width - 1, 0, image.width, image.height))


def _is_plain(edge: Image.Image) -> bool:
    return bool(np.ptp(np.asarray(edge.convert("L"))) <= _MOST_RANGE_AT_THE_EDGE)
