"""Spatial-reasoning benchmarks for evaluation harnesses.

The host imports this package on every run, ours or not, so importing it loads next to nothing.
"""

from typing import TYPE_CHECKING, Any

from spatial_tasks.errors import SpatialTasksError

if TYPE_CHECKING:
    from spatial_tasks.api.study import Study, load_runs

__all__ = ["SpatialTasksError", "Study", "load_runs", "register"]


def __getattr__(name: str) -> Any:
    if name not in ("Study", "load_runs"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from spatial_tasks.api import study

    return getattr(study, name)


def register() -> None:
    """Add our tasks to lmms-eval and to VLMEvalKit, whether they are imported before or after. It imports neither.

    Calling it again does nothing. lmms-eval needs it only for a `TaskManager` that is used alone.
    """
    from spatial_tasks.hosts import register_on_import

    register_on_import()
