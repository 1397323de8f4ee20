"""`--model spatial_agent`: any of the host's wrappers, with tools."""

import copy
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import torch
from lmms_eval.api.instance import unwrap_generation_output
from lmms_eval.api.model import lmms
from lmms_eval.models import get_model
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from PIL import Image
from tqdm import tqdm

from spatial_tasks.agent.driver import Agent, Question, question_text
from spatial_tasks.agent.loops import Prompt
from spatial_tasks.agent.settings import split_arguments
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.registration import IS_OURS
from spatial_tasks.traces import with_trace

_SPLIT, _CONTENT = "test", "spatial_agent_content"


class _Request(NamedTuple):
    number: int
    instance: Any
    doc: dict[str, Any]
    content: list[Any]
    """The task's own images, or its own messages, as the backbone's form has it."""


def _content(doc: dict[str, Any]) -> list[Any]:
    return [
        {**one, "content": list(one["content"])} if isinstance(one, dict) and "role" in one else one
        for one in doc[_CONTENT]
    ]


class SpatialAgent(lmms):  # type: ignore[misc]
    is_simple = False  # The host checks the class. An instance takes requests in its backbone's form.

    def __init__(self, force_simple: bool = False, **arguments: Any) -> None:
        super().__init__()
        settings, others = split_arguments(arguments)
        try:
            wrapper = get_model(settings.backbone, force_simple)
        except ValueError as error:
            raise SpatialTasksError(f"The backbone {settings.backbone!r} is not a --model of lmms-eval.") from error
        if int(os.environ.get("WORLD_SIZE", 1)) > 1 and int(others.get("tensor_parallel_size", 1)) > 1:
            raise SpatialTasksError(
                "Under spatial_agent, processes make different numbers of calls, so a backbone that is split over "
                "them would hang. Serve it, and use backbone=openai."
            )
        self._backbone = wrapper(**others)
        self.is_simple = self._backbone.is_simple
        self._rank, self._world_size = self._backbone.rank, self._backbone.world_size
        self.device = getattr(self._backbone, "device", None) or torch.device("cpu")
        if accelerator := getattr(self._backbone, "accelerator", None):
            self.accelerator = accelerator
        self._agent = Agent(settings)

    def generate_until(self, requests: list[Any]) -> list[str]:
        self._backbone._rank, self._backbone._world_size = self._rank, self._world_size
        replies = [""] * len(requests)
        fallbacks: Counter[str | None] = Counter()
        finished = self._agent.answer(self._questions(requests), self._ask)
        for question, (answer, trace) in tqdm(finished, "Agent answering", len(requests), disable=self.rank > 0):
            number, request, *_ = question.request
            replies[number] = with_trace(answer, trace) if request.metadata.get(IS_OURS) else answer
            fallbacks[trace.fallback] += 1
        if reasons := ", ".join(f"{reason}: {count:,}" for reason, count in fallbacks.items() if reason):
            count = len(requests) - fallbacks[None]
            warn(f"spatial_agent fell back to the plain prompt on {count:,} of {len(requests):,} requests ({reasons}).")
        return replies

    def _questions(self, requests: list[Any]) -> Iterator[Question[_Request]]:
        for number, request in enumerate(requests):
            text, second, third, doc_id, task, split = request.args
            doc = self.task_dict[task][split][doc_id]
            if self.is_simple:
                content = media = third(doc) or []
            else:
                content = second(doc)
                parts = [part for message in content for part in message["content"]]
                media = [part["url"] for part in parts if part["type"] != "text"]
                text = question_text([part.get("text") for part in parts])
            # With a video or a path among them, as only other people's tasks have, the plain prompt is asked.
            is_usable = all(isinstance(one, Image.Image) for one in media)
            yield Question(text, media if is_usable else [], _Request(number, request, doc, content))

    def _ask(self, batch: Sequence[tuple[Question[_Request], Prompt]]) -> list[str]:
        """Many wrappers take a batch's settings, task and way of opening a row from its first request alone."""
        groups = defaultdict(list)
        for number, (question, prompt) in enumerate(batch):
            groups[question.request.instance.task_name, prompt is None].append(number)
        replies = [""] * len(batch)
        for (task, _), numbers in groups.items():
            rows, requests = zip(*(self._request(*batch[n], row) for row, n in enumerate(numbers)), strict=True)
            self._backbone.task_dict = {task: {_SPLIT: list(rows)}}
            if isinstance(client := getattr(self._backbone, "client", None), AsyncOpenAI):
                # Each call has a new event loop. On the last one's connections, every request would be sent twice.
                self._backbone.client = client.copy(http_client=DefaultAsyncHttpxClient())
            for number, output in zip(numbers, self._backbone.generate_until(list(requests)), strict=True):
                replies[number] = unwrap_generation_output(output)[0] or ""
        return replies

    def _request(self, question: Question[_Request], prompt: Prompt, row: int) -> tuple[dict[str, Any], Any]:
        """A row for the backbone's own table of them, and the request that asks it."""
        _, instance, doc, content = question.request
        text, second, third, _, task, _ = instance.args
        settings = copy.deepcopy(second if self.is_simple else third)  # Wrappers take things out of it.
        if prompt is not None:
            text, content = prompt, list(question.images)
            settings |= {"max_new_tokens": self._agent.settings.step_tokens, "until": []}
            if not self.is_simple:
                parts = [*({"type": "image", "url": image} for image in content), {"type": "text", "text": prompt}]
                content = [{"role": "user", "content": parts}]
        request = copy.copy(instance)
        request.doc_id = row
        request.arguments = (
            text,
            *((settings, _content) if self.is_simple else (_content, settings)),
            row,
            task,
            _SPLIT,
        )
        return {**doc, _CONTENT: content}, request

    def clean(self) -> None:
        del self._agent
        self._backbone.clean()

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        raise NotImplementedError("spatial_agent only generates. Use its backbone for log-likelihood tasks.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[str]:
        raise NotImplementedError("spatial_agent answers one turn. Use its backbone for multi-round tasks.")
