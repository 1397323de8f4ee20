"""What the backbone is told. The wording is our own."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spatial_tasks.agent.tool import Tool
from spatial_tasks.agent.view import View
from spatial_tasks.record import Step

_OPENING = """\
You can measure things in these images with tools, and then answer a question about them.
The images, in order: {images}. So the first is image-0.
Pixels count from the top left corner, x to the right and y down.
{tools}
A tool can be wrong, so weigh its result against what you see. They are made for photos and rooms, so where
none suits the question, answer without them.

The question, with the form that its answer must take:
\"\"\"
{question}
\"\"\"
"""
_ANSWER = '{"thought": "REASON", "answer": "ANSWER"}'
_CALL = '"tool": "NAME", "arguments": {"PARAMETER": "VALUE"}'


class Instructions(NamedTuple):
    act: str
    plan: str
    """It has a place for the number of calls."""
    go_on: str
    conclude: str
    malformed: str


IN_JSON = Instructions(
    act=f"""\
Reply with one JSON object and nothing else. To use a tool:
{{"thought": "REASON", {_CALL}}}
Its result will be shown to you. When you are ready, give the answer in the form that the question asks for:
{_ANSWER}""",
    plan=f"""\
Do not answer yet. Plan up to {{steps}} tool calls, none of which can use another's result. Reply with one JSON
object and nothing else:
{{"thought": "REASON", "plan": [{{{_CALL}}}]}}""",
    go_on="Reply with one JSON object: another call, or the answer.",
    conclude=f"""\
No more tools can be used. Reply with one JSON object and nothing else, with the answer in the form that the question
asks for:
{_ANSWER}""",
    malformed="That was neither an answer nor a JSON object of the form asked for.",
)
NATIVE = Instructions(
    act="Call tools as you need them. When you are ready, give the answer in the form that the question asks for.",
    plan="Make all the tool calls that you need now, in this one turn: up to {steps}. Then you will give the answer.",
    go_on="",
    conclude="No more tools can be used. Give the answer in the form that the question asks for.",
    malformed="That was neither an answer nor a tool call that can be made.",
)
CUT_OFF = "That was cut off at the token limit. Be brief."
HAS_THE_RESULTS = "I have the results."
NOT_MADE = "This call was not made, since no more are allowed."


def opening(question: str, views: Sequence[View], tools: Iterable[Tool] = ()) -> str:
    """Return the start of the first turn. Give the `tools` if they are to be described in it."""
    sizes = [f"{view.width}x{view.height}" for view in views]
    if len(views) > 2 and len(set(sizes)) == 1:
        images = f"image-0 to image-{len(views) - 1} (each {sizes[0]} pixels)"
    else:
        images = ", ".join(f"image-{number} ({size} pixels)" for number, size in enumerate(sizes))
    listed = "".join(f"- {tool.description}\n" for tool in tools)
    described = f"\nTools (an argument with ? may be left out):\n{listed}" if listed else ""
    return _OPENING.format(images=images, tools=described, question=question.strip())


def what_was_measured(steps: Sequence[Step]) -> str:
    """Return the notes for a fallback: each call that gave a result, once."""
    lines = dict.fromkeys(
        f"{step.text} gave {step.result}\n" for step in steps if step.kind == "tool" and not step.failed
    )
    return as_plain_text(f"Tools measured this in the images, and may be wrong:\n{''.join(lines)}\n") if lines else ""


def as_plain_text(text: str) -> str:
    """A wrapper would take <image>, or one of its model's special tokens, for its own markup."""
    return text.replace("<", "‹").encode(errors="replace").decode()
