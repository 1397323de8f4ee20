"""Stand between an OpenAI-compatible wrapper and its endpoint, to see each request and each response."""

import base64
import json
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from spatial_tasks.environment import vlmeval_resizes_images
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.patching import Function
from spatial_tasks.hosts.vlmeval.messages import Exchange, Message
from spatial_tasks.logs.predictions import TRUNCATED
from spatial_tasks.running.completions import joined_stream, read_completion
from spatial_tasks.running.received import Received
from spatial_tasks.running.refusals import Refusals, after_refusal, changed, without_guesses
from spatial_tasks.running.video_server import VideoServer, check_has_clips, video_fields
from spatial_tasks.scoring import as_text, is_failure

HOST_FAILURE = "Failed to obtain answer via API."
"""The words by which the host knows to ask again."""

current: ContextVar["Endpoint | None"] = ContextVar("endpoint", default=None)
"""Set while a wrapper sends one of our requests."""


class Endpoint:
    """Stands for a wrapper's `generate_inner`, which returns a status, a reply and the HTTP response."""

    def __init__(self, wrapper: Any, system_prompt: str, exchange: Exchange, *, sends_files: bool) -> None:
        """With `sends_files`, the images are sent as they are, and not as the JPEG that the wrapper makes of them."""
        self._wrapper, self._original, self._clips = wrapper, wrapper.generate_inner, exchange.clips
        self._refusals, self._server = exchange.refusals or Refusals(), exchange.server or VideoServer()
        self._system_prompt, self._has_adapter = system_prompt, bool(getattr(wrapper, "adapter", None))
        self._sends_files = sends_files and not (self._has_adapter or vlmeval_resizes_images())
        self._tool_turns = exchange.tool_turns
        self._files: list[Path] = []
        self.seen: Received | None = None
        self.error: SpatialTasksError | None = None
        """The host would catch it, and only try again."""

    def __call__(self, message: Message, **settings: Any) -> tuple[int, str, Any]:
        self._files, self.seen = [Path(part["value"]) for part in message if part["type"] == "image"], None
        token = current.set(self)
        try:
            status, reply, response = self._original(message, **settings)
        except SpatialTasksError as error:
            self.error = error
            return 0, "refused", None  # Anything that ends the host's attempts.
        finally:
            current.reset(token)
        if not (seen := self.seen):
            return status, reply, response
        if seen.failed:
            return status, f"{HOST_FAILURE} {seen.text}", response
        if is_failure(reply) or not self._has_adapter:  # The wrapper takes only a string for content.
            reply = seen.text.strip()
        # With no text, the host would pay for the same cut-off reasoning at each of its attempts.
        return status, TRUNCATED if seen.truncated and not reply.strip() else reply, response

    def post(self, post: Function, url: str, data: str, **options: Any) -> Any:
        """Send the wrapper's request, adapted to what the endpoint refuses."""
        payload = without_guesses(json.loads(data), getattr(self._wrapper, "temperature", None))
        contents = [turn["content"] for turn in payload["messages"]]
        if self._system_prompt and not any(self._system_prompt in as_text(content) for content in contents):
            raise SpatialTasksError("--custom-prompt has replaced the system prompt. Leave out one of the two.")
        if self._sends_files:
            self._put_files_in(contents)
        if self._clips:
            self._put_clips_in(contents)
            payload |= video_fields(self._clips)
        if self._tool_turns:
            payload = self._tool_turns.added_to(payload)
        changes = self._refusals.changes
        while True:
            sent = changed(payload, changes)
            response = post(url, data=json.dumps(sent), **options)
            if response.ok:
                break
            if not (more := after_refusal(changes, response.status_code, response.text, sent)):
                if self._clips:
                    self._server.check_refusal(response.status_code, response.text)
                if self._tool_turns:
                    self._tool_turns.server.check_refusal(response.status_code, response.text)
                return response
            changes = more
        self._refusals.accept(changes)
        # Once a stream has been read whole, the wrapper can read it too.
        fields = joined_stream(response.content) if sent.get("stream") else response.json()
        if not fields.get("choices"):
            return response

        def count_tokens(request: dict[str, Any]) -> int | None:
            control = post(url, data=json.dumps(request | {"stream": False}), **options)
            usage = control.json().get("usage") if control.ok else None
            return usage.get("prompt_tokens") if usage else None

        received = read_completion(fields, sent)
        if self._clips:
            self._server.check(sent, received.input_tokens, count_tokens)
        if self._tool_turns:
            self._tool_turns.server.check(sent, received, count_tokens)
        self.seen = received
        return _with_text(response, received.text) if self._tool_turns and not sent.get("stream") else response

    def _put_clips_in(self, contents: list[Any]) -> None:
        """Send each clip itself. The file that the wrapper was given may end with a repeated frame."""
        videos = _parts_of_type("video_url", contents)
        check_has_clips(len(videos), len(self._clips))
        for video, clip in zip(videos, self._clips, strict=True):
            video["url"] = clip.data_url()

    def _put_files_in(self, contents: list[Any]) -> None:
        images = _parts_of_type("image_url", contents)
        if len(images) != len(self._files):
            return
        for image, file in zip(images, self._files, strict=True):
            if image["url"].startswith("data:"):
                kind = "png" if file.suffix.lower() == ".png" else "jpeg"
                image["url"] = f"data:image/{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"


def _with_text(response: Any, text: str) -> Any:
    """Hand the wrapper a reply with a text, since it logs an error for each message that has only calls."""
    body = json.dumps({"choices": [{"message": {"content": text}}]})
    return SimpleNamespace(status_code=response.status_code, text=body)


def _parts_of_type(kind: str, contents: list[Any]) -> list[dict[str, Any]]:
    parts = (part for content in contents if isinstance(content, list) for part in content)
    return [part[kind] for part in parts if part["type"] == kind]
