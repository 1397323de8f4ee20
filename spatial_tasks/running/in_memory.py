"""What `evaluate` needs of a model that its caller holds, and the simplest of those: a function."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import RunInfo
from spatial_tasks.running.chat import ChatModel, Conversation, replies_of
from spatial_tasks.running.generation import check_token_limit, merged_settings
from spatial_tasks.running.model import Model, Traits
from spatial_tasks.running.requests import Request
from spatial_tasks.tasks import Task

HOST = "spatial-tasks"
DEFAULT_SEED = 1234
"""That of lmms-eval, so that the command and `evaluate` sample alike."""
_FUNCTIONS_BATCH_SIZE = 8


@dataclass(frozen=True, kw_only=True)
class Asking:
    """How the caller wants a model asked, whatever the task."""

    name: str
    limit: int | None = None
    batch_size: int | None = None
    gen_kwargs: Mapping[str, Any] = field(default_factory=dict)
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise SpatialTasksError('`name` is what tables call the model. Give a text, such as "tuned-step200".')
        for argument, count in (("limit", self.limit), ("batch_size", self.batch_size)):
            if count is not None and (not isinstance(count, int) or count < 1):
                raise SpatialTasksError(f"`{argument}` is {count!r}. Give a whole number from 1, or leave it out.")
        if not isinstance(self.seed, int):
            raise SpatialTasksError(f"`sampling_seed` is {self.seed!r}. Give a whole number.")
        if not isinstance(self.gen_kwargs, Mapping):
            raise SpatialTasksError('`gen_kwargs` must be a dictionary, such as {"max_new_tokens": 64}.')
        check_token_limit(self.gen_kwargs, "`gen_kwargs`")

    def settings_of(self, task: Task) -> dict[str, Any]:
        return merged_settings(task.spec.generation, self.gen_kwargs)

    def run_info(self) -> RunInfo:
        return RunInfo(model=self.name, host=HOST, seed=self.gen_kwargs.get("seed", self.seed), limit=self.limit)


class InMemory(Protocol):
    def in_use(self) -> AbstractContextManager[None]:
        """Return a context in which the model can be asked, and after which it is as it was."""

    def model_for(self, task: Task, requests: Sequence[Request]) -> tuple[Model, dict[str, Any]]:
        """Set the model up for these requests, and return it with the generation settings that it will use."""


class FunctionInMemory:
    def __init__(self, function: Callable[[list[Conversation]], Any], asking: Asking) -> None:
        if asking.gen_kwargs:
            raise SpatialTasksError("`gen_kwargs` cannot reach a function. Set them inside it, and leave them out.")
        self._chat, self._run = partial(replies_of, function), asking.run_info()
        self._traits = Traits("The function", batch_size=asking.batch_size or _FUNCTIONS_BATCH_SIZE)

    def in_use(self) -> AbstractContextManager[None]:
        return nullcontext()

    def model_for(self, task: Task, requests: Sequence[Request]) -> tuple[Model, dict[str, Any]]:
        return ChatModel(task, self._chat, self._traits, self._run), {}
