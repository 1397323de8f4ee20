"""The model `spatial_agent`: any of the host's models, with tools."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import vlmeval.api
import vlmeval.vlm
from vlmeval.config import supported_VLM

from spatial_tasks.agent.driver import Agent, AgentQuestion, question_text
from spatial_tasks.agent.queries import BackboneQuery, OwnPrompt, Turn
from spatial_tasks.agent.settings import split_arguments
from spatial_tasks.data.images import decode_image
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.hosts.vlmeval.asking import is_openai_compatible
from spatial_tasks.hosts.vlmeval.endpoint import HOST_FAILURE
from spatial_tasks.hosts.vlmeval.messages import Exchange, Message, Text, is_system, our_text
from spatial_tasks.logs.predictions import split_truncation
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
        self._agent = Agent(settings, takes_tools=is_openai_compatible(self.spatial_backbone))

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

        # Someone else's data set passes through our taps too, or a step could have no tools.
        exchange = ours.exchange if ours else Exchange(dataset or "", "", "")

        def ask(batch: Sequence[tuple[AgentQuestion[None], BackboneQuery]]) -> list[Turn]:
            [(_, query)] = batch
            if isinstance(query, OwnPrompt):
                exchange.tool_turns, asked = None, _with_notes(message, query.notes)
            else:
                exchange.tool_turns = query.tool_turns
                step = Text.of(query.text, exchange) if ours or query.tool_turns else query.text
                asked = [*system, *media, {"type": "text", "value": step}]
            exchange.seen = None
            reply = self.spatial_backbone.generate(message=list(map(copy.copy, asked)), dataset=dataset)
            text = str(reply["prediction"] if isinstance(reply, dict) else reply or "")
            if isinstance(query, OwnPrompt):
                return [Turn(text)]
            text, is_cut_off = split_truncation(text)
            return [Turn(text, exchange.seen.said if exchange.seen else None, is_cut_off)]

        text = question_text([part["value"] if part["type"] == "text" else None for part in question])
        [(_, (answer, trace))] = self._agent.answer([AgentQuestion(text, images, None)], ask)
        if answer.startswith(AGENT_FAILED):
            answer = f"{HOST_FAILURE} {answer}"
        return with_trace(answer, trace) if ours else answer


def _with_notes(message: Message, notes: str) -> Message:
    texts = [part for part in message if part["type"] == "text" and not is_system(part)]
    if not (notes and texts):
        return [*message, {"type": "text", "value": notes}] if notes else message
    old = texts[-1]["value"]
    new = Text.of(notes + old, old.exchange) if isinstance(old, Text) else notes + old
    return [{**part, "value": new} if part is texts[-1] else part for part in message]
