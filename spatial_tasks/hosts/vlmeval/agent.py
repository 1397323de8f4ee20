"""The model `spatial_agent`: any of the host's models, with tools."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import vlmeval.api
import vlmeval.vlm
from vlmeval.config import supported_VLM

from spatial_tasks.agent.driver import Agent, AgentQuestion, question_text
from spatial_tasks.agent.loops import StepText
from spatial_tasks.agent.settings import split_arguments
from spatial_tasks.data.images import decode_image
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.vlmeval.endpoint import HOST_FAILURE
from spatial_tasks.hosts.vlmeval.messages import Message, Text, is_system, our_text
from spatial_tasks.logs.provenance import model_name
from spatial_tasks.logs.traces import with_trace
from spatial_tasks.scoring import AGENT_FAILED


class SpatialAgent:
    """The host asks one question at a time, and from several threads if `is_api`."""

    INTERLEAVE = True

    def __init__(self, **arguments: Any) -> None:
        settings, others = split_arguments(arguments)
        name = settings.backbone
        if not (
            build := supported_VLM.get(name) or getattr(vlmeval.api, name, None) or getattr(vlmeval.vlm, name, None)
        ):
            raise SpatialTasksError(
                f"The backbone {name!r} is neither a --model of VLMEvalKit nor a class such as LMDeployAPI."
            )
        self.spatial_backbone, self.backbone_name = build(**others), model_name(str(others.get("model", name)))
        self.is_api = getattr(self.spatial_backbone, "is_api", False)
        self._agent = Agent(settings)

    def use_custom_prompt(self, dataset: str) -> bool:
        return False

    def set_dump_image(self, dump_image: Any) -> None:
        self.spatial_backbone.set_dump_image(dump_image)

    def generate(self, message: Message, dataset: str | None = None) -> str:
        ours, system = our_text(message), list(filter(is_system, message))
        question = [part for part in message if not is_system(part)]
        media = [part for part in question if part["type"] != "text"]
        is_usable = all(part["type"] == "image" for part in media)
        images = [decode_image(Path(part["value"]).read_bytes()) for part in media if is_usable]

        def ask(batch: Sequence[tuple[AgentQuestion[None], StepText]]) -> list[str]:
            [(_, prompt)] = batch
            step = Text.of(prompt or "", ours.exchange) if ours else prompt
            asked = message if prompt is None else [*system, *media, {"type": "text", "value": step}]
            reply = self.spatial_backbone.generate(message=list(map(copy.copy, asked)), dataset=dataset)
            return [str(reply["prediction"] if isinstance(reply, dict) else reply or "")]

        text = question_text([part["value"] if part["type"] == "text" else None for part in question])
        [(_, (answer, trace))] = self._agent.answer([AgentQuestion(text, images, None)], ask)
        if answer.startswith(AGENT_FAILED):
            answer = f"{HOST_FAILURE} {answer}"
        return with_trace(answer, trace) if ours else answer
