"""Fetch all that a task needs ahead of a run, or say what that would take."""

from typing import Any

from spatial_tasks.catalog.specs import TaskSpec, get_spec
from spatial_tasks.conditions import get_condition
from spatial_tasks.data import http
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task

_DRY_RUN_BYTES = 6_000_000


def fetch_task(name: str, options: TaskOptions) -> dict[str, Any]:
    task = load_task(name, options)
    items = task.asked_items()
    paths = task.media_paths(items)
    task.prepare_media(paths)
    return {"task": name, "rows": len(items), "media": len(paths), "data_revision": task.origin.data_revision}


def survey_task(name: str, options: TaskOptions) -> dict[str, Any]:
    """Say whether the sources are there, and what `fetch_task` would download. It fetches small files of questions."""
    spec, downloads = get_spec(name, options.task_path), []
    try:
        with http.allowing(_DRY_RUN_BYTES):
            try:
                task = load_task(name, options)
            except http.OverAllowanceError as large:
                downloads.append(large.args[0])
                downloads += _all_media(spec, options)
            else:
                downloads += task.media.survey(task.media_paths(task.asked_items()))
    except SpatialTasksError as error:
        return {"task": name, "ok": False, "error": str(error)}
    size = sum(download.size for download in downloads)
    return {"task": name, "ok": True, "bytes": size, "downloads": [download._asdict() for download in downloads]}


def _all_media(spec: TaskSpec, options: TaskOptions) -> list[http.Download]:
    """Bound the media of a task whose questions are too large to read. A described task's were counted with them."""
    if spec.benchmark in ("items", "hosted") or not get_condition(spec.condition).shows_images:
        return []
    return spec.served(options).media().survey(None)
