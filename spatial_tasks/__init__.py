"""Spatial-reasoning benchmarks for evaluation harnesses.

The host imports this package on every run, ours or not, so importing it loads next to nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from spatial_tasks.errors import SpatialTasksError

if TYPE_CHECKING:
    from spatial_tasks.api.evaluation import evaluate
    from spatial_tasks.api.study import Study, load_runs

__all__ = ["SpatialTasksError", "Study", "evaluate", "load_runs", "register"]

_MODULES = {"Study": "study", "load_runs": "study", "evaluate": "evaluation"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"spatial_tasks.api.{_MODULES[name]}"), name)


def register() -> None:
    """Add our tasks to lmms-eval and to VLMEvalKit, whether they are imported before or after. It imports neither.

    Calling it again does nothing. lmms-eval needs it only for a `TaskManager` that is used alone.
    """
    from spatial_tasks.hosts import register_on_import

    register_on_import()
