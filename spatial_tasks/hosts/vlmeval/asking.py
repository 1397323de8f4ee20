"""Put one of our questions to a wrapper: send its system prompt or refuse it, and mark a reply that was cut off."""

import copy
import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.completions import read_completion
from spatial_tasks.hosts.generation import watching_generate
from spatial_tasks.hosts.vlmeval.messages import Message, is_system, our_text
from spatial_tasks.logs.predictions import TRUNCATED
from spatial_tasks.scoring import as_text, is_failure

HOST_FAILURE = "Failed to obtain answer via API."
"""The words by which the host knows to ask again."""
# By the name of a wrapper's class, or of one that it derives from.
_OPENAI_COMPATIBLE = {"OpenAISDKWrapper", "OpenAIWrapper"}
_SENDS_SYSTEM_PROMPT = {*_OPENAI_COMPATIBLE, "Claude_Wrapper", "Qwen2VLChat", "Qwen3VLChat"}
_CRASHES_BLIND = {"InternVLChat"}  # It divides by the number of images.


def ask(wrapper: Any, message: Message, generate: Callable[[Any, Message], Any]) -> Any:
    """Return what `generate` gives, with a mark at the end of a reply that reached the token limit."""
    text = our_text(message)
    assert text is not None
    name, kinds = type(wrapper).__name__, {kind.__name__ for kind in type(wrapper).__mro__}
    system_prompt = "".join(part["value"] for part in message if is_system(part))
    if system_prompt and not kinds & _SENDS_SYSTEM_PROMPT:
        raise SpatialTasksError(
            f"{name} cannot send a system prompt. Give the text as SPATIAL_TASKS_POST_PROMPT, or serve the model and "
            "use --base-url."
        )
    if kinds & _CRASHES_BLIND and all(part["type"] == "text" for part in message):
        raise SpatialTasksError(
            f"{name} crashes on a question with no picture, as in {text.asking.task}. Serve the model and use "
            "--base-url, or use lmms-eval's internvl_hf."
        )
    # The host calls an API's wrapper from several threads, and goes on to use it for other data sets.
    is_api = getattr(wrapper, "is_api", False)
    wrapper = copy.copy(wrapper) if is_api else wrapper
    endpoint = _Endpoint(wrapper, system_prompt, is_compatible=bool(kinds & _OPENAI_COMPATIBLE))
    if is_api:
        wrapper.generate_inner = endpoint
    with_system_prompt = patch.object(wrapper, "system_prompt", system_prompt) if system_prompt else nullcontext()
    with with_system_prompt, watching_generate(wrapper) as generated:
        reply = generate(wrapper, [part for part in message if not is_system(part)])
    if endpoint.refusal:
        raise endpoint.refusal
    truncated = generated.rows[0].truncated if len(generated.rows) == 1 else endpoint.truncated
    text.asking.has_asked = True
    text.asking.tells_truncation |= truncated is not None
    if isinstance(reply, dict):
        return reply
    if reply is None:
        return f"{HOST_FAILURE} {name} gave no reply."
    reply = as_text(reply)
    return f"{reply}\n\n{TRUNCATED}" if truncated and not reply.endswith(TRUNCATED) and not is_failure(reply) else reply


class _Endpoint:
    """Stands for an API wrapper's `generate_inner`, which returns a status, a reply and the HTTP response."""

    def __init__(self, wrapper: Any, system_prompt: str, *, is_compatible: bool) -> None:
        self._original, self._system_prompt, self._is_compatible = wrapper.generate_inner, system_prompt, is_compatible
        self._limit = getattr(wrapper, "max_tokens", None)
        self.truncated: bool | None = None
        self.refusal: SpatialTasksError | None = None
        """The host would catch it, and only try again."""

    def __call__(self, message: Message, **settings: Any) -> tuple[int, str, Any]:
        try:
            status, reply, response = self._original(message, **settings)
            if status != 0 or not self._is_compatible or not (fields := response.json()).get("choices"):
                return status, reply, response
            if self._system_prompt:
                self._check_system_prompt(response.request.body)
        except SpatialTasksError as error:
            self.refusal = error
            return 0, "refused", None  # Anything that ends the host's attempts.
        text, self.truncated = read_completion(fields, settings.get("max_tokens", self._limit))
        if is_failure(text):
            return status, f"{HOST_FAILURE} {text}", response
        reply = text if is_failure(reply) else reply  # The wrapper takes only a string for content.
        # With no text, the host would pay for the same cut-off reasoning at each of its attempts.
        return status, TRUNCATED if self.truncated and not reply.strip() else reply, response

    def _check_system_prompt(self, body: str) -> None:
        if not any(self._system_prompt in as_text(one["content"]) for one in json.loads(body)["messages"]):
            raise SpatialTasksError("--custom-prompt has replaced the system prompt. Leave out one of the two.")
