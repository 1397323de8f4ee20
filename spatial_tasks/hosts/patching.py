"""Find, check and wrap a function of a host. A patch is called with the original first.

This module loads with every run of a host, so it imports little.
"""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from spatial_tasks.errors import SpatialTasksError

Function = Callable[..., Any]
_MARK = "_spatial_tasks_patched"


class PatchTarget(NamedTuple):
    module: str
    name: str
    parameters: tuple[str, ...] = ()
    """Those that we rely on."""
    patch: Function | None = None
    """None for what is only used, or is replaced on one object for one run."""

    def apply(self) -> bool:
        """Patch the target unless that is done. Return whether it is as we expect."""
        path, _, name = self.name.rpartition(".")
        try:
            owner = pkgutil.resolve_name(f"{self.module}:{path}")
            original = getattr(owner, name)
        except (ImportError, AttributeError):
            return False
        if (patched := self.patched(original)) is not original:
            setattr(owner, name, patched)
        return self._fits(original)

    def patched(self, original: Function) -> Function:
        """Return `original` with the patch around it, or unchanged if it has the patch or does not fit it."""
        if not (patch := self.patch) or hasattr(original, _MARK) or not self._fits(original):
            return original
        patched = functools.wraps(original)(lambda *args, **kwargs: patch(original, *args, **kwargs))
        setattr(patched, _MARK, True)
        return patched

    def _fits(self, original: Function) -> bool:
        return all(name in inspect.signature(original).parameters for name in self.parameters)


def replaced(owner: object, name: str, patch: Function) -> AbstractContextManager[Any]:
    """Patch a function of one object for the length of a `with` block."""
    from unittest import mock

    return mock.patch.object(owner, name, functools.partial(patch, getattr(owner, name)))


class _Escape(BaseException):
    """Carries an error of ours past a wrapper's `except Exception`, after which it would retry, or go on without."""


@contextmanager
def through_the_wrapper() -> Iterator[None]:
    """Within a tap, make an error of ours end the wrapper's call. That call must be in `letting_errors_out`."""
    try:
        yield
    except SpatialTasksError as error:
        raise _Escape(error) from None


@contextmanager
def letting_errors_out() -> Iterator[None]:
    try:
        yield
    except _Escape as escape:
        raise escape.args[0] from None
