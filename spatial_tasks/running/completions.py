"""Read an OpenAI-compatible endpoint's response, of which both hosts' wrappers keep too little."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from spatial_tasks.running.received import Received, plain_settings
from spatial_tasks.running.refusals import LIMITS
from spatial_tasks.scoring import as_text

_BROKEN_OFF = {
    "content_filter": "The endpoint's content filter stopped the reply.",
    **{
        reason: f"The endpoint broke off the reply, with the finish reason {reason}."
        for reason in ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
    },
}
_NO_SETTINGS = ("messages", "model", "system", "timeout", "stream", "extra_body", "max_tokens", "tools", "tool_choice")


def settings_in(payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request's settings for `Received.sent`."""
    settings = {name: value for name, value in payload.items() if name not in _NO_SETTINGS}
    limit = next((payload[name] for name in LIMITS if name in payload), None)
    return plain_settings(settings | (payload.get("extra_body") or {}) | {"max_new_tokens": limit})


def read_completion(response: Mapping[str, Any], payload: Mapping[str, Any]) -> Received:
    """Read the response to a request, which has at least one choice."""
    choice, usage, sent = response["choices"][0], response.get("usage") or {}, settings_in(payload)
    content, reason = (choice.get("message") or {}).get("content"), choice.get("finish_reason")
    tokens, limit, truncated = usage.get("completion_tokens"), sent["max_new_tokens"], None
    if reason:  # Some servers say "stop" whatever happened. Others count reasoning that the limit does not.
        truncated = reason == "length" or (limit is not None and tokens == limit)
    elif tokens and limit:
        truncated = tokens >= limit
    text, said = as_text(content or ""), None
    if "tools" in payload:
        said = {name: value for name, value in (choice.get("message") or {}).items() if value and name != "annotations"}
    if said and said.get("tool_calls"):  # As text too, for the trace and for wrappers that take no empty reply.
        text = "\n".join([text, *(json.dumps(call.get("function")) for call in said["tool_calls"])]).strip()
    elif reason in _BROKEN_OFF:
        text, truncated = Received.failure(_BROKEN_OFF[reason]).text, False
    elif content is None and not truncated:
        text = Received.failure(f"The endpoint sent no content, with the finish reason {reason}.").text
    return Received(
        text=text, truncated=truncated, sent=sent, said=said, **_counts(usage), **reported(response, payload)
    )


def _counts(usage: Mapping[str, Any]) -> dict[str, Any]:
    """Some servers bill reasoning that is in their total, and not among their completion tokens."""
    prompt, completion = usage.get("prompt_tokens"), usage.get("completion_tokens")
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    if prompt and completion is not None and (apart := (usage.get("total_tokens") or 0) - prompt - completion) > 0:
        completion, reasoning = completion + apart, reasoning or apart
    return {
        "input_tokens": prompt,
        "cached_tokens": (usage.get("prompt_tokens_details") or {}).get("cached_tokens"),
        "output_tokens": completion,
        "reasoning_tokens": reasoning,
    }


def reported(response: Mapping[str, Any], payload: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of `Received` that hold what a server says of its model."""
    served, fingerprint = response.get("model"), response.get("system_fingerprint")
    return {
        "served": str(served) if served else None,
        "fingerprint": str(fingerprint) if fingerprint else None,
        "is_served_as_asked": served == payload.get("model"),
        "was_sampled": payload.get("temperature") != 0,
    }


def joined_stream(body: bytes) -> dict[str, Any]:
    """Return the response that a stream of server-sent events adds up to. One that has no end was broken off."""
    response: dict[str, Any] = {}
    pieces, reason, has_ended = list[str](), None, False
    calls: list[dict[str, Any]] = []
    for line in body.splitlines():
        data = line.removeprefix(b"data:").strip()
        has_ended |= data == b"[DONE]"
        with suppress(ValueError, AttributeError):
            event = json.loads(data)
            response |= {name: value for name, value in event.items() if value}
            for choice in (event.get("choices") or ())[:1]:
                pieces.append(as_text((choice.get("delta") or {}).get("content") or ""))
                for piece in (choice.get("delta") or {}).get("tool_calls") or ():
                    _add_to_calls(calls, piece)
                reason = choice.get("finish_reason") or reason
    if "error" in response or not (reason or has_ended):
        reason = "error"
    message = {"content": "".join(pieces), "tool_calls": calls}
    return response | {"choices": [{"message": message, "finish_reason": reason}]}


def _add_to_calls(calls: list[dict[str, Any]], piece: Mapping[str, Any]) -> None:
    """A streamed call's first piece has its id, and each has some of its arguments.

    The pieces' `index` is of no use, since Gemini gives every call the same.
    """
    if not calls or piece.get("id") not in (None, "", calls[-1].get("id")):
        calls.append({})
    call = calls[-1]
    function = call.setdefault("function", {"name": "", "arguments": ""})
    for name in function:
        function[name] += (piece.get("function") or {}).get(name) or ""
    call |= {name: value for name, value in piece.items() if value and name not in ("index", "function")}
