"""The Model: all that asking needs of whatever answers, be it a host's wrapper, a model in memory or a function."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from spatial_tasks.record import RunInfo
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request

Keep = Callable[[int, Received], None]
"""Takes a request's number in its call, and its reply. It may be called from any thread."""


@dataclass(frozen=True)
class Traits:
    """How a model is best asked."""

    name: str
    """What messages call it."""
    batch_size: int | None
    """How many requests one call holds. None for a whole task."""
    threads: int = 1
    """How many calls to make at once."""
    streams: bool = False
    """Whether each reply is handed on as it arrives, so that a long call loses nothing if it is stopped."""
    pads_batches: bool = False
    """Whether a batch takes as long as its largest request would, so that requests of a like size belong together."""
    is_shared: bool = False
    """Whether processes hold parts of one model, so that each must run as many batches as the others."""


class Model(Protocol):
    """A model that is set up to answer one task."""

    @property
    def traits(self) -> Traits: ...

    def prepared(self, *, shows_progress: bool) -> AbstractContextManager[None]:
        """Return a context in which to make calls. `shows_progress` lets the model draw a progress bar of its own."""

    def answer(self, requests: Sequence[Request], keep: Keep) -> None:
        """Hand each reply to `keep` once. A SpatialTasksError ends the run, and any other error only this call."""

    def has_budget(self) -> bool:
        """Tell whether more requests may be made."""

    def run_info(self, replies: Sequence[Received]) -> RunInfo:
        """Return what the Records of these replies say of the model and its settings."""
