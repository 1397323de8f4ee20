"""Several encoded images in one cache file, so that they are there together or not at all."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

from spatial_tasks.files import storage


def write_bundle(path: Path, images: Sequence[bytes]) -> None:
    with storage.replacing(path) as file, zipfile.ZipFile(file, "w") as bundle:
        for number, image in enumerate(images):
            bundle.writestr(str(number), image)


def read_bundle(path: Path) -> list[bytes] | None:
    """Return a bundle's images, or None if it is absent or damaged and so must be made again."""
    try:
        with zipfile.ZipFile(path) as bundle:
            return [bundle.read(member) for member in bundle.infolist()]
    except (OSError, EOFError, zipfile.BadZipFile):
        return None
