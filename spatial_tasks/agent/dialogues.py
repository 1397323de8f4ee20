"""The two ways of talking with a backbone. In both, each request only adds to the last, which a server has cached."""

import json
from collections.abc import Sequence
from itertools import count
from typing import Any, Protocol

from spatial_tasks.agent import prompts
from spatial_tasks.agent.actions import Action, Call, read_action, read_native_call, without_reasoning
from spatial_tasks.agent.queries import StepPrompt, Turn
from spatial_tasks.agent.tool import Tool
from spatial_tasks.agent.toolbox import Observation
from spatial_tasks.agent.view import View
from spatial_tasks.running.tool_turns import ChatTurn, ToolServer, ToolTurns

_LONGEST_ECHO = 800


class Dialogue(Protocol):
    instructions: prompts.Instructions
    calls_a_turn: int | None
    """How many of a turn's calls a ReAct loop makes. None for all."""

    def tell(self, text: str) -> None: ...

    def prompt(self, *, may_call: bool) -> StepPrompt: ...

    def hear(self, reply: Turn) -> Action: ...

    def observe(self, observations: Sequence[Observation]) -> None:
        """Add the results of the last turn's first calls. Any others were not made."""


class JsonDialogue:
    """One user turn holds the whole history, since many wrappers take nothing else."""

    instructions = prompts.IN_JSON
    calls_a_turn: int | None = 1

    def __init__(self, question: str, views: Sequence[View], tools: Sequence[Tool]) -> None:
        self._lines = [prompts.opening(question, views, tools)]

    def tell(self, text: str) -> None:
        self._lines.append(text)

    def prompt(self, *, may_call: bool) -> StepPrompt:
        return StepPrompt("\n".join(self._lines))

    def hear(self, reply: Turn) -> Action:
        said = " ".join(without_reasoning(reply.text).split())[:_LONGEST_ECHO]
        self._lines.append(prompts.as_plain_text(f"\nYou said: {said}"))
        return read_action(reply.text)

    def observe(self, observations: Sequence[Observation]) -> None:
        for step, _ in observations:
            result = f"error: {step.result}" if step.failed else step.result
            self._lines.append(prompts.as_plain_text(f"Called: {step.text}\nObservation: {result}"))


class NativeDialogue:
    """A conversation of several turns, with the tools in the model's own format."""

    instructions = prompts.NATIVE
    calls_a_turn: int | None = None

    def __init__(self, question: str, views: Sequence[View], tools: Sequence[Tool], server: ToolServer) -> None:
        self._opening, self._server = prompts.opening(question, views), server
        self._tools = [tool.as_function for tool in tools]
        self._turns: list[ChatTurn] = []
        self._open_calls: list[str] = []

    def tell(self, text: str) -> None:
        if not self._turns:
            self._opening += f"\n{text}"
        elif text:
            self._add_for_user({"type": "text", "text": text})

    def prompt(self, *, may_call: bool) -> StepPrompt:
        return StepPrompt(self._opening, ToolTurns(tuple(self._turns), self._tools, may_call, self._server))

    def hear(self, reply: Turn) -> Action:
        """An endpoint's message goes back as it came, since some need the reasoning or a signature that it holds."""
        as_text = {"content": prompts.as_plain_text(without_reasoning(reply.text))}
        said: ChatTurn = dict(reply.said or as_text)
        given: Any = said.get("tool_calls")
        if given:
            action = Action([read_native_call(call) for call in given])
        else:  # A chat template's model writes its calls, and so does one whose server has no parser for them.
            action = read_action(reply.text)
            given = [{} for _ in action.calls or ()]
            said["content"] = None if given else said.get("content") or "(nothing)"
        ids = (f"c{len(self._turns):04}{number:04}" for number in count())  # Mistral takes nine letters or digits.
        calls: Any = [_for_history(*parts) for parts in zip(given, action.calls or (), ids, strict=False)]
        self._open_calls = [call["id"] for call in calls]
        self._turns.append({"role": "assistant", "content": None} | said | ({"tool_calls": calls} if calls else {}))
        return action

    def observe(self, observations: Sequence[Observation]) -> None:
        """The API wants a result for every call, and takes images only from the user."""
        results = [f"Error: {step.result}" if step.failed else step.result for step, _ in observations]
        results += [prompts.NOT_MADE] * (len(self._open_calls) - len(results))
        for id_, result in zip(self._open_calls, results, strict=True):
            self._turns.append({"role": "tool", "tool_call_id": id_, "content": prompts.as_plain_text(result)})
        self._open_calls = []
        for step, images in observations:
            for title, image in images.items():
                caption = prompts.as_plain_text(f"The image {title!r} of the call {step.text}:")
                self._add_for_user({"type": "text", "text": caption}, {"type": "image", "image": image})

    def _add_for_user(self, *parts: dict[str, object]) -> None:
        """Servers such as Mistral's take a user's turn only after the model's. One that is last has not been sent."""
        if self._turns[-1]["role"] == "tool":
            self._turns.append({"role": "assistant", "content": prompts.HAS_THE_RESULTS})
        earlier = self._turns.pop()["content"] if self._turns[-1]["role"] == "user" else []
        self._turns.append({"role": "user", "content": [*earlier, *parts]})


def _for_history(given: dict[str, Any], call: Call, spare_id: str) -> dict[str, Any]:
    """Return a call as it was made. Only arguments that are no JSON object are mended, since servers fail on those."""
    whole = given | {"id": given.get("id") or spare_id, "type": "function"}
    if _parses((given.get("function") or {}).get("arguments")):
        return whole
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return whole | {"function": {"name": call.tool, "arguments": json.dumps(arguments)}}


def _parses(arguments: object) -> bool:
    try:
        return isinstance(arguments, str) and isinstance(json.loads(arguments), dict)
    except (ValueError, RecursionError):
        return False
