"""Spatial-reasoning benchmarks for evaluation harnesses.

The host imports this package on every run, ours or not, so importing it loads next to nothing.
"""

from spatial_tasks.errors import SpatialTasksError

__all__ = ["SpatialTasksError", "register"]


def register() -> None:
    """Add our tasks to lmms-eval. Calling it again does nothing.

    The host calls it by itself when its evaluator is imported. Call it only to use a `TaskManager` alone.
    """
    from spatial_tasks.hosts.lmms import registration

    registration.register()
