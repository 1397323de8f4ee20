"""What the families that ask about clips share.

Each has a *solver*, which answers its question from the frames of any clip, or says that these cannot answer it. The
same solver so gives the gold, the twin's gold, and whether another number of frames would do.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from spatial_metrics import Kind
from spatial_tasks.generate.clips import SceneClip
from spatial_tasks.generate.drafts import Draft, Solution, choice
from spatial_tasks.generate.drawing import Filming
from spatial_tasks.generate.steps import Fact

CLEAR, RECOGNISABLE = 0.8, 0.6
"""How much of a thing a frame must show for it to be named, and for it to be counted or followed."""


class Answer(NamedTuple):
    value: str | float
    steps: Sequence[Fact]


Solver = Callable[[SceneClip], Answer | None]


class Ladder(NamedTuple):
    """The options for a quantity at one level. With no rungs, the answer is an open number."""

    rungs: Sequence[float] = ()
    tolerance: float = 0
    """How near to a rung the true value must be, as a share of it."""

    def answer(self, value: float, unit: str) -> str | float | None:
        if not self.rungs:
            return round(value, 2)
        return next((f"{rung:g} {unit}" for rung in self.rungs if abs(value / rung - 1) <= self.tolerance), None)


class ClipQuestion(NamedTuple):
    """A question that has yet to be given its form."""

    clip: SceneClip
    solve: Solver
    answer: Answer
    changed: Callable[[], Iterable[SceneClip]]
    """Gives clips that differ in one thing, for its twin."""
    about: Hashable

    def among(self, options: Iterable[str], text: str, random: Random) -> Draft:
        right = str(self.answer.value)
        wrong = [option for option in options if option != right]
        draft = choice(random, text, [self._video(self.clip, right)], right=right, wrong=wrong, about=self.about)
        return draft.solved(self.answer.steps, self._counterfactuals).balanced()

    def on(self, ladder: Ladder, text: str, random: Random, *, kind: Kind, unit: str) -> Draft:
        """Ask for a quantity."""
        if ladder.rungs:
            return self.among((f"{rung:g} {unit}" for rung in ladder.rungs), f"{text} Choose the closest.", random)
        video = self._video(self.clip, self.answer.value)
        draft = Draft(text, [video], kind, self.answer.value, unit=unit, about=self.about)
        return draft.solved(self.answer.steps, self._counterfactuals)

    def _counterfactuals(self) -> Iterator[Solution]:
        for clip in self.changed():
            if answer := self.solve(clip):
                yield Solution(answer.value, [self._video(clip, answer.value)], answer.steps)

    def _video(self, clip: SceneClip, value: str | float) -> Filming:
        def suffice(frames: int) -> bool:
            answer = self.solve(clip.sampled(frames))
            return answer is not None and answer.value == value

        return replace(filming_of(clip, is_shared=clip is self.clip), suffice=suffice)


def filming_of(clip: SceneClip, *, is_shared: bool) -> Filming:
    return Filming(clip.studio.photo, clip.frames, view_at=clip.view_at, name="clip" if is_shared else "")
