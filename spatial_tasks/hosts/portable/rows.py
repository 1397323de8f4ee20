"""A task's requests as an export holds them."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from tqdm import tqdm

from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.item import Item, MediaPath
from spatial_tasks.logs.portable import Exported
from spatial_tasks.tasks import Task


class ImageFile(NamedTuple):
    name: str
    """The SHA-256 of `data`, and a suffix."""
    data: bytes


class ExportedRow(NamedTuple):
    exported: Exported
    parts: list[str | ImageFile]

    @property
    def images(self) -> list[ImageFile]:
        return [part for part in self.parts if isinstance(part, ImageFile)]


def rows_of(task: Task, requests: Sequence[Item]) -> Iterator[ExportedRow]:
    for item in tqdm(requests, "Exporting", unit="question", delay=1):
        prompt, parts = task.prompt(item), task.stored_parts(item)
        images = images_checksum(part for part in parts if isinstance(part, StoredImage))
        exported = Exported(
            origin=task.origin, item=item, prompt=prompt.text, images=images or None, media=task.media_digest
        )
        yield ExportedRow(exported, [part if isinstance(part, str) else _file(part) for part in parts])


def has_text_before_images(task: Task, requests: Sequence[Item]) -> bool:
    def is_image(part: str | MediaPath) -> bool:
        return isinstance(part, MediaPath)

    for item in requests:
        from_the_first_text = dropwhile(is_image, task.prompt(item).parts)
        if any(map(is_image, from_the_first_text)):
            return True
    return False


def _file(image: StoredImage) -> ImageFile:
    data = image.plain_bytes()
    return ImageFile(hashlib.sha256(data).hexdigest() + next(iter(image.plain_suffixes), ".png"), data)
