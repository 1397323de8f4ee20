"""Images that save themselves as PNG quickly.

The host's API wrappers call `save(format="PNG")` on each image in turn, on the one thread that sends requests, and at
Pillow's default level that caps a run against a fast endpoint. PNG is lossless at any level.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PIL import Image

from spatial_tasks.data.images import encode_png

_HOST_LIMIT = 20 << 20  # Above this some wrappers shrink an image, so the smaller, slower file may be needed.
_MOST_THREADS = 8


class _Question:
    """The first image to be saved has all of its question's images encoded at once. A local model saves none."""

    def __init__(self, images: Sequence[Image.Image]) -> None:
        self.images = images
        self._encoded: list[bytes] = []

    def png(self, number: int) -> bytes:
        if not self._encoded:
            with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
                self._encoded = list(pool.map(encode_png, self.images))
        return self._encoded[number]


class _QuickPng(Image.Image):
    _place: tuple[_Question, int] | None = None  # None in an unpickled copy.

    def save(self, fp: Any, format: str | None = None, **params: Any) -> None:
        if self._place and (format or "").upper() == "PNG" and not params and hasattr(fp, "write"):
            question, number = self._place
            # It shares the original's pixels and is read-only, so Pillow gives it new ones before any change.
            if self.im is question.images[number].im and len(data := question.png(number)) <= _HOST_LIMIT:
                fp.write(data)
                return
        super().save(fp, format, **params)


def quick_to_save(images: Sequence[Image.Image]) -> list[Image.Image]:
    """The same pixels. `images` are those of one question, and must not be changed afterwards."""
    question = _Question(images)
    wrapped: list[Image.Image] = []
    for number, image in enumerate(images):
        twin = image._new(image.im)
        twin.__class__ = _QuickPng
        assert isinstance(twin, _QuickPng)
        twin.readonly, twin._place = 1, (question, number)
        wrapped.append(twin)
    return wrapped
