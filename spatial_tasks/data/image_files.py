"""An image as it is stored, and the forms in which hosts take it."""

import hashlib
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from PIL import ExifTags, Image

from spatial_tasks.data.images import ImageError, decode_image, encode_png
from spatial_tasks.data.metadata import without_metadata
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}


class Moment(NamedTuple):
    """When a frame is shown."""

    seconds: float
    """From the start of its video."""
    duration: float
    """The whole video's, in seconds."""


@dataclass(frozen=True)
class StoredImage:
    data: bytes
    where: str
    """Its place, for use in messages."""
    path: Path | None = None
    """The file that holds these bytes and nothing else, if there is one."""
    follows_exif: bool = False
    """Whether it is turned as its EXIF orientation says. The benchmarks give coordinates in the stored pixels."""
    pixels_hash: str | None = None
    """For an image that we drew, whose bytes depend on the encoder's version."""
    moment: Moment | None = None
    """For a frame that we took from a video."""

    @classmethod
    def drawn(
        cls, image: Image.Image, moment: Moment | None = None, *, encode: Callable[[Image.Image], bytes] = encode_png
    ) -> "StoredImage":
        pixels_hash = hashlib.sha256(f"{image.size}".encode() + image.tobytes()).hexdigest()
        return cls(encode(image), "a generated image", pixels_hash=pixels_hash, moment=moment)

    @cached_property
    def digest(self) -> str:
        return self.pixels_hash or hashlib.sha256(self.data).hexdigest()

    def decoded(self) -> Image.Image:
        try:
            return decode_image(self.data, follows_exif=self.follows_exif)
        except ImageError as error:
            raise corrupt([f"{self.where} ({error})"]) from error

    @cached_property
    def plain_suffixes(self) -> tuple[str, ...]:
        """Empty unless the bytes give the `decoded` pixels however they are opened: opaque, upright RGB."""
        try:
            with Image.open(io.BytesIO(self.data)) as image:
                plain = image.mode == "RGB" and not image.has_transparency_data and getattr(image, "n_frames", 1) == 1
                upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
                return _SUFFIXES.get(image.format or "", ()) if plain and upright else ()
        except OSError:  # Decoding it says what is wrong.
            return ()

    def plain_bytes(self) -> bytes:
        """Return a JPEG or PNG with exactly the `decoded` pixels.

        It has no metadata, such as a GPS position. Where the stored bytes are such an image, nothing is encoded.
        """
        return without_metadata(self.data) if self.plain_suffixes else encode_png(self.decoded())

    def plain_file(self, benchmark: str) -> Path:
        """Return a file with the `plain_bytes`, for a host that takes only paths."""
        data = self.plain_bytes() if self.plain_suffixes else self.data
        if self.path and self.path.suffix.lower() in self.plain_suffixes and data == self.data:
            return self.path.absolute()
        marker = b"exif" if self.follows_exif else b""
        digest = hashlib.sha256(data + marker).hexdigest()
        suffix = next(iter(self.plain_suffixes), ".png")
        return cached_file(benchmark, digest + suffix, self.plain_bytes)


class _Digested(Protocol):
    @property
    def digest(self) -> str: ...


def cached_file(benchmark: str, name: str, content: Callable[[], bytes]) -> Path:
    """Return a file in a benchmark's cache, whose `name` is a hash of its content. It is written if it is not there."""
    file = cache_folder(benchmark).absolute() / "files" / name[:2] / name
    if not file.is_file():
        file = storage.writable(file.parent) / file.name
        with storage.writing_to(file.parent):
            if not file.is_file():
                storage.write_whole(file, content())
    return file


def images_checksum(images: Iterable[_Digested]) -> str:
    """Hash a question's images and clips in their order. With none, it is empty."""
    hashes = "".join(image.digest for image in images)
    return hashlib.sha256(bytes.fromhex(hashes)).hexdigest()[:16] if hashes else ""


def corrupt(problems: list[str], *, were_fetched: bool = False) -> SpatialTasksError:
    """Advise deleting only what we fetched. A user's own file may be the only copy."""
    remedy = "Delete it to have it fetched again" if were_fetched else "Replace it with a good copy"
    return SpatialTasksError(f"Corrupt image or video: {some(problems)}. {remedy}.")
