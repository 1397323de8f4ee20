"""Write a command's output files, whole or not at all."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import Record


def write_records(records: Iterable[Record], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    write_text((json.dumps(record.stored()) + "\n" for record in records), path, inputs=inputs)


def write_text(pieces: Iterable[str], path: Path, *, inputs: Sequence[Path] = ()) -> None:
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise SpatialTasksError(f"Writing {path} would overwrite a file that is being read. Give another name.")
    special = path.exists() and not path.is_file()  # Such as /dev/stdout.
    target = path if special else path.resolve()
    partial = target if special else target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
                file.writelines(pieces)
            if not special:
                partial.replace(target)
        finally:
            if not special:
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise SpatialTasksError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
