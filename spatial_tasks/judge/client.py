"""Ask a judge many things at once, through any OpenAI-compatible endpoint, and never ask the same thing twice."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import openai
from tqdm import tqdm

from spatial_tasks import environment
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder, state_folder
from spatial_tasks.record import Judgement
from spatial_tasks.scoring import as_text
from spatial_tasks.secrets import redact

JsonObject = dict[str, Any]

_RETRIES = 4  # Of a request, by the client, which waits as long as the server asks.
_REMINDERS = 2
_REMINDER = "That did not end in the form that I asked for. Give only the last line, in that form."
_NO_QUOTA = "insufficient_quota"
_FATAL = (openai.AuthenticationError, openai.PermissionDeniedError, openai.NotFoundError)


@dataclass(frozen=True)
class Query:
    content: Callable[[], str | list[JsonObject]]
    """Built when it is sent, since it may hold images."""
    parse: Callable[[str], str | float | None]
    """Raises ValueError for a reply that is not in the form asked for."""


class Judge:
    def __init__(self, model: str, *, url: str | None = None, concurrency: int = 8) -> None:
        url, key = url or environment.openai_url(), environment.openai_key()
        if not (url or key):
            raise SpatialTasksError(
                "The judge has no endpoint. Set OPENAI_API_KEY for OpenAI's, or give --judge-url for another."
            )
        self.name, self._concurrency = model, concurrency
        # Azure's classic address is that of the call itself, with a query, and it takes the key in a header of its own.
        address, _, query = (url or "").partition("?")
        self._client = openai.OpenAI(
            base_url=address.removesuffix("/chat/completions") or None,
            api_key=key or "none",
            default_query=dict(parse_qsl(query)),
            default_headers={"api-key": key} if key and "api-version=" in query else None,
            max_retries=_RETRIES,
            timeout=300,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_give_up_without_quota]}),
        )
        self._sampling: dict[str, Any] = {"temperature": 0}
        self._stopped: Exception | None = None
        self._has_answered = False

    def ask(self, queries: Sequence[Query], what: str) -> list[Judgement]:
        """Return a judgement of each query. Good replies are saved as they come, so an interrupted call can go on."""
        # Unlike joblib's threads, these are waited for after Ctrl-C, so that replies which are paid for are saved.
        pool = ThreadPoolExecutor(self._concurrency)
        try:
            judgements = list(tqdm(pool.map(self._judgement, queries), what, len(queries), unit="reply", delay=1))
        finally:
            pool.shutdown(cancel_futures=True)
        if self._stopped:
            raise SpatialTasksError(
                f"The judge {self.name} at {self._client.base_url} cannot be used: {self._stopped}. Check its name, "
                "--judge-url and OPENAI_API_KEY, and run again. What it has judged is kept."
            )
        return judgements

    def _judgement(self, query: Query) -> Judgement:
        messages = [{"role": "user", "content": query.content()}]
        key = hashlib.sha256(json.dumps([self.name, str(self._client.base_url), messages]).encode()).hexdigest()
        # spatial-tasks 0.1 kept the replies in the cache. One that is found there is copied.
        path, earlier = (folder("judge") / key[:2] / f"{key}.json" for folder in (state_folder, cache_folder))
        for kept in (path, earlier):
            with suppress(OSError, ValueError):
                reply = json.loads(kept.read_bytes())
                value = query.parse(reply)
                return self._kept(path, reply, value) if kept is earlier else Judgement(judge=self.name, value=value)
        try:
            reply, value = self._converse(messages, query)
        except (openai.OpenAIError, ValueError) as error:
            unreachable = isinstance(error, openai.APIConnectionError) and not self._has_answered
            if isinstance(error, _FATAL) or unreachable or _is_about_the_account(error):
                self._stopped = error
            return Judgement(judge=self.name, error=redact(str(error))[:300])
        return self._kept(path, reply, value)

    def _kept(self, path: Path, reply: str, value: str | float | None) -> Judgement:
        folder = storage.writable(path.parent)
        with storage.writing_to(folder):
            storage.write_whole(folder / path.name, json.dumps(reply).encode())
        return Judgement(judge=self.name, value=value)

    def _converse(self, messages: list[JsonObject], query: Query) -> tuple[str, str | float | None]:
        for _ in range(1 + _REMINDERS):
            if self._stopped:
                raise ValueError("it was not asked")
            reply = self._complete(messages)
            with suppress(ValueError):
                return reply, query.parse(reply)
            messages = [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": _REMINDER}]
        raise ValueError(f"its reply is not in the form asked for: {reply[-120:]!r}")

    def _complete(self, messages: Any) -> str:
        sampling = self._sampling
        try:
            completion = self._client.chat.completions.create(model=self.name, messages=messages, **sampling)
        except openai.BadRequestError as error:
            if not (sampling and "temperature" in str(error)):
                raise
            self._sampling = {}  # Some reasoning models take no temperature.
            return self._complete(messages)
        self._has_answered = True
        choices = getattr(completion, "choices", None)  # A web page in the endpoint's place comes back as text.
        return as_text(choices[0].message.content or "") if choices and choices[0].message else ""


def _is_about_the_account(error: Exception) -> bool:
    """Tell whether the key is wrong, which some servers answer with 400, or the credit is spent."""
    is_key = isinstance(error, openai.BadRequestError) and re.search(r"(?i)api[ _-]?key", str(error))
    return bool(is_key) or (isinstance(error, openai.RateLimitError) and _NO_QUOTA in str(error.body))


def _give_up_without_quota(response: Any) -> None:
    """Tell the client not to retry. Spent credit comes as 429, as a rate limit does."""
    if response.status_code == 429 and _NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"
