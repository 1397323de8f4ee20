"""Read the replies in one file, with what its name and the files beside it add."""

import re
from itertools import islice
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.rows import file_rows
from spatial_tasks.logs import unfinished
from spatial_tasks.logs.formats import ID_FIELDS, REPLY_FIELDS, replies_in
from spatial_tasks.logs.portable import ENDING
from spatial_tasks.logs.predictions import restored, split_truncation
from spatial_tasks.logs.provenance import completed, run_info
from spatial_tasks.logs.replies import Reply
from spatial_tasks.logs.traces import split_trace
from spatial_tasks.record import Details, Record, RunInfo, fields_of
from spatial_tasks.running.received import hosts_counts
from spatial_tasks.scoring import is_failure

LARGEST_FILE = 2 << 30
_SAMPLES_NAME = re.compile(r"(?:^|_)samples_(.+)\.jsonl$")
# Other people's tasks that have the same questions as ours.
_OUR_NAMES = {
    "mmsi_bench": "mmsi",
    "MMSI_Bench": "mmsi",
    "MMSIBench_wo_circular": "mmsi",
    "MMSI_Bench_Circular": "mmsi_circular",
}


class NoRepliesError(SpatialTasksError):
    """A file is empty, as that of a job which was killed at its start may be."""


def read_replies(path: Path, *, most: int | None = None) -> list[Reply]:
    """Read a file of any format, or only its first `most` replies."""
    if path.suffix in unfinished.SUFFIXES and path.is_file():
        if not (saved := unfinished.saved_replies(path, most)):
            raise NoRepliesError(f"{path} holds no replies.")
        return [reply._replace(file=path) for reply in saved]
    if path.is_file() and (size := path.stat().st_size) > LARGEST_FILE:
        raise SpatialTasksError(
            f"{path} has {size / 2**30:.1f} GB, and the limit is {LARGEST_FILE >> 30} GB. Check that it is a file "
            "of replies. If it is, split it: several files form one run."
        )
    rows = file_rows(path, (ID_FIELDS, REPLY_FIELDS), of_replies=True)
    is_empty = path.is_file() and not path.stat().st_size
    found = (reply for where, row in rows for reply in replies_in(row, where))
    replies = [] if is_empty else list(islice(found, most))
    if not replies:
        raise NoRepliesError(f"{path} holds no replies. Check that the run finished and wrote this file.")
    task = task_in_name(path)
    run = _run_beside(path, replies[0], task)
    replies = [_completed(reply, path, task, run) for reply in replies]
    return _with_records_beside(replies, path) if replies[0].origin and not replies[0].record else replies


def _run_beside(path: Path, first: Reply, task: str | None) -> RunInfo | None:
    if not (first.details.run and first.details.run.portable):
        return run_info(path, first.task or task)
    name = f"{first.task}{ENDING}"
    run = run_info(path, name)
    if run or task or not path.stem.endswith(f"_{name}"):
        return run
    return RunInfo(model=path.stem.removesuffix(f"_{name}"), host="VLMEvalKit")  # An older one writes no status.json.


def _with_records_beside(replies: list[Reply], path: Path) -> list[Reply]:
    """Take replies and settings as they first were from the Records that we keep beside VLMEvalKit's predictions.

    The Records of other runs may be there too, so those that agree best are used.
    """
    best, agreement = replies, (0, 0)
    for file in sorted(path.parent.iterdir()):
        if not file.name.startswith(f"{path.stem}_records"):
            continue
        kept = {(other.id, other.rotation): other.record for other in read_replies(file)}
        found = [_as_first_stored(reply, kept.get((reply.id, reply.rotation))) for reply in replies]
        agreeing = sum(new is not old for new, old in zip(found, replies, strict=True))
        if (agreeing, -len(kept)) > agreement:
            best, agreement = found, (agreeing, -len(kept))
    return best


def task_in_name(path: Path) -> str | None:
    if match := _SAMPLES_NAME.search(path.name):
        return _OUR_NAMES.get(match[1], match[1])
    return next((ours for theirs, ours in _OUR_NAMES.items() if f"_{path.stem}".endswith(f"_{theirs}")), None)


def _completed(reply: Reply, path: Path, task: str | None, run: RunInfo | None) -> Reply:
    if reply.task:
        task = reply.task if reply.origin else _OUR_NAMES.get(reply.task, reply.task)
    reply = reply._replace(file=path, task=task)
    known = completed(reply.details.run, run)
    if known is not reply.details.run:
        reply = reply.with_details(run=known)
    if reply.token_counts:
        is_gemini = bool(known and "gemini" in str(known.generation.get("wrapper")).lower())
        reply = reply.with_details(**hosts_counts(reply.token_counts, has_reasoning_apart=is_gemini))
    if reply.record:
        return reply
    # VLMEvalKit stores only a text, so what else we know of a reply stands at its end.
    text, trace = split_trace(reply.text)
    text, is_marked = split_truncation(text)
    if text == reply.text:
        return reply
    return reply._replace(text=text).with_details(trace=trace, truncated=is_marked or reply.details.truncated)


def _as_first_stored(reply: Reply, record: Record | None) -> Reply:
    """Return the same reply if the Record is not of it."""
    if not record:
        return reply
    if restored(reply.text, record.response) != record.response and not (record.failed and is_failure(reply.text)):
        return reply
    known = {name: value for name, value in fields_of(record, Details).items() if value is not None}
    return reply._replace(text=record.response).with_details(**known)
