"""What a question family returns, and the helpers that keep a question's words from giving its answer away.

Every family follows one rule: gather the candidates first, and only then draw which of them is asked about. Each
option is then the true answer to a question with the same words, and is as likely as the others to be the gold.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from random import Random
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from spatial_metrics import Kind
from spatial_tasks.generate.drawing import Visual
from spatial_tasks.generate.steps import Fact

T = TypeVar("T")
ESTIMATED = ("length", "number")
"""The kinds of answer that get Mean Relative Accuracy."""
NO_SHARED_CREDIT = 3.05  # That gives credit within 50% of the gold, and 150% of one is 50% of three.
_YES_NO_SHARE = 0.3
_POINTER = re.compile(r"(?:figure|plan|point|object) \w|the (?:first|second) picture")


class Solution(NamedTuple):
    """The answer that a question has in one scene, with the images that show it and the steps that lead to it."""

    answer: str | float
    """An option's words, "yes" or "no", or a number."""
    images: Sequence[Visual]
    steps: Sequence[Fact] = ()


@dataclass(frozen=True)
class Draft:
    """A question that has yet to get its id, and files for its images."""

    text: str
    images: Sequence[Visual]
    kind: Kind
    gold: str | float
    options: dict[str, str] | None = None
    unit: str | None = None
    about: Hashable = None
    """Things and words, alone or in tuples and frozensets. A scene is asked about each only once by a family.

    It must not depend on the gold, or the repeats that are dropped would be of one answer more than of another.
    """
    steps: Sequence[Fact] = ()
    """Worked steps, made from the same values as the gold."""
    counterfactuals: Callable[[], Iterable[Solution | None]] = tuple
    """Gives the solutions of the same words in scenes that differ in one thing, or None where there is no fair one.

    It is called late or never, so it must have a source of randomness of its own.
    """
    claimed: str | None = None
    """The option that a yes/no question from `closed` claims."""
    is_balanced: bool = False
    """Set it where some options would be the gold more often than others, as "2" or "in front" would.

    The stream then draws the gold's place among the sorted options first, and waits for a question that has it. So
    every place must occur, and a family must set it on all of a level's questions or on none.
    """

    def solved(
        self, steps: Sequence[Fact], counterfactuals: Callable[[], Iterable[Solution | None]] = tuple
    ) -> "Draft":
        return replace(self, steps=steps, counterfactuals=counterfactuals)

    def balanced(self) -> "Draft":
        return replace(self, is_balanced=True)

    def twin(self) -> "Draft | None":
        """Return the first counterfactual for which no one reply earns anything in both scenes."""
        for solution in filter(None, self.counterfactuals()):
            if (gold := self.opposed_gold(solution.answer)) is not None:
                return replace(self, gold=gold, images=solution.images, steps=solution.steps, counterfactuals=tuple)
        return None

    def opposed_gold(self, answer: str | float) -> str | float | None:
        """Return the gold of a twin that has this answer, or None if a twin cannot have it."""
        gold = self._gold_for(answer)
        return gold if gold is not None and self._excludes(gold) else None

    def _gold_for(self, answer: str | float) -> str | float | None:
        if self.options:
            return next((label for label, text in self.options.items() if text == answer), None)
        if self.claimed is not None:
            return "yes" if answer == self.claimed else "no"
        return answer

    def _excludes(self, gold: str | float) -> bool:
        if self.kind in ESTIMATED:
            return differ(float(gold), float(self.gold), NO_SHARED_CREDIT)
        return gold != self.gold


def choice(
    random: Random, text: str, images: Sequence[Visual], *, right: str, wrong: Iterable[str], about: Hashable = None
) -> Draft:
    """Make a multiple-choice question, with its options in random order.

    Options such as "figure 2" keep their natural order, since what they point to in the image is random.
    """
    texts = shuffled(random, [right, *wrong])
    if all(map(_POINTER.fullmatch, texts)):
        texts.sort()
    if len(texts) < 2 or len(set(texts)) < len(texts):
        raise ValueError(f"A choice needs two or more options that differ, and has {texts}.")
    options = dict(zip(ascii_uppercase, texts, strict=False))
    return Draft(text, images, "choice", ascii_uppercase[texts.index(right)], options, about=about)


def yes_no(text: str, images: Sequence[Visual], *, is_true: bool, about: Hashable = None) -> Draft:
    return Draft(text, images, "yesno", "yes" if is_true else "no", about=about)


def closed(
    random: Random,
    text: str,
    claim: str,
    images: Sequence[Visual],
    *,
    right: str,
    wrong: Sequence[str],
    about: Hashable = None,
) -> Draft:
    """Make a `choice`, or else ask whether `claim` holds with one of the options in place of its ___."""
    if random.random() > _YES_NO_SHARE:
        return choice(random, text, images, right=right, wrong=wrong, about=about)
    claimed = random.choice((right, random.choice(wrong)))
    draft = yes_no(claim.replace("___", claimed), images, is_true=claimed == right, about=about)
    return replace(draft, claimed=claimed)


def shuffled(random: Random, things: Iterable[T]) -> list[T]:
    found = list(things)
    random.shuffle(found)
    return found


def spread(random: Random, candidates: Iterable[T], are_apart: Callable[[T, T], bool], most: int = 4) -> list[T]:
    """Pick candidates of which every two are apart. Each of them is as likely as another to come first."""
    chosen: list[T] = []
    for candidate in shuffled(random, candidates):
        if len(chosen) < most and all(are_apart(candidate, other) for other in chosen):
            chosen.append(candidate)
    return shuffled(random, chosen)  # The first to be picked is picked freely, so it would be the most typical.


def differ(first: float, second: float, ratio: float) -> bool:
    """Tell whether one is at least `ratio` times the other."""
    return max(first, second) >= ratio * min(first, second)


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, and give each a capital."""
    return " ".join(part[0].upper() + part[1:] for part in parts if part)
