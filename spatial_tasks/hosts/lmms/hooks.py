"""The functions that the task files name: a host row in, the host's shapes out."""

import os
from collections.abc import Sequence
from typing import Any

from spatial_tasks.catalog.folder import yaml_folder
from spatial_tasks.data.clips import Clip
from spatial_tasks.hosts.lmms.documents import item_of, prompt_of, task_of
from spatial_tasks.hosts.lmms.metrics import row_metrics
from spatial_tasks.hosts.lmms.opening import Doc, address_of, opened
from spatial_tasks.scoring import score_reply

# The host insists on loading a data set. A local folder, unlike the `json` loader, makes no request.
STUB = os.fspath(yaml_folder() / "stub")
RECORDS = "records"
"""A key in a row that an evaluation has asked: its Records."""


def doc_to_text(doc: Doc) -> str:
    return prompt_of(doc).text


def doc_to_target(doc: Doc) -> str:
    return item_of(doc).target


def doc_to_visual(doc: Doc) -> list[Any]:
    """Return images as Pillow's, the one form that all wrappers treat alike: `qwen2_vl` silently drops their paths."""
    return [part["url"] for part in _content(doc) if part["type"] != "text"]


def doc_to_messages(doc: Doc) -> list[dict[str, Any]]:
    return [{"role": "user", "content": _content(doc)}]


def _content(doc: Doc) -> list[dict[str, Any]]:
    task = task_of(doc)
    content: list[dict[str, Any]] = []
    for part in task.shown_parts(item_of(doc)):
        if isinstance(part, str):
            content.append({"type": "text", "text": part})
        elif isinstance(part, Clip):
            content.append({"type": "video", "url": address_of(part, doc, task.spec.benchmark)})
        else:
            content.append({"type": "image", "url": opened(part, doc)})
    return content


def process_results(doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
    """Return a row's metrics. Called outside an evaluation, it scores the first of `results`."""
    if records := doc.get(RECORDS):
        return row_metrics(records)
    return row_metrics([score_reply(item_of(doc), results[0] or "", task_of(doc).origin)])
