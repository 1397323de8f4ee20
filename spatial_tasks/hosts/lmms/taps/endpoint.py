"""Stand between a wrapper and its API client, to see each request as it leaves and each reply as it arrives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from openai import AsyncOpenAI, DefaultAsyncHttpxClient, OpenAI, OpenAIError

from spatial_tasks.data.clips import ClipAddress
from spatial_tasks.hosts.lmms.quirks import Quirks
from spatial_tasks.hosts.lmms.terms import Terms
from spatial_tasks.hosts.patching import Function, through_the_wrapper
from spatial_tasks.running.completions import read_completion, reported, settings_in
from spatial_tasks.running.received import Received
from spatial_tasks.running.refusals import LIMITS, Changes, Refusals, after_refusal, changed, without_guesses
from spatial_tasks.running.token_counts import CountTokens
from spatial_tasks.running.tool_turns import ToolTurns
from spatial_tasks.running.video_server import VideoServer, check_has_clips, video_fields
from spatial_tasks.running.weights import served_checkpoint
from spatial_tasks.scoring import as_text
from spatial_tasks.secrets import redact

# The host calls whatever its encoder gives it a PNG. In base64, every JPEG starts with /9j/.
_MISLABELLED, _JPEG = "data:image/png;base64,/9j/", "data:image/jpeg;base64,/9j/"


class Ticket(int):
    """A request's token limit that knows the request's number. Nothing else of ours reaches the client unchanged."""

    number: int


def has_client(wrapper: object) -> bool:
    return hasattr(getattr(getattr(getattr(wrapper, "client", None), "chat", None), "completions", None), "create")


def listed_checkpoint(wrapper: Any) -> str | None:
    """Ask a wrapper's server which checkpoint it serves under the model's name."""
    client = _blocking(getattr(wrapper, "client", None))
    return served_checkpoint(client, getattr(wrapper, "model_version", "")) if isinstance(client, OpenAI) else None


def _blocking(client: Any) -> Any:
    return OpenAI(base_url=client.base_url, api_key=client.api_key) if isinstance(client, AsyncOpenAI) else client


class EndpointWatch:
    def __init__(
        self,
        terms: Sequence[Terms],
        quirks: Quirks,
        refusals: Refusals,
        settings: Mapping[str, Any],
        *,
        videos: Sequence[int],
        server: VideoServer,
        on_reply: Callable[[int, Received], None],
    ) -> None:
        """Prepare for one call, with the `terms` of each request. `on_reply` is called from the wrapper's threads.

        `settings` are the generation settings, with the `timeout` if the user gave one. `videos` counts the clips of
        each request.
        """
        self._terms, self._quirks, self._on_reply = terms, quirks, on_reply
        self._refusals, self._settings = refusals, settings
        self._videos, self._server = videos, server
        self.seen: dict[int, Received] = {}
        """By the request's number. One that brought no response has a failure."""
        self.lacked_system_prompt = False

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

            def count_tokens(request: dict[str, Any]) -> int | None:
                send = _blocking(wrapper.client).chat.completions.create if is_async else create
                try:
                    return getattr(send(**request).usage, "prompt_tokens", None)
                except OpenAIError:
                    return None

            def watched(**given: Any) -> Any:
                number, payload = self._leaving(given)
                return self._arriving(number, *self._sent(create, number, payload), count_tokens)

            async def awaited(**given: Any) -> Any:
                number, payload = self._leaving(given)
                changes = self._refusals.changes
                while True:
                    sent = self._adapted(number, payload, changes)
                    try:
                        response = await create(**sent)
                    except Exception as error:
                        changes = self._after(number, error, changes, sent)
                    else:
                        self._refusals.accept(changes)
                        return self._arriving(number, sent, response, count_tokens)

            stack.enter_context(
                patch.object(wrapper.client.chat.completions, "create", awaited if is_async else watched)
            )
            yield

    @contextmanager
    def on_anthropic(self) -> Iterator[None]:
        """Watch Anthropic's client, of which the wrapper makes a new one in each call."""
        from anthropic.resources import Messages

        create = Messages.create

        def watched(client: Messages, /, **given: Any) -> Any:
            number, payload = self._numbered(given)
            sent, response = self._sent(lambda **request: create(client, **request), number, payload)
            if number is not None:
                fields = response.model_dump(warnings=False)
                tokens = (fields.get("usage") or {}).get("output_tokens") or 0
                truncated = fields.get("stop_reason") == "max_tokens" or tokens >= sent["max_tokens"]
                self.seen[number] = Received(
                    text="", truncated=truncated, sent=settings_in(sent), **reported(fields, sent)
                )
            return response

        with patch.object(Messages, "create", watched):
            yield

    def _sent(self, create: Function, number: int | None, payload: dict[str, Any]) -> tuple[dict[str, Any], Any]:
        """Send a request, adapted to what the endpoint refuses. Return it as it was sent, and the response."""
        changes = self._refusals.changes
        while True:
            sent = self._adapted(number, payload, changes)
            try:
                response = create(**sent)
            except Exception as error:
                changes = self._after(number, error, changes, sent)
            else:
                self._refusals.accept(changes)
                return sent, response

    def _after(self, number: int | None, error: Exception, changes: Changes, sent: dict[str, Any]) -> Changes:
        """Return the changes to try after a refused setting. Raise any other error, with its keys masked."""
        status = getattr(error, "status_code", None)
        if more := after_refusal(changes, status, str(error), sent):
            return more
        if number is not None and self._videos[number]:
            with through_the_wrapper():
                self._server.check_refusal(status, str(error))
        if tool_turns := self._tool_turns(number):
            with through_the_wrapper():
                tool_turns.server.check_refusal(status, str(error))
        error.args = tuple(redact(part) if isinstance(part, str) else part for part in error.args)
        raise error

    def _adapted(self, number: int | None, payload: dict[str, Any], changes: Changes) -> dict[str, Any]:
        sent = changed(payload, changes)
        if number is not None:
            self.seen[number] = Received.failure("No response came.", sent=settings_in(sent))
        return sent

    def _numbered(self, given: dict[str, Any]) -> tuple[int | None, dict[str, Any]]:
        """Return the request's number, which without a ticket is known only if the call has one request."""
        if not (name := next((name for name in LIMITS if isinstance(given.get(name), int)), None)):
            return None, dict(given)
        number = given[name].number if isinstance(given[name], Ticket) else 0 if len(self._terms) == 1 else None
        return number, given | {name: int(given[name])}

    def _leaving(self, given: dict[str, Any]) -> tuple[int | None, dict[str, Any]]:
        """Return the request's number, and the request as it should be."""
        if self._quirks.guesses_from_name:
            given = without_guesses(given, self._settings.get("temperature", 0))
        number, payload = self._numbered(given)
        terms, messages = self._terms[number or 0], payload["messages"]
        if terms.system_prompt and self._quirks.system == "request":
            others = (message for message in messages if message["role"] != "system")
            messages = payload["messages"] = [{"role": "system", "content": terms.system_prompt}, *others]
        if terms.system_prompt and not any(terms.system_prompt in as_text(one.get("content")) for one in messages):
            self.lacked_system_prompt = True
        parts = [part for one in messages if isinstance(one.get("content"), list) for part in one["content"]]
        if number is not None and self._videos[number]:
            payload["extra_body"] = payload.get("extra_body", {}) | _fields_for_clips(parts, self._videos[number])
        for part in parts:
            if isinstance(image := part.get("image_url"), dict) and image["url"].startswith(_MISLABELLED):
                image["url"] = _JPEG + image["url"].removeprefix(_MISLABELLED)
        if number is not None and terms.seed is not None:
            payload["seed"] = terms.seed
        if "timeout" in self._settings:
            payload.setdefault("timeout", self._settings["timeout"])
        tool_turns = self._tool_turns(number)
        return number, tool_turns.added_to(payload) if tool_turns else payload

    def _tool_turns(self, number: int | None) -> ToolTurns | None:
        return None if number is None else self._terms[number].tool_turns

    def _arriving(self, number: int | None, sent: dict[str, Any], response: Any, count_tokens: CountTokens) -> Any:
        """Hand the wrapper one text, whatever the content was, so that it neither fails on it nor asks again."""
        if number is None or not getattr(response, "choices", None) or not hasattr(response, "model_dump"):
            return response
        fields = response.model_dump(warnings=False)
        tool_turns, choice = self._tool_turns(number), fields["choices"][0]
        if not choice.get("message") or (choice.get("finish_reason") == "tool_calls" and not tool_turns):
            return response
        received = read_completion(fields, sent)
        if tool_turns:
            with through_the_wrapper():
                tool_turns.server.check(sent, received, count_tokens)
            response.choices[0].finish_reason = "stop"  # Or the wrapper would try to make the calls itself.
        if self._videos[number]:
            with through_the_wrapper():
                self._server.check(sent, received.input_tokens, count_tokens)
        self.seen[number] = received
        response.choices[0].message.content = received.text
        self._on_reply(number, received)
        return response


def _fields_for_clips(parts: Sequence[dict[str, Any]], count: int) -> dict[str, Any]:
    """Return what a request with these parts must also hold, once they are seen to have all of its clips."""
    urls = [part["video_url"]["url"] for part in parts if part["type"] == "video_url"]
    clips = [url.clip for url in urls if isinstance(url, ClipAddress)]
    with through_the_wrapper():
        check_has_clips(len(clips), count)
    return video_fields(clips)
