"""Make lmms-eval find our tasks. It runs in every evaluation, so it imports little and never raises there."""

import functools
import os
from typing import Any

from spatial_tasks.errors import warn
from spatial_tasks.yaml_folder import suite_files, task_files

_MARK = "_spatial_tasks_registered"


def entry_point() -> list[Any]:
    """The host calls this, to ask for models, when its evaluator is imported."""
    try:
        from lmms_eval.models.registry_v2 import ModelManifest

        register()
        return [ModelManifest("spatial_hf", chat_class_path="spatial_tasks.hosts.lmms.model.SpatialHF")]
    except Exception as error:  # An error here would stop the host from loading later plugins.
        warn(f'our tasks could not be added to lmms-eval ({error!r}). Pass --include_path "$(spatial-tasks path)".')
        return []


def register() -> None:
    from lmms_eval.api.task import Task
    from lmms_eval.tasks import TaskManager

    if getattr(TaskManager, _MARK, False):
        return
    _index_our_tasks(TaskManager)
    setattr(TaskManager, _MARK, True)
    _prepare_media_before_inference(Task)


def our_index() -> dict[str, dict[str, Any]]:
    """What the host would index in our folder. It would parse every file, which takes seconds."""
    tasks = {name: {"type": "task", "yaml_path": os.fspath(path)} for name, path in task_files().items()}
    suites = {name: {"type": "group", "task": -1, "yaml_path": os.fspath(path)} for name, path in suite_files().items()}
    return {**tasks, **suites}


def _index_our_tasks(manager: Any) -> None:
    initialize_tasks = manager.initialize_tasks

    @functools.wraps(initialize_tasks)
    def with_ours(self: Any, include_path: Any = None, include_defaults: bool = True) -> Any:
        index = initialize_tasks(self, include_path=include_path, include_defaults=include_defaults)
        if not include_defaults:
            return index
        try:
            ours = our_index()
        except Exception as error:
            warn(f"our task files could not be read ({error!r}). Install spatial-tasks again.")
            return index
        return {**ours, **index}  # A task of the user's own wins over ours.

    manager.initialize_tasks = with_ours


def _prepare_media_before_inference(task_class: Any) -> None:
    """Only once requests are built is it known which rows `--limit`, `--offset` and this process's rank leave."""
    build_all_requests = task_class.build_all_requests

    @functools.wraps(build_all_requests)
    def and_prepare(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = build_all_requests(self, *args, **kwargs)
        process_docs = getattr(self.config, "process_docs", None)
        if prepare := getattr(process_docs, "prepare_spatial_media", None):
            prepare([self.task_docs[request.doc_id] for request in self.instances])
        return result

    task_class.build_all_requests = and_prepare
