"""The files that hold saved replies: one for each process of each attempt at a run.

A file has a line about the run, and then a line for each batch of replies. It is only ever added to.
"""

import json
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, RunInfo
from spatial_tasks.running.received import Received

FORMAT_VERSION = 2
UNFINISHED, CACHED, SET_ASIDE = ".replies", ".cached-replies", ".unused-replies"
"""The endings of an unfinished run's files, of a cache's, and of those that a user chose not to resume."""

_PREFIX = ".spatial-tasks-"
_NAME = re.compile(rf"{re.escape(_PREFIX)}(?P<attempt>(?P<task>.+)-[0-9a-f]{{16}}(?:\.\w+)?)-\d+\.[\w-]+")


class Heading(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    origin: Origin
    run: RunInfo


class Saved(BaseModel, frozen=True):
    """A reply with its request. Format 1 has only `name` and `received`."""

    name: str
    received: Received
    item: Item | None = None
    repeats: int = 1
    prompt: str | None = None
    words: str | None = None


class Contents(NamedTuple):
    heading: Heading | None
    """None in format 1, and in a file that got no reply."""
    replies: list[Saved]
    """In the order in which they came."""


def check_folder(folder: Path, argument: str) -> None:
    """Refuse a folder in which a run could not be saved. `argument` is how the user named it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SpatialTasksError(
            f"The results could not be saved in {folder}: {error.strerror}. Give {argument} a writable folder."
        ) from error


class Journal:
    """The file to which this process adds replies. A lock shows that it is in use."""

    def __init__(self, folder: Path, stem: str, attempt: str, rank: int, suffix: str) -> None:
        self.path = folder / f"{_PREFIX}{stem}.{attempt}-{rank}{suffix}"
        self._writing, self._held = threading.Lock(), ExitStack()
        self._file: BinaryIO | None = None
        self._is_closed = False

    def write(self, heading: Heading, replies: Sequence[Saved]) -> None:
        """Save a batch whole or not at all, so that a resumed run has the same batches."""
        line = json.dumps([saved.model_dump(exclude_defaults=True) for saved in replies])
        with self._writing:
            if self._is_closed:
                return
            try:
                if not self._file:
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    self._held.enter_context(unless_in_use(self.path))
                    self._file = self.path.open("ab")
                    self._file.write(json.dumps(heading.model_dump()).encode())
                self._file.write(f"\n{line}".encode())
                self._file.flush()
            except OSError as error:
                self._is_closed = True
                warn(
                    f"replies cannot be saved in {self.path.parent} as they come ({error}), so this run cannot be "
                    "resumed. Give it a writable folder with space."
                )

    def close(self) -> None:
        with self._writing, self._held, suppress(OSError):
            self._is_closed = True
            if self._file:
                self._file.close()


@contextmanager
def unless_in_use(file: Path) -> Iterator[bool]:
    """Hold a file's lock. Give False if a running process has it."""
    lock = FileLock(f"{file}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    except (OSError, NotImplementedError):  # Some shared disks have no locks.
        pass
    try:
        yield True
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


def attempts_in(folder: Path, stem: str, suffix: str) -> list[list[Path]]:
    """Return the files of each attempt whose name starts with `stem`, the latest attempt first."""
    attempts: dict[str, list[Path]] = defaultdict(list)
    times: dict[str, int] = {}
    for file in sorted(folder.glob(f"{_PREFIX}{stem}*{suffix}")):
        with suppress(FileNotFoundError):  # Its run has just finished.
            if match := _NAME.fullmatch(file.name):
                times[match["attempt"]] = file.stat().st_mtime_ns
                attempts[match["attempt"]].append(file)
    return [attempts[name] for name in sorted(attempts, key=times.__getitem__, reverse=True)]


def files_of_attempt(file: Path) -> list[Path]:
    """Return a file and those that the other processes of its attempt wrote."""
    match = _NAME.fullmatch(file.name)
    return sorted(file.parent.glob(f"{_PREFIX}{match['attempt']}-*{file.suffix}")) if match else [file]


def task_of(file: Path) -> str | None:
    return match["task"] if (match := _NAME.fullmatch(file.name)) else None


def read(file: Path) -> Contents:
    """Read a file of any format. A line that was cut off is passed over."""
    try:
        first, *lines = file.read_bytes().split(b"\n")
    except FileNotFoundError:
        return Contents(None, [])
    except OSError as error:
        raise SpatialTasksError(f"Cannot read the replies in {file}: {error.strerror}. Mend that.") from error
    heading, replies = None, list[Saved]()
    with suppress(ValueError):  # Format 1 starts with a random name.
        heading = Heading.model_validate(json.loads(first))
    if heading and heading.format_version > FORMAT_VERSION:
        raise SpatialTasksError(f"{file} was written by a later release. Upgrade spatial-tasks.")
    for line in lines:
        with suppress(ValueError, TypeError):
            batch = json.loads(line)
            if isinstance(batch, dict):  # Format 1.
                batch = [{"name": name, "received": received} for name, received in batch.items()]
            replies += list(map(Saved.model_validate, batch))
    return Contents(heading, replies)
