"""Make lmms-eval find our tasks. It runs in every evaluation, so it imports little and never raises there."""

import functools
import os
from typing import Any

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.yaml_folder import suite_files, task_files

IS_OURS = "spatial_tasks"
"""A key in the metadata of our tasks' requests."""
_MARK = "_spatial_tasks_registered"


def entry_point() -> list[Any]:
    """The host calls this, to ask for models, when its evaluator is imported."""
    try:
        from lmms_eval.models.registry_v2 import ModelManifest

        register()
        return [
            ModelManifest("spatial_hf", chat_class_path="spatial_tasks.hosts.lmms.model.SpatialHF"),
            ModelManifest("spatial_agent", chat_class_path="spatial_tasks.hosts.lmms.agent.SpatialAgent"),
        ]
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


def _own_index(include_path: Any) -> dict[str, dict[str, Any]]:
    """The tasks that users define with a short YAML, in SPATIAL_TASKS_PATH or among those of --include_path."""
    if not (include_path or os.environ.get("SPATIAL_TASKS_PATH")):
        return {}
    from spatial_tasks.hosts.lmms.own_tasks import own_index

    try:
        return own_index([include_path] if isinstance(include_path, str | os.PathLike) else include_path or [])
    except SpatialTasksError as error:
        warn(str(error))
        return {}


def _index_our_tasks(manager: Any) -> None:
    initialize_tasks = manager.initialize_tasks

    @functools.wraps(initialize_tasks)
    def with_ours(self: Any, include_path: Any = None, include_defaults: bool = True) -> Any:
        index = initialize_tasks(self, include_path=include_path, include_defaults=include_defaults)
        index |= _own_index(include_path)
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
        prepare = getattr(getattr(self.config, "process_docs", None), "prepare_spatial_media", None)
        if not prepare:
            return build_all_requests(self, *args, **kwargs)
        _never_reuse_failures()
        _tidy_replies(self)
        # --cache_requests knows a task by its name alone, so it would pair old words with the rows now asked.
        result = build_all_requests(self, *args, **kwargs | {"cache_requests": False})
        prepare([self.task_docs[request.doc_id] for request in self.instances])
        for request in self.instances:
            request.metadata[IS_OURS] = True
        return result

    task_class.build_all_requests = and_prepare


def _tidy_replies(task: Any) -> None:
    """Before the host first uses or saves a reply, which is to filter it."""
    from spatial_tasks.hosts.lmms.hooks import tidied

    def apply_filters() -> Any:
        for request in task.instances:
            request.resps = [tidied(task.task_docs[request.doc_id], reply) for reply in request.resps]
        return type(task).apply_filters(task)

    task.apply_filters = apply_filters


@functools.cache
def _never_reuse_failures() -> None:
    """The host's response cache takes the text of a failed request for a reply, so no rerun would mend it."""
    from lmms_eval.caching.response_cache import ResponseCache

    from spatial_tasks.scoring import is_failure

    look_up, is_valid = ResponseCache._lookup, ResponseCache._is_valid_response

    def failed(response: Any) -> bool:
        return isinstance(text := getattr(response, "text", response), str) and is_failure(text)

    ResponseCache._lookup = lambda self, key: None if failed(found := look_up(self, key)) else found
    ResponseCache._is_valid_response = staticmethod(lambda reply, kind: is_valid(reply, kind) and not failed(reply))
