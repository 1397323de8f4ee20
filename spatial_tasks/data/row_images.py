"""Images that a table holds in its rows. Each row's are unpacked into the cache when they are first needed."""

import base64
import binascii
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from spatial_tasks.data.bundles import read_bundle, write_bundle
from spatial_tasks.data.image_files import StoredImage, corrupt
from spatial_tasks.data.images import ImageError, check_image
from spatial_tasks.data.media import Inspection, Media
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files import storage

_BASE64 = re.compile(r"[A-Za-z0-9+/]{32,}={0,2}")


class RowImages(Media):
    cache: Path
    where: str
    remedy: str
    """What to do about a row that has no images."""
    is_at_hand = True
    """Whether the table can be read with no request."""

    @abstractmethod
    def place(self, path: str) -> tuple[str, slice]:
        """Return the id of the row that a media path means, and which of its images."""

    @abstractmethod
    def bundle_name(self, id_: str) -> str: ...

    @abstractmethod
    def rows_with(self, ids: set[str]) -> Iterator[tuple[str, list[bytes]]]:
        """Yield the id and images of these rows, and of any others that are worth keeping."""

    def prepare(self, paths: Iterable[str]) -> None:
        wanted = sorted(set(paths))
        self.unpack(wanted)
        inspection = self._inspect(wanted)
        if ids := [self.place(path)[0] for path in inspection.missing]:
            raise SpatialTasksError(f"Missing media: {self.where} has no images for the id {some(ids)}. {self.remedy}")
        if inspection.unreadable:
            raise corrupt(inspection.unreadable)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        wanted = sorted(set(paths))
        if self.is_at_hand:
            self.unpack(wanted)
        return self._inspect(wanted)

    def stored(self, path: str) -> list[StoredImage]:
        if not (images := self._images(path)):
            self.prepare([path])
            images = self._images(path)
        return [StoredImage(image, f"id {self.place(path)[0]} in {self.where}") for image in images]

    def unpack(self, paths: list[str]) -> None:
        if self.packed(paths):
            with storage.writing_to(self._folder()):
                if ids := self.packed(paths):  # Another process may have held the lock to unpack them.
                    for id_, images in tqdm(self.rows_with(ids), "Unpacking", unit="row", delay=2):
                        write_bundle(self._bundle(id_), images)

    def packed(self, paths: Iterable[str]) -> set[str]:
        """Return the ids of the rows that have yet to be unpacked."""
        return {id_ for id_, _ in map(self.place, paths) if read_bundle(self._bundle(id_)) is None}

    def _images(self, path: str) -> list[bytes]:
        id_, which = self.place(path)
        return (read_bundle(self._bundle(id_)) or [])[which]

    def _bundle(self, id_: str) -> Path:
        name = self.bundle_name(id_)
        if (self.cache / name).is_file():
            return self.cache / name
        return self._folder() / name

    def _folder(self) -> Path:
        return storage.writable(self.cache) if self.is_at_hand else self.cache

    def _inspect(self, paths: list[str]) -> Inspection:
        inspection = Inspection()
        for path in tqdm(paths, "Checking media", unit="question", delay=2):
            if not (images := self._images(path)):
                inspection.missing.append(path)
            for number, image in enumerate(images, start=1):
                try:
                    check_image(image)
                except ImageError as error:
                    inspection.unreadable.append(
                        f"image {number} of id {self.place(path)[0]} in {self.where} ({error})"
                    )
        return inspection


def images_in(cell: str | list[Any] | None) -> list[bytes]:
    """Read base64 texts, plain bytes, or the `datasets` library's form. Any other is left empty, and so is corrupt."""
    if isinstance(cell, str):
        return list(map(_from_base64, _BASE64.findall(cell)))
    images = (image["bytes"] if isinstance(image, dict) else image for image in cell or ())
    return [image if isinstance(image, bytes) else b"" for image in images]


def _from_base64(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except binascii.Error:
        return b""
