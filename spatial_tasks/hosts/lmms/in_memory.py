"""One of lmms-eval's wrappers that the caller of `evaluate` holds. It is given requests as the host would give them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.hf import modules
from spatial_tasks.hosts.lmms import documents, patches
from spatial_tasks.hosts.lmms.arguments import Arguments
from spatial_tasks.hosts.lmms.opening import key_of
from spatial_tasks.hosts.lmms.preflight import check_video, check_wrapper
from spatial_tasks.hosts.lmms.taps.endpoint import listed_checkpoint
from spatial_tasks.hosts.lmms.wrapped_model import SPLIT, WrappedModel
from spatial_tasks.hosts.lmms.wrapper import Wrapper
from spatial_tasks.running.in_memory import Asking
from spatial_tasks.running.requests import Request
from spatial_tasks.tasks import Task


class WrapperInMemory:
    def __init__(self, model: Any, asking: Asking) -> None:
        self._wrapper, self._asking = Wrapper(model, {}), asking
        if self._wrapper.is_shared:
            raise SpatialTasksError(f"Processes share this {self._wrapper.name}. Use the `lmms_eval` command for it.")
        if asking.batch_size:
            raise SpatialTasksError("A wrapper has its own batch size. Give `batch_size` to the wrapper instead.")
        given = {
            "model": model,
            "gen_kwargs": asking.gen_kwargs,
            "limit": asking.limit,
            "torch_random_seed": asking.seed,
        }
        self._arguments = Arguments(given, has_other_tasks=False)
        backbone = self._wrapper.backbone.model
        self._modules = [value for value in vars(backbone).values() if isinstance(value, torch.nn.Module)]
        if self._modules:
            self._weights: str | None = modules.digest_of_weights(torch.nn.ModuleList(self._modules))
        else:
            self._weights = listed_checkpoint(backbone)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(patch.object(self._wrapper.model, "task_dict", {}, create=True))
            for module in self._modules:
                stack.enter_context(modules.in_evaluation_mode(module))
            yield

    def model_for(self, task: Task, requests: Sequence[Request]) -> tuple[WrappedModel, dict[str, Any]]:
        name, backbone = task.spec.name, self._wrapper.backbone
        patches.require(name)
        items = [request.item for request in requests]
        task = self._arguments.with_texts(task, backbone.quirks, backbone.name)
        check_video(task, items, self._arguments, backbone.quirks, backbone.name)
        check_wrapper(task, items, self._arguments, backbone.quirks, backbone.name)
        settings = self._arguments.generation_settings(self._asking.settings_of(task), backbone.quirks)
        documents.use([task])
        rows = documents.rows_for(task, items)
        self._wrapper.model.task_dict[name] = {SPLIT: rows}
        model = WrappedModel(
            self._wrapper,
            task,
            settings,
            host_name=name,
            row_numbers={key_of(row): number for number, row in enumerate(rows)},
            arguments=self._arguments,
            known={"model": self._asking.name, "weights": self._weights},
            saves_replies=True,
        )
        return model, settings
