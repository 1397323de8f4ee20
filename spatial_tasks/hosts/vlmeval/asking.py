"""Put one of our questions to a wrapper: send its system prompt or refuse it, and see how the reply ended."""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.hf.generation import watching_generate
from spatial_tasks.hosts.vlmeval.endpoint import HOST_FAILURE, Endpoint
from spatial_tasks.hosts.vlmeval.messages import Message, is_system, our_text
from spatial_tasks.hosts.vlmeval.video import watching_clips
from spatial_tasks.logs.predictions import TRUNCATED
from spatial_tasks.running.received import Received
from spatial_tasks.scoring import as_text, is_failure

# By the name of a wrapper's class, or of one that it derives from.
_OPENAI_COMPATIBLE = {"OpenAISDKWrapper", "OpenAIWrapper"}
_SENDS_SYSTEM_PROMPT = {*_OPENAI_COMPATIBLE, "Claude_Wrapper", "Qwen2VLChat", "Qwen3VLChat"}
_CRASHES_BLIND = {"InternVLChat"}  # It divides by the number of images.


def is_openai_compatible(wrapper: Any) -> bool:
    return any(kind.__name__ in _OPENAI_COMPATIBLE for kind in type(wrapper).__mro__)


def ask(wrapper: Any, message: Message, generate: Callable[[Any, Message], Any]) -> Any:
    """Return what `generate` gives, with a mark at the end of a reply that reached the token limit."""
    text = our_text(message)
    assert text is not None
    exchange, name, kinds = text.exchange, type(wrapper).__name__, {kind.__name__ for kind in type(wrapper).__mro__}
    system_prompt = "".join(part["value"] for part in message if is_system(part))
    if system_prompt and not kinds & _SENDS_SYSTEM_PROMPT:
        raise SpatialTasksError(
            f"{name} cannot send a system prompt. Give the text as SPATIAL_TASKS_POST_PROMPT, or serve the model and "
            "use --base-url."
        )
    if kinds & _CRASHES_BLIND and all(part["type"] == "text" for part in message):
        raise SpatialTasksError(
            f"{name} crashes on a question with no image, as in {exchange.task}. Serve the model and use "
            "--base-url, or use lmms-eval's internvl_hf."
        )
    # The host calls an API's wrapper from several threads, and goes on to use it for other data sets.
    wrapper = copy.copy(wrapper) if getattr(wrapper, "is_api", False) else wrapper
    endpoint = None
    if is_openai_compatible(wrapper):
        sends_files = "LMDeployWrapper" in kinds
        endpoint = wrapper.generate_inner = Endpoint(wrapper, system_prompt, exchange, sends_files=sends_files)
    with_clips = watching_clips(wrapper, exchange.clips) if exchange.clips and not endpoint else nullcontext()
    with_system_prompt = patch.object(wrapper, "system_prompt", system_prompt) if system_prompt else nullcontext()
    with with_system_prompt, with_clips, watching_generate(wrapper) as generated:
        reply = generate(wrapper, [part for part in message if not is_system(part)])
    if endpoint and endpoint.error:
        raise endpoint.error
    local = generated.rows[0].received() if len(generated.rows) == 1 else Received(text="")
    seen = exchange.seen = (endpoint and endpoint.seen) or local
    exchange.calls.append(seen)
    if isinstance(reply, dict):
        return reply
    if reply is None:
        return f"{HOST_FAILURE} {name} gave no reply."
    reply = as_text(reply)
    is_marked = reply.endswith(TRUNCATED) or is_failure(reply)
    return f"{reply}\n\n{TRUNCATED}" if seen.truncated and not is_marked else reply
