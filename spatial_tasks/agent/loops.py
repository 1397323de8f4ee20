"""The paradigms, for one question. A loop yields what to ask the backbone and is sent its reply."""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from spatial_tasks.agent import measuring, prompts
from spatial_tasks.agent.actions import Action, Call
from spatial_tasks.agent.dialogues import Dialogue, JsonDialogue, NativeDialogue
from spatial_tasks.agent.queries import BackboneQuery, OwnPrompt, Turn
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import Observation, Toolbox
from spatial_tasks.agent.view import View
from spatial_tasks.record import Step, Trace
from spatial_tasks.running.tool_turns import ToolServer
from spatial_tasks.scoring import is_failure
from spatial_tasks.secrets import redact

_MALFORMED_IN_A_ROW = 3


class Outcome(NamedTuple):
    answer: str
    trace: Trace

    @property
    def is_last_reply(self) -> bool:
        """Whether the answer is the backbone's last reply as it stands, and was not read out of its JSON."""
        return self.answer == self.trace.steps[-1].text


class _GiveUpError(Exception):
    """Why the loop falls back to the task's own prompt."""


class Episode:
    def __init__(
        self, question: str, views: Sequence[View], toolbox: Toolbox, settings: Settings, server: ToolServer | None
    ) -> None:
        """With a `server`, calls are native."""
        self._question, self._views, self._toolbox, self._settings = question, views, toolbox, settings
        self._server = server
        self._steps: list[Step] = []

    def run(self) -> Generator[BackboneQuery, Turn, Outcome]:
        """Run the paradigm's loop. If it gives up, ask the task's own prompt with what was measured."""
        fallback, tools = None, tuple(self._toolbox.available)
        loops = {"react": self._react, "plan_execute": self._plan_and_execute, "measure_first": self._measure_first}
        try:
            if not self._views:
                raise _GiveUpError("no images")
            if not tools:
                raise _GiveUpError("no tools")
            answer = yield from loops[self._settings.paradigm]()
        except _GiveUpError as reason:
            fallback = str(reason)
            answer = self._noted((yield OwnPrompt(prompts.what_was_measured(self._steps))))
        trace = Trace(
            paradigm=self._settings.paradigm,
            tools=tools,
            steps=tuple(self._steps),
            fallback=fallback,
            native=bool(self._server) and self._settings.paradigm != "measure_first",
        )
        return Outcome(answer, trace)

    def _measure_first(self) -> Generator[BackboneQuery, Turn, str]:
        for tool, measure in measuring.measurements(self._question, self._views):
            if tool in self._toolbox.available and self._seconds_left > 0:
                self._steps.append(self._toolbox.measured(tool, measure, self._seconds_left))
        return self._noted((yield OwnPrompt(measuring.notes([step.result for step in self._steps if not step.failed]))))

    def _react(self) -> Generator[BackboneQuery, Turn, str]:
        dialogue = self._dialogue()
        instruction = dialogue.instructions.act
        while self._calls_left and self._seconds_left > 0:
            action = yield from self._ask(dialogue, instruction)
            if action.answer:
                return action.answer
            self._execute(dialogue, (action.calls or [])[: dialogue.calls_a_turn])
            instruction = dialogue.instructions.go_on
        return (yield from self._conclude(dialogue))

    def _plan_and_execute(self) -> Generator[BackboneQuery, Turn, str]:
        """Ask for a plan, carry it out, and ask for the answer.

        If a call fails, the model sees why, and plans once more with the steps that are left.
        """
        dialogue = self._dialogue()
        for _ in range(2):
            instruction = dialogue.instructions.plan.replace("{steps}", str(self._calls_left))
            action = yield from self._ask(dialogue, instruction, allow_empty=True)
            if action.answer:
                return action.answer
            done = self._execute(dialogue, action.calls or [])
            if not (self._calls_left and self._seconds_left > 0 and any(one.step.failed for one in done)):
                break
        return (yield from self._conclude(dialogue))

    def _conclude(self, dialogue: Dialogue) -> Generator[BackboneQuery, Turn, str]:
        return (yield from self._ask(dialogue, dialogue.instructions.conclude, may_call=False)).answer or ""

    def _dialogue(self) -> Dialogue:
        tools = list(self._toolbox.available.values())
        if self._server:
            return NativeDialogue(self._question, self._views, tools, self._server)
        return JsonDialogue(self._question, self._views, tools)

    def _ask(
        self, dialogue: Dialogue, instruction: str, *, may_call: bool = True, allow_empty: bool = False
    ) -> Generator[BackboneQuery, Turn, Action]:
        dialogue.tell(instruction)
        for _ in range(_MALFORMED_IN_A_ROW):
            reply = yield dialogue.prompt(may_call=may_call)
            if is_failure(self._noted(reply)):
                raise _GiveUpError("a request failed")
            action = dialogue.hear(reply)
            if reply.is_cut_off and action.answer == reply.text:
                action = Action()
            has_plan = bool(action.calls) or (allow_empty and action.calls == [])
            if action.answer or (may_call and has_plan):
                return action
            complaint = prompts.CUT_OFF if reply.is_cut_off else dialogue.instructions.malformed
            self._steps[-1] = self._steps[-1].model_copy(update={"failed": True, "result": complaint})
            if self._seconds_left <= 0:
                raise _GiveUpError("out of time")
            dialogue.observe([])
            dialogue.tell(f"{complaint} {instruction}".strip())
        raise _GiveUpError("malformed replies")

    def _execute(self, dialogue: Dialogue, calls: Sequence[Call]) -> list[Observation]:
        done = []
        for call in calls[: self._calls_left]:
            if self._seconds_left > 0:
                done.append(self._toolbox.call(call.tool, call.arguments, self._views, self._seconds_left))
                self._steps.append(done[-1].step)
        dialogue.observe(done)
        return done

    def _noted(self, reply: Turn) -> str:
        text = redact(reply.text) if is_failure(reply.text) else reply.text
        self._steps.append(Step(kind="model", text=text, seconds=reply.seconds))
        return text

    @property
    def _calls_left(self) -> int:
        return self._settings.max_steps - sum(step.kind == "tool" for step in self._steps)

    @property
    def _seconds_left(self) -> float:
        return self._settings.max_seconds - sum(step.seconds for step in self._steps)
