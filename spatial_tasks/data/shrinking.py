"""Shrink an image to a number of pixels."""

import io
import math

from PIL import Image

from spatial_tasks.data.altered import in_the_format_of
from spatial_tasks.data.image_files import StoredImage


def shrunk(image: StoredImage, max_pixels: int) -> StoredImage:
    """Return the image itself if it is small enough, or else an upright copy of the same shape that is."""
    if math.prod(_stored_size(image)) <= max_pixels:
        return image
    pixels = image.decoded()
    width, height = _size_within(pixels.size, max_pixels)
    smaller = pixels.resize((width, height), Image.Resampling.LANCZOS)
    return in_the_format_of(image, smaller, change=f"shrunk to {width}x{height}")


def _stored_size(image: StoredImage) -> tuple[int, int]:
    try:
        with Image.open(io.BytesIO(image.data)) as header:
            return header.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return image.decoded().size  # Decoding it says what is wrong.


def _size_within(size: tuple[int, int], max_pixels: int) -> tuple[int, int]:
    width, height = size

    def side(this: int, other: int) -> int:
        return min(max(math.isqrt(max_pixels * this // other), 1), max_pixels)

    return side(width, height), side(height, width)
