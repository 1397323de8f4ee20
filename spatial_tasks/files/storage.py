"""Write to the cache so that a file is either whole or absent, and check that it is."""

import atexit
import glob
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Literal

from filelock import FileLock, Timeout

from spatial_tasks.errors import SpatialTasksError, warn

_PATIENCE_S = 30
_SAMPLE_BYTES = 4096


class CacheError(SpatialTasksError):
    """The fault lies with the cache, and not with what was being put in it."""


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Hold the lock on a cache folder, and explain any failure to write there.

    The operating system frees the lock of a killed process.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock")
        try:
            held = lock.acquire(timeout=_PATIENCE_S)
        except Timeout:
            warn(f"waiting for another process to finish writing to {folder}.")
            held = lock.acquire()
        with held:
            yield
    except OSError as error:
        raise CacheError(
            f"Cannot write to {folder}: {error.strerror or error}. Free some space, or set "
            "SPATIAL_TASKS_CACHE or SPATIAL_TASKS_STATE to a writable folder, and run again. Finished files are kept."
        ) from error


def writable(folder: Path) -> Path:
    """Return the folder, or where this node may only read it, a temporary one that lasts as long as the process."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110
    if os.access(nearest, os.W_OK):
        return folder
    return _scratch() / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="spatial-tasks-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    warn(f"the cache is read-only, or the state folder is, so what they lack is kept in {folder} during this run.")
    return Path(folder)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Give a file to write to, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Delete what killed processes have left of `replacing` this file."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        partial.unlink(missing_ok=True)


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def checksum(file: IO[bytes], algorithm: Literal["sha256", "md5"]) -> str:
    """Hash a file that may be too large to hold in memory."""
    digest = hashlib.new(algorithm, usedforsecurity=False)
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return checksum(file, "sha256")


def samples_of(path: Path, count: int) -> bytes:
    """Read about `count` evenly spaced blocks of a file that takes too long to hash whole."""
    size, blocks = path.stat().st_size, []
    with path.open("rb") as file:
        for start in range(0, size, max(_SAMPLE_BYTES, size // count)):
            file.seek(start)
            blocks.append(file.read(_SAMPLE_BYTES))
    return b"".join(blocks)
