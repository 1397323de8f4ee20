"""A decoded image as a file, for a host that takes only paths."""

import hashlib
import io
from pathlib import Path

from PIL import ExifTags, Image

from spatial_tasks.data import storage
from spatial_tasks.data.images import Decoded, encode_png
from spatial_tasks.data.locations import cache_folder

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}


def image_file(image: Image.Image, benchmark: str) -> Path:
    """A file that gives these very pixels however it is opened. Where the original does, nothing is encoded."""
    source, path = (image.source, image.path) if isinstance(image, Decoded) else (b"", None)
    suffixes = _plain_suffixes(source)
    if path and path.suffix.lower() in suffixes:
        return path.absolute()
    digest = hashlib.sha256(source or str(image.size).encode() + image.tobytes()).hexdigest()
    file = cache_folder(benchmark).absolute() / "files" / digest[:2] / (digest + (suffixes[0] if suffixes else ".png"))
    if not file.is_file():
        file = storage.writable(file.parent) / file.name
        with storage.writing_to(file.parent):
            if not file.is_file():
                storage.write_whole(file, plain_bytes(image))
    return file


def plain_bytes(image: Image.Image) -> bytes:
    """The content of such a file."""
    return image.source if isinstance(image, Decoded) and _plain_suffixes(image.source) else encode_png(image)


def _plain_suffixes(source: bytes) -> tuple[str, ...]:
    """Empty unless the bytes are opaque, upright RGB in a format that every wrapper takes."""
    if not source:
        return ()
    with Image.open(io.BytesIO(source)) as image:
        plain = image.mode == "RGB" and not image.has_transparency_data
        upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
        return _SUFFIXES.get(image.format or "", ()) if plain and upright else ()
