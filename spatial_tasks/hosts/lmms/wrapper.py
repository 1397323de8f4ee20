"""One call of a model's wrapper, with checks on what it took and what it gave back."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

from lmms_eval.api.instance import unwrap_generation_output

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.clip_watch import check_has_processor
from spatial_tasks.hosts.hf.generation import lacks_text, watching_generate
from spatial_tasks.hosts.lmms.documents import item_of, task_of
from spatial_tasks.hosts.lmms.opening import FOR_ENDPOINT, IN_PAIRS, Doc, Opener, key_of
from spatial_tasks.hosts.lmms.quirks import backbone_of, quirks_of
from spatial_tasks.hosts.lmms.taps import engines, gemini
from spatial_tasks.hosts.lmms.taps.endpoint import EndpointWatch, has_client
from spatial_tasks.hosts.lmms.taps.video import VideoTap
from spatial_tasks.hosts.lmms.terms import TERMS, Terms
from spatial_tasks.hosts.patching import letting_errors_out
from spatial_tasks.running.model import Keep
from spatial_tasks.running.received import Received, hosts_counts
from spatial_tasks.running.refusals import Refusals
from spatial_tasks.running.video_server import VideoServer
from spatial_tasks.scoring import as_text

_CALLS_A_WORKER = 16  # So that a wrapper with workers of its own spends little time waiting for the last of them.


class Wrapper:
    def __init__(self, model: Any, arguments: Mapping[str, Any]) -> None:
        """Take one of the host's models, and the arguments that the user gave it."""
        self.model, self.name, self.quirks = model, type(model).__name__, quirks_of(type(model))
        self.arguments, self.refusals, self.server = arguments, Refusals(), VideoServer()
        self._has_tools = getattr(model, "mcp_client", None) is not None

    @cached_property
    def backbone(self) -> "Wrapper":
        """Return the wrapper that holds the model: this one, unless it is the agent."""
        return self if backbone_of(self.model) is self.model else self.model.backbone_wrapper

    @property
    def is_endpoint(self) -> bool:
        return has_client(self.model) or bool(self.quirks.client)

    @property
    def streams(self) -> bool:
        """Say whether each reply is seen as it arrives, so that one call can hold a whole task and lose nothing."""
        return hasattr(self.model, "answer_each") or (self.quirks.streams and not self._has_tools)

    @property
    def takes_tools(self) -> bool:
        """Say whether a request can have tools and several turns, for the agent's native calls."""
        if self.quirks.streams:
            return has_client(self.model) and not self._has_tools
        return bool(getattr(self.model, "takes_tools", False))

    @property
    def threads(self) -> int:
        """Return how many calls to make at once."""
        return int(self.model.num_concurrent) if self.quirks.thread_safe else 1

    @property
    def is_shared(self) -> bool:
        """Say whether processes hold parts of one model, so that each must run as many batches as the others."""
        kind = getattr(getattr(self.model, "accelerator", None), "distributed_type", None)
        return kind in ("FSDP", "DEEPSPEED") or getattr(self.model, "_tp_world_size", 1) > 1

    def call_size(self, asked_batch_size: object) -> int:
        """Return the fewest requests that keep the wrapper as busy as a whole task would."""
        workers = self.model.num_cpus if self._has_tools and self.quirks.streams else None
        if self.quirks.thread_safe or self.quirks.call_size:
            return self.quirks.call_size or 1
        if isinstance(workers := workers or getattr(self.model, "num_concurrent", None), int):
            return _CALLS_A_WORKER * workers
        sizes = (*(getattr(self.model, name, None) for name in ("batch_size", "batch_size_per_gpu")), asked_batch_size)
        return next((int(str(size)) for size in sizes if str(size).isdecimal()), 1) or 1

    def row_of(self, request: Any) -> Doc:
        """Return the row that one of the host's requests asks, as the wrapper finds it."""
        *_, number, task, split = request.args
        row: Doc = self.model.task_dict[task][split][number]
        return row

    @contextmanager
    def prepared(self) -> Iterator[None]:
        """Keep the wrapper from changing the order of our requests, their token limit or their images' format."""
        model, quirks = self.backbone.model, self.backbone.quirks
        with ExitStack() as stack:
            if getattr(model, "prefix_aware_queue", False):
                stack.enter_context(patch.object(model, "prefix_aware_queue", False))
            if quirks.raises_limit and "max_new_tokens" not in self.backbone.arguments:
                stack.enter_context(patch.object(model, "max_new_tokens", 1))
            if quirks.video == "internvl":  # Under modality=video, which may be meant for other tasks, images crash it.
                stack.enter_context(patch.object(model, "modality", "image"))
            if quirks.client == "gemini":
                stack.enter_context(gemini.sending_stored_images())
            yield

    def ask(self, requests: Sequence[Any], keep: Keep) -> None:
        """Ask requests of one task, and hand each reply to `keep` once."""
        if hasattr(self.model, "answer_each"):  # The agent, which asks its backbone through this class in turn.
            for number, received in self.model.answer_each(requests):
                keep(number, received)
            return
        if self._has_tools:  # A wrapper with MCP tools deletes their folder after each call, since it expects only one.
            Path(self.model.work_dir).mkdir(parents=True, exist_ok=True)
        _WrapperCall(self, requests, keep).run()


class _WrapperCall:
    def __init__(self, wrapper: Wrapper, requests: Sequence[Any], keep: Keep) -> None:
        self._wrapper, self._model, self._quirks = wrapper, wrapper.model, wrapper.quirks
        self._requests, self._keep = requests, keep
        self._terms: list[Terms] = [request.metadata[TERMS] for request in requests]
        self._system_prompt = self._terms[0].system_prompt
        self._docs: list[Doc] = list(map(wrapper.row_of, requests))
        self._settings_at, self._opener_at = (1, 2) if self._model.is_simple else (2, 1)
        self._videos = [task_of(doc).count_clips(item_of(doc)) for doc in self._docs]
        self._video_tap = self._tap_for_video() if any(self._videos) else None
        self._opener = Opener(
            requests[0].args[self._opener_at],
            system_turn=self._system_prompt if self._quirks.system == "message" else "",
            form={
                FOR_ENDPOINT: wrapper.streams or self._quirks.client == "gemini",
                IN_PAIRS: self._quirks.video in ("processor", "vllm"),
            },
            on_clips=self._video_tap.opened if self._video_tap else None,
        )
        settings = dict(requests[0].args[self._settings_at])
        if "timeout" in wrapper.arguments:  # `openai` takes it and does nothing with it.
            settings["timeout"] = wrapper.arguments["timeout"]
        self._endpoint = EndpointWatch(
            self._terms,
            self._quirks,
            wrapper.refusals,
            settings,
            videos=self._videos,
            server=wrapper.server,
            on_reply=self._arrived,
        )
        self._kept: set[int] = set()

    def run(self) -> None:
        with letting_errors_out(), ExitStack() as stack:
            stack.callback(self._opener.close)
            if self._video_tap:
                stack.enter_context(self._video_tap.on())
            if has_client(self._model):
                stack.enter_context(self._endpoint.on(self._model))
            elif self._quirks.client == "anthropic":
                stack.enter_context(self._endpoint.on_anthropic())
            if self._system_prompt and self._quirks.system == "attribute":
                stack.enter_context(patch.object(self._model, "system_prompt", self._system_prompt))
            stack.enter_context(engines.padding_left(self._model))
            generated = stack.enter_context(watching_generate(self._model))
            from_vllm = stack.enter_context(engines.watching_vllm(self._model))
            outputs = list(self._model.generate_until([self._sent(number) for number in range(len(self._requests))]))
        if len(outputs) != len(self._requests):
            raise SpatialTasksError(
                f"{self._wrapper.name} returned {len(outputs):,} replies to {len(self._requests):,} requests, so they "
                "cannot be matched to their questions. Mend the wrapper, or serve the model and use --model openai."
            )
        tokenizer = engines.tokenizer_of(self._model)
        if self._system_prompt and (
            self._endpoint.lacked_system_prompt or lacks_text(generated.rows, tokenizer, self._system_prompt)
        ):
            raise SpatialTasksError(
                f"The system prompt did not reach the model: {self._wrapper.name} or its chat template drops it. "
                "Give the text as SPATIAL_TASKS_POST_PROMPT instead."
            )
        keys = list(map(key_of, self._docs))
        seen = self._endpoint.seen or engines.seen_in_generate(generated, keys, self._opener.order)
        replies = {
            number: self._received(number, output, seen.get(number), from_vllm)
            for number, output in enumerate(outputs)
            if number not in self._kept
        }
        for number, received in replies.items():  # Only now, since one that was not opened puts all in doubt.
            self._keep(number, received)

    def _tap_for_video(self) -> VideoTap:
        assert self._quirks.video, "Any other wrapper was refused before it was asked."
        if self._quirks.video == "processor":
            check_has_processor(self._model)
        return VideoTap(self._model, self._quirks.video, task_of(self._docs[0]).options.frames)

    def _sent(self, number: int) -> Any:
        request = copy.copy(self._requests[number])
        arguments = list(request.args)
        settings = copy.deepcopy(arguments[self._settings_at])  # Wrappers take things out of it.
        if has_client(self._model) or self._quirks.client == "anthropic":
            settings = self._endpoint.with_ticket(number, settings)
        elif self._quirks.takes_seed and self._terms[number].seed is not None:
            settings["seed"] = self._terms[number].seed
        arguments[self._settings_at], arguments[self._opener_at] = settings, self._opener
        request.arguments = tuple(arguments)
        return request

    def _arrived(self, number: int, received: Received) -> None:
        if self._wrapper.streams:
            self._kept.add(number)
            self._keep(number, self._with_images(number, received))

    def _received(self, number: int, output: Any, seen: Received | None, vllm: dict[str, list[Received]]) -> Received:
        content, counts = (None, None) if output is None else unwrap_generation_output(output)
        text = as_text(content or "")
        counts = hosts_counts(
            counts.to_dict() if counts else {}, has_reasoning_apart=self._quirks.counts_reasoning_apart
        )
        seen = seen or (vllm[text].pop(0) if vllm.get(text) else self._by_counts(number, counts))
        if text.startswith("[SAFETY_BLOCKED:") and "MAX_TOKENS" in text:  # Gemini, cut off while it was thinking.
            text, seen = "", seen.model_copy(update={"truncated": True})
        if not text.strip() and seen.failed:
            text = seen.text
        elif not text.strip() and not seen.truncated and (content is None or not self._was_opened(number)):
            text = Received.failure(f"{self._wrapper.name} gave no reply.").text
        unseen = {name: count for name, count in counts.items() if getattr(seen, name) is None}
        received = seen.model_copy(update=unseen | {"text": text})
        return received if received.failed else self._with_images(number, received)

    def _by_counts(self, number: int, counts: Mapping[str, int]) -> Received:
        """Tell from the token counts whether a reply was cut off, for a wrapper whose model cannot be watched."""
        limit = self._requests[number].args[self._settings_at].get("max_new_tokens")
        if not (limit and "output_tokens" in counts):
            return Received(text="")
        return Received(text="", truncated=counts["output_tokens"] >= limit)

    def _was_opened(self, number: int) -> bool:
        return not self._docs[number].get("media") or key_of(self._docs[number]) in self._opener.checksums

    def _with_images(self, number: int, received: Received) -> Received:
        doc = self._docs[number]
        if not self._was_opened(number):
            for path in doc["media"]:  # If the wrapper swallowed an error, that is the one to show.
                task_of(doc).media.open(path)
            raise SpatialTasksError(
                f"{self._wrapper.name} replied to question {doc['id']} of {doc['task']} without opening its images, "
                "so nothing is scored. Use a wrapper that shows them, such as spatial_hf or openai, or a _blind task."
            )
        return received.model_copy(update={"images": self._opener.checksums.get(key_of(doc), "")})
