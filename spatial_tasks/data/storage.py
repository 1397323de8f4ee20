"""Write to the cache so that a file is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from spatial_tasks.errors import SpatialTasksError


class CacheError(SpatialTasksError):
    """The fault lies with the cache, and not with what was being put in it."""


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Hold the lock on a cache folder, and explain any failure to write there.

    The operating system frees the lock of a killed process.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            yield
    except OSError as error:
        raise CacheError(
            f"Cannot write to {folder}: {error.strerror or error}. Free some space, or set "
            "SPATIAL_TASKS_CACHE to a writable folder, and run again. Finished files are kept."
        ) from error


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + ".part")


def write_whole(path: Path, data: bytes) -> None:
    """Call with the folder's lock held."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
