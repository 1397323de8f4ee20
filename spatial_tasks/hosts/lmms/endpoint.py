"""Stand between a wrapper and its OpenAI client, to see each request as it leaves and each reply as it arrives."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from openai import AsyncOpenAI, DefaultAsyncHttpxClient

from spatial_tasks.errors import warn
from spatial_tasks.hosts.completions import read_completion
from spatial_tasks.hosts.lmms.quirks import Quirks
from spatial_tasks.hosts.lmms.received import Received, Terms, plain_settings
from spatial_tasks.scoring import as_text

_LIMITS = ("max_tokens", "max_completion_tokens")
# The host calls whatever its encoder gives it a PNG. In base64, every JPEG starts with /9j/.
_MISLABELLED, _JPEG = "data:image/png;base64,/9j/", "data:image/jpeg;base64,/9j/"


class Ticket(int):
    """A request's token limit that knows the request's number. Nothing else of ours reaches the client unchanged."""

    number: int


def has_client(wrapper: object) -> bool:
    return hasattr(getattr(getattr(getattr(wrapper, "client", None), "chat", None), "completions", None), "create")


class EndpointWatch:
    def __init__(self, terms: Sequence[Terms], quirks: Quirks, on_reply: Callable[[int, Received], None]) -> None:
        """Prepare for one call, with the `terms` of each request. `on_reply` is called from the wrapper's threads."""
        self._terms, self._adds_system_turn, self._on_reply = terms, quirks.system == "request", on_reply
        self.seen: dict[int, Received] = {}
        """By the request's number. One that brought no response has a failure."""
        self.lacked_system_prompt = False
        self._takes_seed = True

    def with_ticket(self, number: int, settings: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(limit := settings.get("max_new_tokens"), int):
            return settings
        ticket = Ticket(limit)
        ticket.number = number
        return settings | {"max_new_tokens": ticket}

    @contextmanager
    def on(self, wrapper: Any) -> Iterator[None]:
        with ExitStack() as stack:
            if is_async := isinstance(wrapper.client, AsyncOpenAI):
                # Each call has a new event loop. On the last one's connections, every request would be sent twice.
                fresh = wrapper.client.copy(http_client=DefaultAsyncHttpxClient())
                stack.enter_context(patch.object(wrapper, "client", fresh))
            create = wrapper.client.chat.completions.create

            def watched(**given: Any) -> Any:
                ticket = self._leaving(payload := dict(given))
                try:
                    return self._arriving(ticket, create(**payload))
                except Exception as error:
                    self._raise_unless_about_our_seed(error, given, payload)
                return watched(**given)

            async def awaited(**given: Any) -> Any:
                ticket = self._leaving(payload := dict(given))
                try:
                    return self._arriving(ticket, await create(**payload))
                except Exception as error:
                    self._raise_unless_about_our_seed(error, given, payload)
                return await awaited(**given)

            stack.enter_context(patch.object(wrapper.client.chat.completions, "create", (watched, awaited)[is_async]))
            yield

    def _raise_unless_about_our_seed(self, error: Exception, given: dict[str, Any], sent: dict[str, Any]) -> None:
        """Raise the error, unless the endpoint refused a seed that the user did not ask for: then stop sending one."""
        if "seed" in given or "seed" not in sent or "seed" not in str(error).lower():
            raise error
        took_seed, self._takes_seed = self._takes_seed, False
        if took_seed:
            warn("the endpoint takes no seed, so its sampled replies cannot be reproduced.")

    def _leaving(self, payload: dict[str, Any]) -> Ticket | None:
        """Complete the request in place. Without a ticket, its reply is known only if the call has one request."""
        name = next((name for name in _LIMITS if isinstance(payload.get(name), int)), None)
        ticket: Ticket | None = payload[name] if name and isinstance(payload[name], Ticket) else None
        if name and ticket is None and len(self._terms) == 1:
            ticket = self.with_ticket(0, {"max_new_tokens": payload[name]})["max_new_tokens"]
        terms = self._terms[ticket.number if ticket is not None else 0]
        messages = payload["messages"]
        if terms.system_prompt and self._adds_system_turn:
            others = (message for message in messages if message["role"] != "system")
            messages = payload["messages"] = [{"role": "system", "content": terms.system_prompt}, *others]
        if terms.system_prompt and not any(terms.system_prompt in as_text(one.get("content")) for one in messages):
            self.lacked_system_prompt = True
        for part in (part for one in messages if isinstance(one.get("content"), list) for part in one["content"]):
            if isinstance(image := part.get("image_url"), dict) and image["url"].startswith(_MISLABELLED):
                image["url"] = _JPEG + image["url"].removeprefix(_MISLABELLED)
        if name is None or ticket is None:
            return None
        payload[name] = int(ticket)
        if terms.seed is not None and self._takes_seed:
            payload["seed"] = terms.seed
        settings = {key: value for key, value in payload.items() if key not in ("messages", "model", name)}
        sent = plain_settings(settings | (payload.get("extra_body") or {})) | {"max_new_tokens": int(ticket)}
        self.seen[ticket.number] = Received.failure("No response came.", sent=sent)
        return ticket

    def _arriving(self, ticket: Ticket | None, response: Any) -> Any:
        """Hand the wrapper one text, whatever the content was, so that it neither fails on it nor asks again."""
        if ticket is None or not getattr(response, "choices", None) or not hasattr(response, "model_dump"):
            return response
        fields = response.model_dump(warnings=False)
        if not fields["choices"][0].get("message") or fields["choices"][0].get("finish_reason") == "tool_calls":
            return response
        text, truncated = read_completion(fields, int(ticket))
        response.choices[0].message.content = text
        usage = fields.get("usage") or {}
        received = self.seen[ticket.number] = Received(
            text=text,
            truncated=truncated,
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
            reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            sent=self.seen[ticket.number].sent,
        )
        self._on_reply(ticket.number, received)
        return response
