"""The two paradigms, for one question. A loop yields what to ask the backbone and is sent its reply."""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from spatial_tasks.agent import prompts
from spatial_tasks.agent.actions import Action, Call, read_action
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import Toolbox
from spatial_tasks.agent.view import View
from spatial_tasks.record import Step, Trace
from spatial_tasks.scoring import is_failure
from spatial_tasks.secrets import redact

_MALFORMED_IN_A_ROW = 3


class Turn(NamedTuple):
    text: str
    seconds: float


class Outcome(NamedTuple):
    answer: str
    trace: Trace


StepText = str | None
"""None stands for the task's own prompt, unchanged."""


class _GiveUpError(Exception):
    """Why the loop falls back to the plain prompt."""


class Episode:
    def __init__(self, question: str, views: Sequence[View], toolbox: Toolbox, settings: Settings) -> None:
        self._question, self._views, self._toolbox, self._settings = question, views, toolbox, settings
        self._steps: list[Step] = []

    def run(self) -> Generator[StepText, Turn, Outcome]:
        """Run the paradigm's loop, and ask the plain prompt if it gives up, so that there is always an answer."""
        fallback, tools = None, tuple(self._toolbox.available)
        try:
            if not self._views:
                raise _GiveUpError("no images")
            if not tools:
                raise _GiveUpError("no tools")
            answer = yield from self._react() if self._settings.paradigm == "react" else self._plan_and_execute()
        except _GiveUpError as reason:
            fallback = str(reason)
            answer = self._noted((yield None))
        return Outcome(
            answer, Trace(paradigm=self._settings.paradigm, tools=tools, steps=tuple(self._steps), fallback=fallback)
        )

    def _react(self) -> Generator[StepText, Turn, str]:
        for _ in range(self._settings.max_steps):
            if self._seconds_left <= 0:
                break
            action = yield from self._ask(prompts.ACT)
            if action.answer:
                return action.answer
            self._execute((action.calls or [])[:1])
        return (yield from self._conclude())

    def _plan_and_execute(self) -> Generator[StepText, Turn, str]:
        """Ask for a plan, carry it out, and ask for the answer.

        If a call fails, the model sees why, and plans once more with the steps that are left.
        """
        steps_left = self._settings.max_steps
        for _ in range(2):
            action = yield from self._ask(prompts.PLAN.replace("{steps}", str(steps_left)), allow_empty=True)
            if action.answer:
                return action.answer
            done = self._execute((action.calls or [])[:steps_left])
            steps_left -= len(done)
            if not (steps_left and self._seconds_left > 0 and any(step.failed for step in done)):
                break
        return (yield from self._conclude())

    def _conclude(self) -> Generator[StepText, Turn, str]:
        return (yield from self._ask(prompts.CONCLUDE, allow_calls=False)).answer or ""

    def _ask(
        self, instruction: str, *, allow_calls: bool = True, allow_empty: bool = False
    ) -> Generator[StepText, Turn, Action]:
        for _ in range(_MALFORMED_IN_A_ROW):
            opening = prompts.opening(self._question, self._views, self._toolbox.available.values())
            text = self._noted((yield f"{opening}{prompts.history(self._steps)}\n{instruction}"))
            if is_failure(text):
                raise _GiveUpError("a request failed")
            action = read_action(text)
            has_plan = bool(action.calls) or (allow_empty and action.calls == [])
            if action.answer or (allow_calls and has_plan):
                return action
            self._steps[-1] = self._steps[-1].model_copy(update={"failed": True, "result": prompts.MALFORMED})
            if self._seconds_left <= 0:
                raise _GiveUpError("out of time")
        raise _GiveUpError("malformed replies")

    def _execute(self, calls: Sequence[Call]) -> list[Step]:
        before = len(self._steps)
        for call in calls:
            if self._seconds_left > 0:
                self._steps.append(self._toolbox.call(call.tool, call.arguments, self._views, self._seconds_left))
        return self._steps[before:]

    def _noted(self, reply: Turn) -> str:
        text = redact(reply.text) if is_failure(reply.text) else reply.text
        self._steps.append(Step(kind="model", text=text, seconds=reply.seconds))
        return text

    @property
    def _seconds_left(self) -> float:
        return self._settings.max_seconds - sum(step.seconds for step in self._steps)
