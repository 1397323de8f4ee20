"""Training with our tasks: corpora to train on, a task's questions as a data set, and a callback for trainers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spatial_tasks.training.callback import SpatialEvaluation
    from spatial_tasks.training.corpus.api import generate_corpus, generated_questions

__all__ = ["SpatialEvaluation", "generate_corpus", "generated_questions"]

_MODULES = {"SpatialEvaluation": "callback", "generate_corpus": "corpus.api", "generated_questions": "corpus.api"}


def __getattr__(name: str) -> Any:
    """Import each only when it is asked for, since the callback needs transformers and the rest does not."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
