"""Write a command's output files, whole or not at all."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from spatial_tasks.data.storage import replacing
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import Record


def write_records(records: Iterable[Record], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    write_text((json.dumps(record.stored()) + "\n" for record in records), path, inputs=inputs)


def write_text(pieces: Iterable[str], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    write_bytes((piece.encode(errors="replace") for piece in pieces), path, inputs=inputs)


def write_bytes(pieces: Iterable[bytes], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise SpatialTasksError(f"Writing {path} would overwrite a file that is being read. Give another name.")
    is_device = path.exists() and not path.is_file()  # Such as /dev/stdout.
    try:
        with path.open("wb") if is_device else replacing(path.resolve()) as file:
            file.writelines(pieces)
    except OSError as error:
        raise SpatialTasksError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
