"""Read an OpenAI-compatible endpoint's response, of which both hosts' wrappers keep too little."""

from collections.abc import Mapping
from typing import Any

from spatial_tasks.scoring import FAILED, as_text


def read_completion(response: Mapping[str, Any], limit: int | None) -> tuple[str, bool | None]:
    """Return the reply, or why there is none as a failure, and whether it was cut off.

    `response` has at least one choice, and `limit` is the number of tokens that the request allowed.
    """
    choice = response["choices"][0]
    content, reason = (choice.get("message") or {}).get("content"), choice.get("finish_reason")
    tokens = (response.get("usage") or {}).get("completion_tokens")
    truncated = None
    if reason:  # Some servers say "stop" whatever happened. Others count reasoning that the limit does not.
        truncated = reason == "length" or (limit is not None and tokens == limit)
    elif tokens and limit:
        truncated = tokens >= limit
    if reason == "content_filter":
        return f"{FAILED}] The endpoint's content filter stopped the reply.", False
    if content is None and not truncated:
        return f"{FAILED}] The endpoint sent no content, with the finish reason {reason}.", truncated
    return as_text(content or ""), truncated
