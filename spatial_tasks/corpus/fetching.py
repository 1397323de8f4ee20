"""Fetch all that a task needs ahead of a run."""

from typing import Any

from spatial_tasks.tasks import load_task


def fetch_task(name: str) -> dict[str, Any]:
    task = load_task(name)
    items = task.asked_items()
    task.prepare_media(paths := task.media_paths(items))
    return {"task": name, "rows": len(items), "media": len(paths), "data_revision": task.origin.data_revision}
