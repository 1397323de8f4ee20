"""Read the replies in one file, with what its name and the files beside it add."""

import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.formats import ID_FIELDS, REPLY_FIELDS, replies_in
from spatial_tasks.logs.predictions import restored, split_truncation
from spatial_tasks.logs.provenance import completed, run_info
from spatial_tasks.logs.replies import Reply
from spatial_tasks.logs.traces import split_trace
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.tabular.files import file_rows

Originals = Mapping[tuple[str | None, int | None], str]
"""Replies by id and rotation."""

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


def read_replies(path: Path, originals: Originals | None = None, *, most: int | None = None) -> list[Reply]:
    """Read a file of any format, or only its first `most` replies.

    `originals` are VLMEvalKit's replies as they were before it wrote this file.
    """
    if path.is_file() and (size := path.stat().st_size) > LARGEST_FILE:
        raise SpatialTasksError(
            f"{path} has {size / 2**30:.1f} GB, and the limit is {LARGEST_FILE >> 30} GB. Check that it is a file "
            "of replies. If it is, split it: several files form one run."
        )
    rows = file_rows(path, (ID_FIELDS, REPLY_FIELDS), of_replies=True)
    is_empty = path.is_file() and not path.stat().st_size
    found = (reply for where, row in rows for reply in replies_in(row, where))
    if is_empty or not (replies := list(islice(found, most))):
        raise NoRepliesError(f"{path} holds no replies. Check that the run finished and wrote this file.")
    task = task_in_name(path)
    run = run_info(path, replies[0].task or task)
    replies = [_completed(reply, path, task, run, originals or {}) for reply in replies]
    # Our VLMEvalKit adapter keeps Records beside the predictions, with the replies and settings as they first were.
    for file in sorted(path.parent.iterdir()) if replies[0].origin and not replies[0].record else ():
        if file.name.startswith(f"{path.stem}_records"):
            kept = {(other.id, other.rotation): other.record for other in read_replies(file)}
            replies = [_as_first_stored(reply, kept.get((reply.id, reply.rotation))) for reply in replies]
    return replies


def task_in_name(path: Path) -> str | None:
    if match := _SAMPLES_NAME.search(path.name):
        return _OUR_NAMES.get(match[1], match[1])
    return next((ours for theirs, ours in _OUR_NAMES.items() if f"_{path.stem}".endswith(f"_{theirs}")), None)


def _completed(reply: Reply, path: Path, task: str | None, run: RunInfo | None, originals: Originals) -> Reply:
    reply = reply._replace(
        file=path, task=reply.task if reply.origin else _OUR_NAMES.get(reply.task or "", reply.task or task)
    )
    if (known := completed(stored, run) if (stored := reply.details.run) else run) is not stored:
        reply = reply.with_details(run=known)
    if reply.record:
        return reply
    # VLMEvalKit stores only a text, so what else we know of a reply stands at its end.
    text, trace = split_trace(restored(reply.text, originals.get((reply.id, reply.rotation))))
    text, is_marked = split_truncation(text)
    if text == reply.text:
        return reply
    return reply._replace(text=text).with_details(trace=trace, truncated=is_marked or reply.details.truncated)


def _as_first_stored(reply: Reply, record: Record | None) -> Reply:
    if not record:
        return reply
    reply, known = reply._replace(text=restored(reply.text, record.response)), reply.details
    if reply.text != record.response or record.failed:
        return reply
    return reply.with_details(
        run=record.run or known.run, trace=known.trace or record.trace, truncated=known.truncated or record.truncated
    )
