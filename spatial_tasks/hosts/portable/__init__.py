"""Export a task as a folder that a host runs by its own public means, with nothing of ours installed."""

from pathlib import Path
from typing import Any, Literal

from spatial_tasks.data.terms import TERMS
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.outputs import new_folder
from spatial_tasks.hosts.portable import for_lmms, for_vlmeval
from spatial_tasks.hosts.portable.rows import has_text_before_images, rows_of
from spatial_tasks.logs.portable import ENDING
from spatial_tasks.tasks import Task

Host = Literal["lmms-eval", "vlmevalkit"]

_WRITERS = {"lmms-eval": for_lmms, "vlmevalkit": for_vlmeval}


def export(task: Task, host: Host, folder: Path) -> dict[str, Any]:
    """Write the task to a new folder, which appears whole or not at all."""
    if task.options.system_prompt:
        raise SpatialTasksError(
            "An exported task cannot make sure that a system prompt is sent. Unset SPATIAL_TASKS_SYSTEM_PROMPT, and "
            "give the text as SPATIAL_TASKS_POST_PROMPT or to the host's own wrapper."
        )
    name, writer = task.spec.name + ENDING, _WRITERS[host]
    requests = task.requests_to_export()
    with new_folder(folder) as partial:
        task.prepare_media(task.media_paths(requests))
        writer.write(task, requests, rows_of(task, requests), partial)
        (partial / "README.md").write_text(_readme(task, len(requests), writer.command(task, "THIS_FOLDER")), "utf-8")
    if host == "vlmevalkit" and has_text_before_images(task, requests):
        warn(f"{task.spec.name} has text before or between its images. A custom TSV puts all images first.")
    warn(TERMS)
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    found = {"task": task.spec.name, "rows": len(requests), "bytes": size, "folder": str(folder), "new_task": name}
    return found | {"host": host, "command": writer.command(task, str(folder.absolute()))}


def _readme(task: Task, rows: int, command: str) -> str:
    return (
        f"# {task.spec.name}{ENDING}\n\n{rows:,} requests of the task `{task.spec.name}` from spatial-tasks, version "
        f"{task.spec.version}, on the data `{task.origin.data_revision}`. To run them, put your model for MODEL:\n\n"
        f"```sh\n{command}\n```\n\nThe host only collects the replies. Copy its output folder to any machine that has "
        f"spatial-tasks, and score it there:\n\n```sh\nspatial-tasks score runs\n```\n\n**{TERMS}**\n"
    )
