"""Tell whether the agent can use a chat template's own tool calls."""

from typing import Any

from spatial_tasks.agent import View, tool
from spatial_tasks.agent.actions import Call, read_action

_CALL = Call("probe", {"image": "image-7"})
_RESULT = "What the probe found"


@tool
def probe(image: View) -> None:
    """What the probe is for."""


def template_has_tools(processor: Any) -> bool:
    """It must show the tools and their results, and write a call in a form that we can read."""
    function = {"name": _CALL.tool, "arguments": _CALL.arguments}
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "Question"}]},
        {
            "role": "assistant",
            "content": [{"type": "text", "text": ""}],
            "tool_calls": [{"id": "c00000000", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "c00000000", "content": [{"type": "text", "text": _RESULT}]},
    ]
    try:
        text = processor.apply_chat_template(turns, tools=[probe.as_function], add_generation_prompt=True)
    except Exception:  # A template raises whatever it likes at a role that it does not know.
        return False
    if probe.summary not in text or _RESULT not in text:
        return False
    # The agent sees a reply without its special tokens.
    between = text.partition(_RESULT)[0].rpartition("Question")[2]
    said = processor.tokenizer.decode(processor.tokenizer.encode(between), skip_special_tokens=True)
    return _CALL in (read_action(said).calls or ())
