"""Write a command's output files: whole or not at all, and never over a file that it did not write."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.locations import state_folder
from spatial_tasks.files.storage import replacing, sha256_of
from spatial_tasks.record import Record

OutputKind = Literal["figure", "list of ids", "part of SpatialCorpus", "report", "file of Records", "table"]


def record_lines(records: Iterable[Record]) -> Iterator[str]:
    return (json.dumps(record.stored()) + "\n" for record in records)


def write_records(records: Iterable[Record], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    write_text(record_lines(records), path, "file of Records", inputs=inputs)


def write_text(pieces: Iterable[str], path: Path, kind: OutputKind, *, inputs: Sequence[Path] = ()) -> None:
    write_bytes((piece.encode(errors="replace") for piece in pieces), path, kind, inputs=inputs)


def write_bytes(pieces: Iterable[bytes], path: Path, kind: OutputKind, *, inputs: Sequence[Path] = ()) -> None:
    """Write a file. One that is there already must be an output of this kind, as we left it, or have these bytes."""
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise SpatialTasksError(f"Writing {path} would overwrite a file that is being read. Give another name.")
    is_device = path.exists() and not path.is_file()  # Such as /dev/stdout.
    digest = hashlib.sha256()
    try:
        with path.open("wb") if is_device else replacing(path.resolve()) as file:
            for piece in pieces:
                digest.update(piece)
                file.write(piece)
            if is_device:
                return
            earlier = sha256_of(path) if path.is_file() and path.stat().st_size else None
            if earlier not in (None, digest.hexdigest()) and not _note(kind, earlier).exists():
                raise SpatialTasksError(
                    f"{path} exists, and is not known to be a {kind} that spatial-tasks wrote and nobody has "
                    "changed. Give another name, or delete it."
                )
    except OSError as error:
        raise SpatialTasksError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
    with suppress(OSError):
        note = _note(kind, digest.hexdigest())
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Give a folder to write in, which becomes `folder` once it is whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SpatialTasksError(f"{folder} is not an empty folder. Give --output a new one.")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=folder.parent) as scratch:
            partial = Path(scratch, "export")
            partial.mkdir()
            yield partial
            if folder.exists():
                folder.rmdir()
            shutil.move(partial, folder)
    except OSError as error:
        raise SpatialTasksError(f"Cannot write {folder}: {error.strerror}. Give --output another folder.") from error


def _note(kind: OutputKind, sha256: str | None) -> Path:
    """Return the empty file by which we remember an output."""
    return state_folder("outputs") / f"{kind.replace(' ', '-')}-{sha256}"
