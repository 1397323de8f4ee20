"""What the backbone is told. The wording is our own.

Each request is one user turn that holds the whole history, since many wrappers take nothing else.
"""

from collections.abc import Iterable, Sequence

from spatial_tasks.agent.tool import Tool
from spatial_tasks.agent.view import View
from spatial_tasks.record import Step

_OPENING = """\
You can measure things in these images with tools, and then answer a question about them.
The images, in order: {images}. Pixels count from the top left corner, x to the right and y down.

Tools (an argument with ? may be left out):
{tools}

A tool can be wrong, so weigh its result against what you see.

The question, with the form that its answer must take:
\"\"\"
{question}
\"\"\"
"""
_ANSWER = '{"thought": "REASON", "answer": "ANSWER"}'
_CALL = '"tool": "NAME", "arguments": {"PARAMETER": "VALUE"}'

ACT = f"""\
Reply with one JSON object and nothing else. To use a tool:
{{"thought": "REASON", {_CALL}}}
Its result will be shown to you. When you are ready, give the answer in the form that the question asks for:
{_ANSWER}"""
PLAN = f"""\
Do not answer yet. Plan up to {{steps}} tool calls, none of which can use another's result. Reply with one JSON
object and nothing else:
{{"thought": "REASON", "plan": [{{{_CALL}}}]}}"""
CONCLUDE = f"""\
No more tools can be used. Reply with one JSON object and nothing else, with the answer in the form that the question
asks for:
{_ANSWER}"""
MALFORMED = "That was not a JSON object of the form asked for."

_LONGEST_ECHO = 800


def opening(question: str, views: Sequence[View], tools: Iterable[Tool]) -> str:
    sizes = [f"{view.width}x{view.height}" for view in views]
    if len(views) > 2 and len(set(sizes)) == 1:
        images = f"image-0 to image-{len(views) - 1} (each {sizes[0]} pixels)"
    else:
        images = ", ".join(f"image-{number} ({size} pixels)" for number, size in enumerate(sizes))
    return _OPENING.format(
        images=images, tools="\n".join(f"- {tool.description}" for tool in tools), question=question.strip()
    )


def history(steps: Sequence[Step]) -> str:
    lines = []
    for step in steps:
        if step.kind == "tool":
            lines.append(f"Called: {step.text}")
        else:
            said = " ".join(step.text.rpartition("</think>")[2].split())[:_LONGEST_ECHO]
            lines.append(f"You said: {said}")
        if step.failed:
            lines.append(f"Observation: error: {step.result}")
        elif step.kind == "tool":
            lines.append(f"Observation: {step.result}")
    # A wrapper would take <image>, or one of its model's special tokens, for its own markup.
    text = "\n".join(lines).replace("<", "‹").encode(errors="replace").decode()
    return f"\nSo far:\n{text}\n" if lines else ""
