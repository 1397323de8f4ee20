"""A `transformers` model that the caller of `evaluate` holds, with its processor."""

import copy
import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from importlib.metadata import version
from typing import Any

from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.hosts.hf import chat, modules
from spatial_tasks.hosts.hf.video import check_takes_video
from spatial_tasks.record import RunInfo, Setting
from spatial_tasks.running.chat import ChatModel
from spatial_tasks.running.identity import digest
from spatial_tasks.running.in_memory import Asking
from spatial_tasks.running.model import Traits
from spatial_tasks.running.requests import Request
from spatial_tasks.tasks import Task

_APPLIED_BY_US = {"until", "seed"}


class TransformersInMemory:
    def __init__(self, model: Any, processor: Any, asking: Asking) -> None:
        self._model, self._asking = modules.unwrapped(model), asking
        name = type(self._model).__name__
        if not hasattr(self._model, "generate"):
            raise SpatialTasksError(f"{name} cannot generate. Load it with AutoModelForImageTextToText.")
        if not (hasattr(processor, "image_processor") and hasattr(processor, "tokenizer")):
            raise SpatialTasksError(
                f"{name} needs its processor, which prepares the images as well as the text. Give `processor` what "
                "AutoProcessor.from_pretrained returns."
            )
        if unknown := sorted(asking.gen_kwargs.keys() - chat.GENERATION_SETTINGS - _APPLIED_BY_US):
            raise SpatialTasksError(f"`gen_kwargs` has {some(unknown)}, which transformers does not know. Check it.")
        modules.check_is_whole(self._model)
        self._processor = copy.deepcopy(processor)  # Padding changes a tokenizer, and what it saves.
        self._processor.tokenizer.padding_side = "left"
        self._traits = Traits(name, batch_size=asking.batch_size or 1, pads_batches=True)
        self._weights = modules.digest_of_weights(self._model)

    def in_use(self) -> AbstractContextManager[None]:
        return modules.in_evaluation_mode(self._model)

    def model_for(self, task: Task, requests: Sequence[Request]) -> tuple[ChatModel, dict[str, Any]]:
        if any(task.count_clips(request.item) for request in requests):
            check_takes_video(self._processor)
        settings = self._asking.settings_of(task)
        reply = partial(chat.replies, self._model, self._processor, settings)
        return ChatModel(task, reply, self._traits, self._run_info(settings)), settings

    def _run_info(self, settings: Mapping[str, Any]) -> RunInfo:
        generation: dict[str, Setting] = {"dtype": str(self._model.dtype).removeprefix("torch.")}
        for name, value in sorted(settings.items()):
            if value not in (None, "", []):
                generation[name] = value if isinstance(value, Setting) else json.dumps(value, default=str)
        processing = [self._processor.image_processor.to_dict(), self._processor.chat_template]
        described = {
            "weights": self._weights,
            "generation": generation,
            "arguments": {"processor": digest(processing)[:8]},
            "host_version": f"transformers {version('transformers')}",
        }
        return self._asking.run_info().model_copy(update=described)
