"""Read the replies out of a file: either host's output, Records, the authors' results, or a plain table."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, Json, ValidationError

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.predictions import flagged, restored, split_truncation
from spatial_tasks.logs.provenance import from_lmms, run_info, without_secrets
from spatial_tasks.logs.traces import split_trace
from spatial_tasks.record import Details, Judgement, Origin, Record, RunInfo, Trace, load_record
from spatial_tasks.scoring import DAMAGED
from spatial_tasks.tabular.files import file_rows
from spatial_tasks.tabular.text import clean_id

Originals = Mapping[tuple[str | None, int | None], str]
"""Replies by id and rotation."""

LARGEST_FILE = 2 << 30
# The first of these that a row has is used. The later ones are VLMEvalKit's and the SpatialScore authors'.
ID_FIELDS = ("id", "index")
REPLY_FIELDS = ("response", "prediction", "pred_answer")
_SAMPLES_NAME = re.compile(r"(?:^|_)samples_(.+)\.jsonl$")
# The same questions as other people's tasks.
_OUR_NAMES = {
    "mmsi_bench": "mmsi",
    "MMSI_Bench": "mmsi",
    "MMSIBench_wo_circular": "mmsi",
    "MMSI_Bench_Circular": "mmsi_circular",
}


@dataclass(slots=True)
class Reply:
    """A reply, and whatever its file says about the question: a Record, an id, a place in the task, or its words."""

    where: str
    text: str
    task: str | None = None
    id: str | None = None
    record: Record | None = None
    rotation: int | None = None
    position: int | None = None
    prompt: str | None = None
    """All that the model was told."""
    target: str | None = None
    question: str | None = None
    """From another program's file, whose ids may not be ours. It is held against the question that the id gives."""
    images: tuple[str, ...] = ()
    origin: Origin | None = None
    file: Path = Path()
    run: RunInfo | None = None
    trace: Trace | None = None
    judgements: dict[str, Judgement] | None = None
    truncated: bool | None = None
    input_tokens: int | None = None
    repeat: int = 0
    repeats: int = 1

    def take_text(self, stored: str) -> None:
        """Take the reply as VLMEvalKit stored it, with any marks of ours at its end."""
        text, self.trace = split_trace(stored)
        self.text, is_marked = split_truncation(text)
        self.truncated = is_marked or self.truncated

    def take_details(self, source: "Record | Details") -> None:
        for name in ("truncated", "input_tokens", "repeat", "repeats"):
            setattr(self, name, getattr(source, name))


class _Published(BaseModel):
    """What a row of a results data set says besides its id and reply."""

    origin: Json[Origin]
    run_info: Json[RunInfo] | None = None
    details: Json[Details] | None = Field(None, validation_alias="run_info")
    judgements: Json[dict[str, Judgement]] | None = None


def read_replies(path: Path, originals: Originals | None = None) -> Iterator[Reply]:
    """`originals` are VLMEvalKit's replies as they were before it wrote this file."""
    if path.is_file() and (size := path.stat().st_size) > LARGEST_FILE:
        raise SpatialTasksError(
            f"{path} has {size / 2**30:.1f} GB, and the limit is {LARGEST_FILE >> 30} GB. Check that it is a file "
            "of replies. If it is, split it: several files form one run."
        )
    task, run = task_in_name(path), None
    replies: list[Reply] = []
    for where, row in file_rows(path, (ID_FIELDS, REPLY_FIELDS), of_replies=True):
        if isinstance(row.get("logs"), list):  # lmms-eval's first layout: one object for a whole task.
            task = our_name((row.get("model_configs") or {}).get("task")) or task
            run = from_lmms(row.get("args"), row.get("model_configs"))
            replies += (_reply(each, f"{where}, log {n}", task) for n, each in enumerate(row["logs"], start=1))
        else:
            repeats = row.get("further_records") if "record" in row else None
            replies += (_reply(each, where, task) for each in (row, *(repeats or ())))
    if not replies:
        raise SpatialTasksError(f"{path} holds no replies. Check that the run finished and wrote this file.")
    run = run or run_info(path, replies[0].task)
    for reply in replies:
        reply.file, reply.run = path, reply.run or run
        if not (reply.record or reply.origin):  # Such as an agent's predictions, with only two columns kept.
            reply.take_text(reply.text)
    if replies[0].origin:
        _restore(replies, path, originals or {})
    return iter(replies)


def task_in_name(path: Path) -> str | None:
    if match := _SAMPLES_NAME.search(path.name):
        return our_name(match[1])
    return next((ours for theirs, ours in _OUR_NAMES.items() if f"_{path.stem}".endswith(f"_{theirs}")), None)


def our_name(task: str | None) -> str | None:
    return _OUR_NAMES.get(task or "", task)


def warn_of_damage(replies: Iterable[Reply]) -> None:
    if damaged := [reply for reply in replies if reply.text.startswith(DAMAGED)]:
        warn(
            f"{len(damaged):,} replies were damaged by a spreadsheet and count as failed (first in {damaged[0].where})."
            " Ask them again. VLMEvalKit keeps replies whole with PRED_FORMAT=tsv."
        )


def _restore(replies: list[Reply], path: Path, originals: Originals) -> None:
    """Our VLMEvalKit adapter keeps Records beside the predictions, with the replies and settings as they first were."""
    for reply in replies:
        reply.take_text(restored(reply.text, originals.get((reply.id, reply.rotation))))
    for file in sorted(file for file in path.parent.iterdir() if file.name.startswith(f"{path.stem}_records")):
        kept = {(other.id, other.rotation): other.record for other in read_replies(file)}
        for reply in replies:
            if record := kept.get((reply.id, reply.rotation)):
                reply.text = restored(reply.text, record.response)
                if reply.text == record.response and not record.failed:
                    reply.run, reply.trace = record.run or reply.run, reply.trace or record.trace
                    reply.truncated = reply.truncated or record.truncated


def _reply(row: Any, where: str, task: str | None) -> Reply:
    if not isinstance(row, dict):
        raise SpatialTasksError(f"{where} is {row!r:.60}, where a JSON object is needed. Mend it.")
    stored = row.get("record", row)
    if isinstance(stored, dict) and "format_version" in stored:
        record = load_record(stored, where)
        reply = Reply(where, record.response, record.task, record.id, record, record.rotation)
        reply.prompt, reply.run = record.prompt or _input(row), without_secrets(record.run)
        reply.trace, reply.judgements = record.trace, record.judgements
        reply.take_details(record)
        return reply
    if "doc_id" in row and "filtered_resps" in row:
        return _from_sample(row, where, task)
    fields = {key.strip().lower(): value for key, value in row.items()}
    id_field = next((name for name in ID_FIELDS if fields.get(name) not in (None, "")), None)
    reply_field = next((name for name in REPLY_FIELDS if name in fields), None)
    # This is more likely a data frame's row numbers than VLMEvalKit's ids.
    if (id_field, reply_field) == ("index", "response"):
        raise SpatialTasksError(f"{where} has no field id (its fields: {some(row, 8)}). Name the questions' ids `id`.")
    if isinstance(fields.get(id_field or ""), dict):
        raise SpatialTasksError(f"{where} holds whole columns. Save it with to_json(orient='records').")
    if not (id_field and reply_field):
        advice = (
            "This is lmms-eval's summary. Give the *_samples_*.jsonl file that --log_samples writes."
            if "results" in row
            else "Each row needs the fields id and response, unless the file is a host's own output."
        )
        raise SpatialTasksError(f"{where} has no id and response (its fields: {some(row, 8) or 'none'}). {advice}")
    rotation = clean_id(fields["rotation"]) if fields.get("rotation") not in (None, "") else None
    if rotation is not None and not rotation.isdecimal():
        raise SpatialTasksError(f"{where}: the rotation is {rotation!r}. Give a whole number, from 0.")
    reply = Reply(where, _text(fields[reply_field], where), task, clean_id(fields[id_field]))
    reply.rotation = None if rotation is None else int(rotation)
    if reply_field == "response":
        if "data_revision" in str(fields.get("origin", "")):  # A plain table may have a column of that name too.
            return _as_published(reply, fields)
        reply.text = unicodedata.normalize("NFC", reply.text)  # Saved decomposed, "À" would be the letter A.
        return reply
    reply.text = flagged(reply.text)
    if origin := _origin(str(fields.get("origin"))):
        reply.origin, reply.task, reply.prompt = origin, origin.task, fields.get("question")
    else:
        reply.question = str(fields.get("question") or "") or None
        reply.target = str(fields.get("gt_answer") or fields.get("answer") or "") or None
        images = fields.get("img_paths") or fields.get("image_paths")
        reply.images = tuple(map(str, images)) if isinstance(images, list) else ()
    return reply


def _as_published(reply: Reply, fields: dict[str, Any]) -> Reply:
    try:
        row = _Published.model_validate(fields)
    except ValidationError as error:
        raise SpatialTasksError(
            f"{reply.where} has a damaged {error.errors()[0]['loc'][0]}. Use the rows as they were published, or keep "
            "only id and response."
        ) from error
    reply.origin, reply.task, reply.run = row.origin, row.origin.task, without_secrets(row.run_info)
    reply.take_details(row.details or Details())
    reply.judgements = row.judgements or None
    return reply


def _from_sample(row: dict[str, Any], where: str, task: str | None) -> Reply:
    """lmms-eval's line with no Record: from --predict_only, or from another task that has our questions."""
    reply = Reply(where, _text(row.get("resps", row["filtered_resps"]), where), task, position=row["doc_id"])
    reply.prompt = reply.question = _input(row)
    reply.target = None if row.get("target") is None else str(row["target"])
    # Older layouts keep the document. In newer ones, an id is found only among what a metric returned.
    holders = [value for value in (row.get("doc"), *row.values()) if isinstance(value, dict)]
    found = next((holder[name] for holder in holders for name in (*ID_FIELDS, "question_id") if name in holder), None)
    reply.id = None if found is None else clean_id(found)
    return reply


def _input(row: dict[str, Any]) -> str | None:
    text = row.get("input") or row.get("arguments")
    while text and isinstance(text, list | dict):
        text = next(iter(text.values() if isinstance(text, dict) else text))
    return text if isinstance(text, str) else None


@lru_cache(maxsize=16)
def _origin(cell: str) -> Origin | None:
    try:
        return Origin.model_validate_json(cell)
    except ValidationError:
        return None


def _text(value: object, where: str) -> str:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list | dict):
        raise SpatialTasksError(f"{where}: the response is {value!r:.60}. Give one text for each question.")
    # Data frames store an empty reply as null or NaN, and the reply "3" as 3.0.
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
