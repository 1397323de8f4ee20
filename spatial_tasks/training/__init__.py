"""Training with our tasks: corpora to train on, a task's questions as a data set, and a callback for trainers."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatial_tasks.training.callback import SpatialEvaluation

__all__ = ["SpatialEvaluation"]


def __getattr__(name: str) -> Any:
    """Import the callback only when it is asked for, since it needs transformers and the rest does not."""
    if name != "SpatialEvaluation":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from spatial_tasks.training.callback import SpatialEvaluation

    return SpatialEvaluation
