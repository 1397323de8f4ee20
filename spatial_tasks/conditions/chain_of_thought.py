"""Ask the model to reason before it answers, and give it room to."""

from typing import Any

from spatial_tasks.conditions.base import Condition
from spatial_tasks.item import Item, Prompt

# Our own wording. No benchmark's authors released theirs.
THINKING_CUE = (
    "\n\nReason first, even if you were asked above to give only the answer. Let's think step by step. "
    'Then end with "Final answer:" and the answer, in the form asked for above.'
)
_ROOM_TO_REASON = 4096


class ChainOfThought(Condition):
    name = "cot"
    change = "asking the model to reason step by step"

    def prompt(self, item: Item) -> Prompt:
        return super().prompt(item).with_text(THINKING_CUE)

    @staticmethod
    def generation(settings: dict[str, Any]) -> dict[str, Any]:
        return settings | {"max_new_tokens": max(_ROOM_TO_REASON, settings["max_new_tokens"])}


CONDITIONS = (ChainOfThought,)
