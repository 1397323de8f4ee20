"""`--model spatial_agent`: any of the host's wrappers, with tools."""

import copy
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from lmms_eval.api.model import lmms
from lmms_eval.models import get_model
from PIL import Image
from tqdm import tqdm

from spatial_tasks.agent.driver import Agent, AgentQuestion, question_text
from spatial_tasks.agent.queries import BackboneQuery, OwnPrompt, StepPrompt, Turn
from spatial_tasks.agent.settings import split_arguments
from spatial_tasks.environment import world_size
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.terms import TERMS, Terms
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.record import Trace
from spatial_tasks.running.received import Received, summed_tokens
from spatial_tasks.scoring import as_text

_SPLIT, _CONTENT = "test", "spatial_agent_content"
_NO_MEDIA = {"rotation": 0, "media": []}


class _Asked(NamedTuple):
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


def _with_notes(messages: list[Any], query: OwnPrompt) -> list[Any]:
    if not query.notes:
        return messages
    *earlier, last = messages
    parts = list(last["content"])
    at = max((number for number, part in enumerate(parts) if part["type"] == "text"), default=None)
    if at is None:
        parts.append({"type": "text", "text": query.notes})
    else:
        parts[at] = {"type": "text", "text": query.notes + parts[at]["text"]}
    return [*earlier, {**last, "content": parts}]


class SpatialAgent(lmms):  # type: ignore[misc]
    is_simple = False  # The host checks the class. An instance takes requests in its backbone's form.

    def __init__(self, force_simple: bool = False, **arguments: Any) -> None:
        super().__init__()
        settings, others = split_arguments(arguments)
        try:
            wrapper = get_model(settings.backbone, force_simple)
        except ValueError as error:
            raise SpatialTasksError(f"The backbone {settings.backbone!r} is not a --model of lmms-eval.") from error
        if world_size() > 1 and int(others.get("tensor_parallel_size", 1)) > 1:
            raise SpatialTasksError(
                "Under spatial_agent, processes make different numbers of calls, so a backbone that is split over "
                "them would hang. Serve it, and use backbone=openai."
            )
        if settings.backbone == "spatial_hf":
            from spatial_tasks.hosts.lmms.model_with_tools import SpatialHFWithTools as wrapper
        self.backbone = wrapper(**others)
        self.backbone_wrapper = Wrapper(self.backbone, others)
        self.is_simple = self.backbone.is_simple
        self._rank, self._world_size = self.backbone.rank, self.backbone.world_size
        self.device = getattr(self.backbone, "device", None) or torch.device("cpu")
        if accelerator := getattr(self.backbone, "accelerator", None):
            self.accelerator = accelerator
        self._agent = Agent(settings, takes_tools=self.backbone_wrapper.takes_tools)

    def generate_until(self, requests: list[Any]) -> list[str]:
        replies = dict(self.answer_each(requests))
        return [replies[number].text for number in range(len(requests))]

    def answer_each(self, requests: Sequence[Any]) -> Iterator[tuple[int, Received]]:
        """Yield each request's number and its reply, in the order in which they finish."""
        self.backbone._rank, self.backbone._world_size = self._rank, self._world_size
        fallbacks: Counter[str | None] = Counter()
        calls: dict[int, list[Received]] = defaultdict(list)
        finished = self._agent.answer(self._questions(requests), partial(self._ask, calls))
        for question, outcome in tqdm(finished, "Agent answering", len(requests), disable=self.rank > 0):
            answer, trace = outcome
            fallbacks[trace.fallback] += 1
            steps = calls.pop(question.request.number, [Received(text="")])
            last = steps[-1]
            # An answer that the loop has read out of a reply is whole, however that reply ended.
            truncated = last.truncated if outcome.is_last_reply or last.truncated is None else False
            trace = Trace.model_validate_json(as_text(json.dumps(trace.model_dump(), ensure_ascii=False)))
            changes: dict[str, Any] = {"text": as_text(answer), "truncated": truncated, "trace": trace, "said": None}
            if trace.has_steps_of_its_own:  # A step has a limit of its own.
                changes["sent"] = last.sent and last.sent | dict.fromkeys(("max_new_tokens", "max_completion_tokens"))
            yield question.request.number, last.model_copy(update=changes | summed_tokens(steps))
        if reasons := ", ".join(f"{reason}: {count:,}" for reason, count in fallbacks.items() if reason):
            count = len(requests) - fallbacks[None]
            warn(f"spatial_agent fell back to the plain prompt on {count:,} of {len(requests):,} requests ({reasons}).")

    def _questions(self, requests: Sequence[Any]) -> Iterator[AgentQuestion[_Asked]]:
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
            yield AgentQuestion(text, media if is_usable else [], _Asked(number, request, doc, content))

    def _ask(
        self, calls: dict[int, list[Received]], batch: Sequence[tuple[AgentQuestion[_Asked], BackboneQuery]]
    ) -> list[Turn]:
        """Ask the backbone, and add each question's reply to its `calls`.

        Many wrappers take a batch's settings, task and way of opening a row from its first request alone.
        """
        groups = defaultdict(list)
        for number, (question, query) in enumerate(batch):
            groups[question.request.instance.task_name, type(query)].append(number)
        for (task, _), numbers in groups.items():
            rows, requests = zip(*(self._request(*batch[n], row) for row, n in enumerate(numbers)), strict=True)
            self.backbone.task_dict = {task: {_SPLIT: list(rows)}}
            replies: dict[int, Received] = {}
            self.backbone_wrapper.ask(requests, replies.__setitem__)
            for row, number in enumerate(numbers):
                question, _ = batch[number]
                calls[question.request.number].append(replies[row])
        received = (calls[question.request.number][-1] for question, _ in batch)
        return [Turn(one.text, one.said, bool(one.truncated)) for one in received]

    def _request(self, question: AgentQuestion[_Asked], query: BackboneQuery, row: int) -> tuple[dict[str, Any], Any]:
        """Build a row for the backbone's own table of them, and the request that asks it."""
        _, instance, doc, content = question.request
        text, second, third, _, task, _ = instance.args
        settings = dict(second if self.is_simple else third)
        if isinstance(query, StepPrompt):
            text, content = query.text, list(question.images)
            limit = self._agent.settings.tokens_for_a_step(settings.get("max_new_tokens"))
            settings |= {"max_new_tokens": limit, "until": []}
            if not self.is_simple:
                parts = [*({"type": "image", "url": image} for image in content), {"type": "text", "text": text}]
                content = [{"role": "user", "content": parts}]
        elif self.is_simple:
            text = query.notes + text
        else:
            content = _with_notes(content, query)
        request = copy.copy(instance)
        request.doc_id = row
        in_order = (settings, _content) if self.is_simple else (_content, settings)
        request.arguments = (text, *in_order, row, task, _SPLIT)
        if TERMS not in instance.metadata:  # Someone else's task, whose rows are not in our form.
            doc = doc | {"id": row, **_NO_MEDIA}
        terms = instance.metadata.get(TERMS, Terms("", None))
        if isinstance(query, StepPrompt):
            terms = terms._replace(tool_turns=query.tool_turns)
        request.metadata = instance.metadata | {TERMS: terms}
        return {**doc, _CONTENT: content}, request

    def clean(self) -> None:
        del self._agent
        self.backbone.clean()

    def loglikelihood(self, requests: list[Any]) -> list[tuple[float, bool]]:
        raise NotImplementedError("spatial_agent only generates. Use its backbone for log-likelihood tasks.")

    def generate_until_multi_round(self, requests: list[Any]) -> list[str]:
        raise NotImplementedError("spatial_agent answers one turn. Use its backbone for multi-round tasks.")
