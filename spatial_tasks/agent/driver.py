"""Run many questions' loops side by side, so that the backbone gets their requests in batches."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice
from typing import Generic, TypeVar

from PIL import Image

from spatial_tasks.agent.loops import Episode, Outcome, StepText, Turn
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import toolbox_for
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.scoring import AGENT_FAILED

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


Backbone = Callable[[Sequence[tuple[AgentQuestion[T], StepText]]], Sequence[str]]


class Agent:
    def __init__(self, settings: Settings) -> None:
        self.settings, self._toolbox = settings, toolbox_for(settings)

    def answer(
        self, questions: Iterable[AgentQuestion[T]], backbone: Backbone[T]
    ) -> Iterator[tuple[AgentQuestion[T], Outcome]]:
        """Yield each question with its outcome, in the order in which they finish.

        A question is taken up, and so opened, only when there is room for it.
        """
        waiting = iter(questions)
        active: list[tuple[AgentQuestion[T], Generator[StepText, Turn, Outcome], StepText]] = []
        while True:
            for question in islice(waiting, self.settings.questions_at_once - len(active)):
                views = list(map(self._toolbox.view, question.images))
                loop = Episode(question.text, views, self._toolbox, self.settings).run()
                active.append((question, loop, next(loop)))
            if not active:
                return
            start = time.perf_counter()
            texts = _replies(backbone, [(question, prompt) for question, _, prompt in active])
            share = (time.perf_counter() - start) / len(active)
            asked, active = active, []
            for (question, loop, _), text in zip(asked, texts, strict=True):
                try:
                    active.append((question, loop, loop.send(Turn(text, share))))
                except StopIteration as finished:
                    yield question, finished.value


def _replies(backbone: Backbone[T], batch: Sequence[tuple[AgentQuestion[T], StepText]]) -> Sequence[str]:
    """Ask the backbone a batch, and each request alone if that fails.

    One request that it cannot take, such as a history too long for it, must not cost the others.
    """
    try:
        return backbone(batch)
    except SpatialTasksError:
        raise
    except Exception as error:
        if len(batch) > 1:
            return [text for request in batch for text in _replies(backbone, [request])]
        return [f"{AGENT_FAILED}] {type(error).__name__}: {error}"]
