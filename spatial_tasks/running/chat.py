"""A `Model` made of a function that replies to conversations."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from spatial_tasks.data.clips import Clip
from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import RunInfo
from spatial_tasks.running.model import Keep, Traits
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request
from spatial_tasks.scoring import as_text
from spatial_tasks.tasks import Task

Conversation = list[dict[str, Any]]
"""Chat messages with Pillow images, as `transformers` writes them.

A native video is a list of them, with each one's time and the video's duration beside it, in seconds.
"""
Chat = Callable[[list[Conversation]], Sequence[Received]]


class ChatModel:
    def __init__(self, task: Task, chat: Chat, traits: Traits, run: RunInfo) -> None:
        self._task, self._chat, self.traits, self._run = task, chat, traits, run

    def prepared(self, *, shows_progress: bool) -> AbstractContextManager[None]:
        return nullcontext()

    def answer(self, requests: Sequence[Request], keep: Keep) -> None:
        prompts = [self._task.shown_parts(request.item) for request in requests]
        replies = self._chat([self._conversation(parts) for parts in prompts])
        for number, (parts, received) in enumerate(zip(prompts, replies, strict=True)):
            checksum = images_checksum(part for part in parts if not isinstance(part, str))
            keep(number, received.model_copy(update={"images": checksum}))

    def has_budget(self) -> bool:
        return True

    def run_info(self, replies: Sequence[Received]) -> RunInfo:
        return self._run

    def _conversation(self, parts: Sequence[str | StoredImage | Clip]) -> Conversation:
        turns = [{"role": "user", "content": list(map(_content, parts))}]
        if system_prompt := self._task.added_text("system_prompt"):
            turns.insert(0, {"role": "system", "content": [{"type": "text", "text": system_prompt}]})
        return turns


def _content(part: str | StoredImage | Clip) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Clip):
        return {"type": "video", "video": part.decoded(), "times": list(part.times), "duration": part.duration}
    return {"type": "image", "image": part.decoded()}


def replies_of(function: Callable[[list[Conversation]], Any], conversations: list[Conversation]) -> list[Received]:
    """Call a user's function, and check that it gives one text for each conversation. None is a failed request."""
    count = len(conversations)
    replies = function(conversations)
    if not isinstance(replies, list | tuple):
        raise SpatialTasksError(
            f"The function returned {type(replies).__name__}. It must return a list, with a text for each conversation."
        )
    if len(replies) != count:
        raise SpatialTasksError(
            f"The function returned {len(replies):,} replies to {count:,} conversations, so they cannot be matched to "
            "their questions. Return one for each, in their order, with None for a request that failed."
        )
    return [_received(reply) for reply in replies]


def _received(reply: object) -> Received:
    if reply is None:
        return Received.failure("The function gave no reply.")
    if not isinstance(reply, str):
        raise SpatialTasksError(f"The function gave a reply of the type {type(reply).__name__}. Return its text alone.")
    return Received(text=as_text(reply))
