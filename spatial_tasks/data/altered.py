"""Images that we change, for a condition or a setting."""

import hashlib
from collections.abc import Callable, Iterable

from PIL import Image

from spatial_tasks.data.http import Download
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.images import JPEG_START, encode_jpeg, encode_png
from spatial_tasks.data.media import Inspection, Media

_QUALITY = 90

Alteration = Callable[[str, list[StoredImage]], list[StoredImage]]
"""Takes a path without its prefix, and the images that it stands for."""


class Altered(Media):
    """The images of another Media, and under their paths with `prefix`, what `alter` makes of them."""

    def __init__(self, media: Media, prefix: str, alter: Alteration) -> None:
        self._media, self._prefix, self._alter = media, prefix, alter

    def prepare(self, paths: Iterable[str]) -> None:
        self._media.prepare(self._originals(paths))

    def inspect(self, paths: Iterable[str]) -> Inspection:
        return self._media.inspect(self._originals(paths))

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        return self._media.survey(None if paths is None else self._originals(paths))

    def stored(self, path: str) -> list[StoredImage]:
        original = path.removeprefix(self._prefix)
        images = self._media.stored(original)
        return images if original == path else self._alter(original, images)

    def _originals(self, paths: Iterable[str]) -> list[str]:
        return sorted({path.removeprefix(self._prefix) for path in paths})


def in_the_format_of(original: StoredImage, pixels: Image.Image, *, change: str) -> StoredImage:
    """Store the `pixels` that a `change` made of an image: as JPEG if it was one, and otherwise without loss.

    The original and the change are hashed, since the new bytes depend on the versions of the libraries.
    """
    data = encode_jpeg(pixels, quality=_QUALITY) if original.data.startswith(JPEG_START) else encode_png(pixels)
    pixels_hash = hashlib.sha256(f"{original.digest} {change}".encode()).hexdigest()
    return StoredImage(data, original.where, pixels_hash=pixels_hash, moment=original.moment)
