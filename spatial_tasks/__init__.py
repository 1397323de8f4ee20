"""Spatial-reasoning benchmarks for evaluation harnesses.

The host imports this package on every run, ours or not, so importing it loads next to nothing.
"""

from spatial_tasks.errors import SpatialTasksError

__all__ = ["SpatialTasksError", "register"]


def register() -> None:
    """Add our tasks to lmms-eval and to VLMEvalKit, whether they are imported before or after. It imports neither.

    Calling it again does nothing. lmms-eval needs it only for a `TaskManager` that is used alone.
    """
    from spatial_tasks.hosts import register_on_import

    register_on_import()
