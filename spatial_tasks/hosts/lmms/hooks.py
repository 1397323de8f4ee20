"""The functions that the task files name: a host row in, the host's shapes out."""

import os
from collections.abc import Sequence
from typing import Any

from PIL import Image

from spatial_tasks.catalog.folder import yaml_folder
from spatial_tasks.hosts.lmms.documents import item_of, prompt_of, task_of
from spatial_tasks.hosts.lmms.metrics import row_metrics
from spatial_tasks.hosts.lmms.opening import Doc, opened
from spatial_tasks.item import MediaPath
from spatial_tasks.scoring import score_reply

# The host insists on loading a data set. A local folder, unlike the `json` loader, makes no request.
STUB = os.fspath(yaml_folder() / "stub")
RECORDS = "records"
"""A key in a row that an evaluation has asked: its Records."""


def doc_to_text(doc: Doc) -> str:
    return prompt_of(doc).text


def doc_to_target(doc: Doc) -> str:
    return item_of(doc).target


def doc_to_visual(doc: Doc) -> list[Image.Image]:
    """Return Pillow images, the one form that all wrappers treat alike: `qwen2_vl` silently drops paths."""
    return [part for part in _parts(doc) if not isinstance(part, str)]


def doc_to_messages(doc: Doc) -> list[dict[str, Any]]:
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else {"type": "image", "url": part}
        for part in _parts(doc)
    ]
    return [{"role": "user", "content": content}]


def _parts(doc: Doc) -> list[str | Image.Image]:
    parts: list[str | Image.Image] = []
    for part in prompt_of(doc).parts:
        if isinstance(part, MediaPath):
            parts += (opened(stored, doc) for stored in task_of(doc).media.stored(part.path))
        else:
            parts.append(part)
    return parts


def process_results(doc: Doc, results: Sequence[str | None]) -> dict[str, Any]:
    """Return a row's metrics. Called outside an evaluation, it scores the first of `results`."""
    if records := doc.get(RECORDS):
        return row_metrics(records)
    return row_metrics([score_reply(item_of(doc), results[0] or "", task_of(doc).origin)])
