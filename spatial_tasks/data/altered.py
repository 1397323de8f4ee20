"""Images that we change, for a condition or a setting."""

import hashlib
from collections.abc import Callable, Iterable

from PIL import Image

from spatial_tasks.data.http import Download
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.images import encode_jpeg, encode_png
from spatial_tasks.data.media import Inspection, Media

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


def as_jpeg(pixels: Image.Image, original: StoredImage, *, change: str, quality: int) -> StoredImage:
    """Store the `pixels` that a `change` made of an image."""
    return _copy(encode_jpeg(pixels, quality=quality), original, change)


def as_png(pixels: Image.Image, original: StoredImage, *, change: str) -> StoredImage:
    return _copy(encode_png(pixels), original, change)


def _copy(data: bytes, original: StoredImage, change: str) -> StoredImage:
    """Hash the original and the change, since the new bytes depend on the versions of the libraries."""
    pixels_hash = hashlib.sha256(f"{original.digest} {change}".encode()).hexdigest()
    return StoredImage(data, original.where, pixels_hash=pixels_hash, moment=original.moment)
