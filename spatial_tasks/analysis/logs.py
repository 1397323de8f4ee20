"""Read the replies out of a file: lmms-eval samples, Records, or a plain table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.record import Record, load_record
from spatial_tasks.textfiles import clean_id, json_rows, read_text

_SAMPLES_NAME = re.compile(r"_samples_(.+)\.jsonl$")


@dataclass(frozen=True)
class Reply:
    """A reply, and whatever its file says about the question: a Record, an id, or a place in the task."""

    where: str
    text: str
    task: str | None = None
    id: str | None = None
    record: Record | None = None
    rotation: int | None = None
    position: int | None = None
    prompt: str | None = None
    target: str | None = None


def read_replies(path: Path) -> Iterator[Reply]:
    name = _SAMPLES_NAME.search(path.name)
    empty = True
    for where, row in json_rows(read_text(path), str(path), allow_cut_end=True):
        empty = False
        yield _reply(row, where, name[1] if name else None)
    if empty:
        raise SpatialTasksError(f"{path} holds no replies. Check that the run finished and wrote this file.")


def _reply(row: dict[str, Any], where: str, task_in_name: str | None) -> Reply:
    stored = row.get("record", row)
    if isinstance(stored, dict) and "format_version" in stored:
        record = load_record(stored, where)
        return Reply(where, record.response, record.task, record.id, record, record.rotation)
    if "doc_id" in row and "filtered_resps" in row:  # As `--predict_only` writes them.
        text = _text(row.get("resps", row["filtered_resps"]), where)
        return Reply(
            where, text, task_in_name, position=row["doc_id"], prompt=row.get("input"), target=row.get("target")
        )
    fields = {key.strip().lower(): value for key, value in row.items()}
    if fields.get("id") is None or "response" not in fields:
        advice = (
            "This is lmms-eval's summary. Give the *_samples_*.jsonl file that --log_samples writes."
            if "results" in row
            else "Each row needs the fields id and response, unless the file is lmms-eval's samples."
        )
        raise SpatialTasksError(f"{where} has no id and response (its fields: {some(row, 8) or 'none'}). {advice}")
    rotation = None if fields.get("rotation") is None else clean_id(fields["rotation"])
    if rotation is not None and not rotation.isdecimal():
        raise SpatialTasksError(f"{where}: the rotation is {rotation!r}. Give a whole number, from 0.")
    text = _text(fields["response"], where)
    return Reply(where, text, id=clean_id(fields["id"]), rotation=None if rotation is None else int(rotation))


def _text(value: object, where: str) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        raise SpatialTasksError(f"{where}: the response is {value!r:.60}. Give one text for each question.")
    # Data frames store an empty reply as null or NaN, and the reply "3" as 3.0.
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
