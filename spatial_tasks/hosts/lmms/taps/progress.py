"""Keep a wrapper from reporting its progress."""

import functools
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from loguru import logger

from spatial_tasks.hosts.patching import Function, replaced


@contextmanager
def quietly(model: Any) -> Iterator[None]:
    """Hide the progress bar and the log of speed that a wrapper gives in each call, since we make one a batch."""
    with ExitStack() as stack:
        for module in {sys.modules.get(one.__module__) for one in type(model).__mro__}:
            if isinstance(bar := getattr(module, "tqdm", None), type):
                stack.enter_context(mock.patch.object(module, "tqdm", _hidden(bar)))
            if callable(getattr(module, "make_progress", None)):
                stack.enter_context(replaced(module, "make_progress", _without_bar))
        logger.disable(speed := "lmms_eval.models.model_utils.gen_metrics")
        stack.callback(logger.enable, speed)
        yield


def _without_bar(original: Function, *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs | {"disable": True})


@functools.cache
def _hidden(bar: Any) -> type:
    """Return a progress bar that draws nothing. It is a subclass, since wrappers also call `tqdm.write`."""
    return type("tqdm", (bar,), {"__init__": lambda *args, **kwargs: _without_bar(bar.__init__, *args, **kwargs)})
