"""The turns and tools that an agent adds to a request, for a model that makes native tool calls."""

import base64
import json
import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spatial_tasks.data.images import encode_png
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.running.received import Received
from spatial_tasks.running.refusals import ABOUT_THE_VALUE
from spatial_tasks.running.token_counts import CountTokens, for_one_token, text_bytes

ChatTurn = dict[str, Any]
"""A message as OpenAI's chat API has it, except that an image is the part {"type": "image", "image": Pillow's}."""

_NAMES_TOOLS = re.compile(r"(?i)\btool|\bfunction")
_MOST_BYTES_A_TOKEN = 6


class NoToolsError(SpatialTasksError):
    """The server takes no tools. The agent then describes them in words."""


class ToolServer:
    """One server during one run. Some refuse tools, and some pass over them and answer all the same."""

    def __init__(self) -> None:
        self._is_settled = False
        self._lock = threading.Lock()

    def check_refusal(self, status: int | None, message: str) -> None:
        is_about_tools = _NAMES_TOOLS.search(message) and not ABOUT_THE_VALUE.search(message)
        if status in (400, 404, 422, 500, 501) and is_about_tools and not self._is_settled:
            raise NoToolsError(f"The server refuses tools. It says: {' '.join(message.split()):.300}")

    def check(self, sent: Mapping[str, Any], received: Received, count: CountTokens) -> None:
        """Raise if the tools added no tokens. Unless the first reply has a call, that takes one more request."""
        with self._lock:
            if self._is_settled:
                return
            tokens, has_calls = received.input_tokens, (received.said or {}).get("tool_calls")
            if not has_calls and tokens and tokens > text_bytes(sent) / _MOST_BYTES_A_TOKEN:
                plain = {name: value for name, value in sent.items() if name not in ("tools", "tool_choice")}
                if count(for_one_token(plain)) == tokens:
                    raise NoToolsError("The server drops the tools: it counts as many input tokens without them.")
            self._is_settled = True


@dataclass(frozen=True)
class ToolTurns:
    """What follows a request's first user turn. Each request of a question repeats the last one's, and adds to it."""

    turns: Sequence[ChatTurn]
    tools: Sequence[dict[str, Any]]
    may_call: bool
    server: ToolServer

    def added_to(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """Return a request to an endpoint. The tools stay when none may be called, so that its cache still serves."""
        messages = [*payload["messages"], *map(_for_endpoint, self.turns)]
        return {**payload, "messages": messages, "tools": list(self.tools)} | (
            {} if self.may_call else {"tool_choice": "none"}
        )

    def for_template(self) -> list[ChatTurn]:
        """Return the turns as a chat template of `transformers` takes them."""
        return list(map(_for_template, self.turns))


def _for_endpoint(turn: ChatTurn) -> ChatTurn:
    if turn["role"] != "user":
        return turn
    return turn | {"content": [part if part["type"] == "text" else _as_url(part["image"]) for part in turn["content"]]}


def _as_url(image: Any) -> dict[str, Any]:
    url = f"data:image/png;base64,{base64.b64encode(encode_png(image)).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def _for_template(turn: ChatTurn) -> ChatTurn:
    if turn["role"] != "user":
        turn = turn | {"content": [{"type": "text", "text": turn["content"] or ""}]}
    if calls := turn.get("tool_calls"):
        functions = (call["function"] | {"arguments": json.loads(call["function"]["arguments"])} for call in calls)
        turn["tool_calls"] = [call | {"function": function} for call, function in zip(calls, functions, strict=True)]
    return turn
