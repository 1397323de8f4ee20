"""What the families that ask about clips share.

Each has a *solver*, which answers its question from the frames of any clip, or says that these cannot answer it. The
same solver so gives the gold, the twin's gold, and whether another number of frames would do.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple, TypeVar

from spatial_metrics import Kind
from spatial_tasks.generate.clips import SceneClip
from spatial_tasks.generate.drafts import Draft, Solution, choice
from spatial_tasks.generate.drawing import Filming
from spatial_tasks.generate.ladders import Ladder
from spatial_tasks.generate.steps import Fact

T = TypeVar("T")
CLEAR, RECOGNISABLE = 0.8, 0.6
"""How much of a thing a frame must show for it to be named, and for it to be counted or followed."""


class WorkedAnswer(NamedTuple):
    value: str | float
    steps: Sequence[Fact]


Solver = Callable[[SceneClip], WorkedAnswer | None]


class ClipQuestion(NamedTuple):
    """A question that has yet to be given its form."""

    clip: SceneClip
    solve: Solver
    answer: WorkedAnswer
    changed: Callable[[], Iterable[SceneClip]]
    """Gives clips that differ in one thing, for its twin."""
    about: Hashable
    suits: Callable[[SceneClip], bool] = lambda _: True
    """Tells whether a changed clip is still of the sort that the family asks about."""

    def among(self, options: Iterable[str], text: str, random: Random) -> Draft:
        right = str(self.answer.value)
        wrong = [option for option in options if option != right]
        draft = choice(random, text, [self._video(self.clip, right)], right=right, wrong=wrong, about=self.about)
        return draft.solved(self.answer.steps, self._counterfactuals).balanced()

    def on(self, ladder: Ladder, measure: Callable[[SceneClip], float], text: str, random: Random) -> Draft:
        """Ask for a quantity. `measure` gives its true value without looking at any frame."""

        def changed_enough() -> Iterator[SceneClip]:
            return (clip for clip in self.changed() if ladder.tells_apart(measure(self.clip), measure(clip)))

        question = self._replace(changed=changed_enough)
        if ladder.rungs:
            return question.among(ladder.options, f"{text} Choose the closest.", random)
        kind: Kind = "length" if ladder.unit == "m" else "number"
        video = self._video(self.clip, self.answer.value)
        draft = Draft(text, [video], kind, self.answer.value, unit=ladder.unit, about=self.about)
        return draft.solved(self.answer.steps, question._counterfactuals)

    def _counterfactuals(self) -> Iterator[Solution]:
        for clip in self.changed():
            if (answer := self.solve(clip)) and self.suits(clip):
                yield Solution(answer.value, [self._video(clip, answer.value)], answer.steps)

    def _video(self, clip: SceneClip, value: str | float) -> Filming:
        def suffice(frames: int) -> bool:
            answer = self.solve(clip.sampled(frames))
            return answer is not None and answer.value == value

        return replace(filming_of(clip, is_shared=clip is self.clip), suffice=suffice)


def any_answer(
    candidates: Iterable[T], solve: Callable[[T], WorkedAnswer | None], random: Random
) -> tuple[T, WorkedAnswer] | None:
    """Return one of the candidates with its answer. Each answer that occurs is as likely, however often it does."""
    found: dict[str | float, tuple[T, WorkedAnswer]] = {}
    for candidate in candidates:
        if answer := solve(candidate):
            found.setdefault(answer.value, (candidate, answer))
    return random.choice(list(found.values())) if found else None


def filming_of(clip: SceneClip, *, is_shared: bool) -> Filming:
    return Filming(clip.studio.photo, clip.frames, view_at=clip.view_at, name="clip" if is_shared else "")
