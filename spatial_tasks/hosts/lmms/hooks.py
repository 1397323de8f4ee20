"""The functions that the task files name: a host row in, the host's shapes out."""

import os
from collections.abc import Sequence
from typing import Any

from PIL import Image

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.documents import Doc, item_of, prompt_of, task_of
from spatial_tasks.hosts.lmms.metrics import row_metrics
from spatial_tasks.item import Picture
from spatial_tasks.record import Trace
from spatial_tasks.scoring import is_failure, score_reply, warn_of_failures
from spatial_tasks.secrets import redact
from spatial_tasks.traces import split_trace
from spatial_tasks.yaml_folder import yaml_folder

# The host insists on loading a data set. A local folder, unlike the `json` loader, makes no request.
STUB = os.fspath(yaml_folder() / "stub")

# Some wrappers catch errors and go on without the pictures. Such a reply must not be scored.
_unopened: dict[tuple[str, str], SpatialTasksError] = {}
_warned_of_failures: set[str] = set()
_traces: dict[tuple[str, str, int], Trace] = {}


def doc_to_text(doc: Doc) -> str:
    return prompt_of(doc).text


def doc_to_target(doc: Doc) -> str:
    return item_of(doc).target


def doc_to_visual(doc: Doc) -> list[Image.Image]:
    """Decoded images, the one form that all wrappers treat alike: `qwen2_vl` silently drops paths."""
    return [part for part in _opened(doc) if not isinstance(part, str)]


def doc_to_messages(doc: Doc) -> list[dict[str, Any]]:
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "url": part}
        for part in _opened(doc)
    ]
    return [{"role": "user", "content": content}]


def _opened(doc: Doc) -> list[str | Image.Image]:
    key = (doc["task"], doc["id"])
    parts: list[str | Image.Image] = []
    try:
        for part in prompt_of(doc).parts:
            parts += task_of(doc).media.open(part.path) if isinstance(part, Picture) else [part]
    except SpatialTasksError as error:
        _unopened[key] = error
        warn(str(error))
        raise
    _unopened.pop(key, None)
    return parts


def tidied(doc: Doc, reply: Any) -> Any:
    """Without an agent's trace, which is kept for the Record, and without a key that an endpoint's error quotes."""
    if not isinstance(reply, str):
        return reply
    reply, trace = split_trace(reply)
    if trace:
        _traces[doc["task"], doc["id"], doc["rotation"]] = trace
    else:
        _traces.pop((doc["task"], doc["id"], doc["rotation"]), None)
    return redact(reply) if is_failure(reply) else reply


def process_results(doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
    if error := _unopened.get((doc["task"], doc["id"])):
        raise error
    task = task_of(doc)
    trace = _traces.get((doc["task"], doc["id"], doc["rotation"]))
    record = score_reply(item_of(doc), results[0] or "", task.origin, trace=trace)  # An endpoint may send null.
    if record.failed and record.task not in _warned_of_failures:
        _warned_of_failures.add(record.task)
        warn_of_failures(record.task)
    return row_metrics(record)
