"""Run many questions' loops side by side, so that the backbone gets their requests in batches."""

import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, islice
from typing import Generic, TypeVar

from PIL import Image

from spatial_tasks.agent.loops import Episode, Outcome
from spatial_tasks.agent.queries import BackboneQuery, Turn
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import toolbox_for
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.running.tool_turns import NoToolsError, ToolServer
from spatial_tasks.scoring import AGENT_FAILED
from spatial_tasks.secrets import redact

T = TypeVar("T")


@dataclass(frozen=True)
class AgentQuestion(Generic[T]):
    text: str
    images: Sequence[Image.Image]
    request: T
    """The host's own, which only its adapter reads."""


def question_text(parts: Sequence[str | None]) -> str:
    """Join a prompt's parts, which have None for each image. Images that stand apart are named in their places."""
    groups_of_images = [is_image for is_image, _ in groupby(part is None for part in parts)].count(True)
    if groups_of_images <= 1:
        return "".join(part for part in parts if part is not None)
    numbers = count()
    return "".join(f" [image-{next(numbers)}] " if part is None else part for part in parts)


Backbone = Callable[[Sequence[tuple[AgentQuestion[T], BackboneQuery]]], Sequence[Turn]]


@dataclass(frozen=True)
class _Waiting(Generic[T]):
    """A question whose loop waits for the reply to a query."""

    question: AgentQuestion[T]
    loop: Generator[BackboneQuery, Turn, Outcome]
    query: BackboneQuery


class Agent:
    def __init__(self, settings: Settings, *, takes_tools: bool) -> None:
        """`takes_tools` says whether the backbone's adapter can make native calls."""
        self.settings, self._toolbox = settings, toolbox_for(settings)
        self._server = ToolServer() if takes_tools and settings.tool_calls == "auto" else None
        self._lock = threading.Lock()

    def answer(
        self, questions: Iterable[AgentQuestion[T]], backbone: Backbone[T]
    ) -> Iterator[tuple[AgentQuestion[T], Outcome]]:
        """Yield each question with its outcome, in the order in which they finish.

        A question is taken up, and so opened, only when there is room for it.
        """
        waiting = iter(questions)
        active: list[_Waiting[T]] = []
        while True:
            active += map(self._started, islice(waiting, self.settings.questions_at_once - len(active)))
            if not active:
                return
            start = time.perf_counter()
            try:
                replies = _replies(backbone, [(one.question, one.query) for one in active])
            except NoToolsError as error:
                self._leave_native_calls(error)
                active = [self._started(one.question) for one in active]
                continue
            share = (time.perf_counter() - start) / len(active)
            asked, active = active, []
            for one, reply in zip(asked, replies, strict=True):
                try:
                    active.append(replace(one, query=one.loop.send(reply._replace(seconds=share))))
                except StopIteration as finished:
                    yield one.question, finished.value

    def _started(self, question: AgentQuestion[T]) -> _Waiting[T]:
        views = list(map(self._toolbox.view, question.images))
        loop = Episode(question.text, views, self._toolbox, self.settings, self._server).run()
        return _Waiting(question, loop, next(loop))

    def _leave_native_calls(self, reason: NoToolsError) -> None:
        with self._lock:
            if self._server:
                warn(f"spatial_agent describes its tools in words, and asks for calls in JSON. {redact(str(reason))}")
            self._server = None


def _replies(backbone: Backbone[T], batch: Sequence[tuple[AgentQuestion[T], BackboneQuery]]) -> Sequence[Turn]:
    """Ask the backbone a batch, and each request alone if that fails.

    One request that it cannot take, such as a history too long for it, must not cost the others.
    """
    try:
        return backbone(batch)
    except SpatialTasksError:
        raise
    except Exception as error:
        if len(batch) > 1:
            return [reply for request in batch for reply in _replies(backbone, [request])]
        return [Turn(f"{AGENT_FAILED}] {type(error).__name__}: {error}")]
