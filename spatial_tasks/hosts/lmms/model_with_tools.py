"""`spatial_hf` as the agent's backbone, with the tools and turns that its chat template takes.

This is not in model.py, since a hash of that file decides whether an unfinished run of `spatial_hf` resumes.
"""

from functools import cached_property
from itertools import islice
from typing import Any

from lmms_eval.protocol import ChatMessages

from spatial_tasks.hosts.hf import chat
from spatial_tasks.hosts.hf.tools import template_has_tools
from spatial_tasks.hosts.lmms.model import SpatialHF
from spatial_tasks.hosts.lmms.terms import TERMS
from spatial_tasks.running.chat import Conversation


class SpatialHFWithTools(SpatialHF):
    @cached_property
    def takes_tools(self) -> bool:
        return template_has_tools(self.processor)

    def generate_until(self, requests: list[Any]) -> list[str]:
        """The requests of one call of the agent's have the same settings and tools."""
        terms = requests[0].metadata.get(TERMS)
        if not (terms and terms.tool_turns):
            return super().generate_until(requests)
        settings, tools = requests[0].args[2], terms.tool_turns.tools
        conversations, replies = map(self._conversation, requests), list[str]()
        while batch := list(islice(conversations, self.batch_size)):
            replies += [one.text for one in chat.replies(self.model, self.processor, settings, batch, tools)]
        return replies

    def _conversation(self, request: Any) -> Conversation:
        _, opener, _, row, task, split = request.args
        turns = ChatMessages(messages=opener(self.task_dict[task][split][row])).to_hf_messages()
        return [*turns, *request.metadata[TERMS].tool_turns.for_template()]
