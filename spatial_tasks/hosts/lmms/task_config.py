"""What differs from one task file to the next: `!function spatial_tasks.hosts.lmms.task_config.KEY_of_TASK`.

The host gives neither `process_docs` nor the other keys a task's name, so the name is part of the reference.
"""

from collections.abc import Callable
from typing import Any

from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.lmms import documents, patches
from spatial_tasks.hosts.lmms.metrics import metric_list


class _TaskRows:
    """Replaces the host's one-row stub with a task's rows."""

    def __init__(self, name: str) -> None:
        self.spatial_task = name

    def __call__(self, _stub: object) -> Any:
        from datasets import Dataset

        name = self.spatial_task
        try:
            patches.require(name)
            rows = documents.rows_of(name)
        except SpatialTasksError as error:
            # Raised here, it would be retried five times and end as a bare RetryError. The host's next step is
            # to render the first row, and that raises it.
            rows = [{"task": name, "error": str(error)}]
        return Dataset.from_list(rows)

    def __repr__(self) -> str:
        return f"<rows of {self.spatial_task}>"


def _metric_list(name: str) -> list[dict[str, Any]]:
    return metric_list(name, documents.options_of(name))


def _generation_kwargs(name: str) -> dict[str, Any]:
    return get_spec(name, documents.options_of(name).task_path).generation


_BY_KEY: dict[str, Callable[[str], Any]] = {
    "process_docs": _TaskRows,
    "metric_list": _metric_list,
    "generation_kwargs": _generation_kwargs,
}


def __getattr__(reference: str) -> Any:
    key, _, name = reference.partition("_of_")
    if key not in _BY_KEY:
        raise AttributeError(f"module {__name__!r} has no attribute {reference!r}")
    return _BY_KEY[key](name)
