"""Put a run's predictions and Records in the model's folder, without losing those of another run."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.outputs import record_lines
from spatial_tasks.files.storage import sha256_of, write_whole
from spatial_tasks.logs.reading import read_replies
from spatial_tasks.record import Record
from spatial_tasks.run_key import key_of
from spatial_tasks.scoring import needs_asking_again


def save_run(records: Sequence[Record], predictions: Path, written: Path | None = None) -> None:
    """Write the Records beside the predictions. `written` is a file of the host's that is to become those."""
    path = _records_path(predictions, records)
    try:
        with FileLock(predictions.with_name(".spatial-tasks.lock")):
            has_records = any(file.name.startswith(f"{predictions.stem}_records") for file in path.parent.iterdir())
            if written and predictions.exists() and not has_records:
                _set_aside(predictions)
            if path.exists() and not _replies_in(path) <= _replies(records):
                _set_aside(path)
            write_whole(path, "".join(record_lines(records)).encode())
            if written:
                write_whole(predictions, written.read_bytes())
    except OSError as error:
        raise SpatialTasksError(
            f"Cannot write {path}: {error.strerror}. Mend that and run the command again, which keeps the replies."
        ) from error


def _records_path(predictions: Path, records: Sequence[Record]) -> Path:
    """Name the Records' file after the questions that were asked, so that the jobs of an array each have one."""
    asked = sorted({record.id for record in records})
    part = "" if len(asked) == records[0].task_size else "_" + hashlib.sha256(str(asked).encode()).hexdigest()[:8]
    return predictions.with_name(f"{predictions.stem}_records{part}.jsonl")


def _set_aside(path: Path) -> None:
    path.replace(path.with_stem(f"{path.stem}_earlier_{sha256_of(path):.8}"))


def _replies_in(path: Path) -> set[object]:
    try:
        return _replies([reply.record for reply in read_replies(path) if reply.record])
    except SpatialTasksError:
        return {path}


def _replies(records: Sequence[Record]) -> set[object]:
    real = (record for record in records if not needs_asking_again(record.response, record.truncated))
    return {(r.id, r.rotation, r.response, r.images, frozenset(key_of(r, r).settings().items())) for r in real}
