"""What the families of mental rotation share.

Each candidate comes with its mirror image, and which is the reference is drawn last, so none is the odd one out. The
twin has the same candidates, and the reference mirrored.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Protocol, TypeVar

import numpy as np
from PIL import Image

from spatial_tasks.generate.drafts import Draft, Solution, choice, closed, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing, sheet
from spatial_tasks.generate.steps import Fact

COLOURS = np.array([(235, 235, 235), (205, 32, 32), (35, 90, 215), (40, 160, 60), (245, 210, 40)], np.uint8)
"""Grey, red, blue, green and yellow."""
_IN_WORDS = {4: "four", 6: "six", 8: "eight"}

Like = TypeVar("Like", bound="Turnable")


class Turnable(Protocol):
    """A figure, as it is turned in its panel."""

    def image(self) -> Image.Image: ...

    def mirrored(self: Like) -> Like: ...

    def as_reference(self: Like, random: Random) -> Like:
        """Return it as a reference would show it."""

    def can_become(self: Like, other: Like) -> bool:
        """Tell whether a rotation makes it the other."""

    def fact(self: Like, title: str, reference: Like) -> Fact:
        """Return what a worked step says of it."""


def which_is_turned(random: Random, how: str, reference: Like, candidates: Sequence[Like], *, may_claim: bool) -> Draft:
    """Ask which of the candidates is the reference. With `may_claim`, it may be a yes/no question."""
    titles = shuffled(random, (f"figure {number + 1}" for number in range(len(candidates))))
    figures = dict(sorted(zip(titles, candidates, strict=True)))

    def solved(shown: Like) -> Solution:
        [right] = (title for title, figure in figures.items() if figure.can_become(shown))
        panels = {"reference": shown} | figures
        image = Drawing(lambda: sheet({title: figure.image() for title, figure in panels.items()}, columns=3))
        return Solution(right, [image], [figure.fact(title, shown) for title, figure in panels.items()])

    opening = f"The picture shows a reference and {_IN_WORDS[len(candidates)]} numbered figures."
    asks = (
        f"Which figure is the reference, {how} and not mirrored?",
        f"Which figure can the reference become by being {how}, without a reflection?",
        f"Pick the figure that is the same as the reference, only {how}.",
    )
    text = sentences(opening, random.choice(asks))
    claim = sentences(opening, f"Is ___ the reference, {how} and not mirrored?")
    right, images, steps = solved(reference)
    wrong = [title for title in titles if title != right]
    if may_claim:
        draft = closed(random, text, claim, images, right=str(right), wrong=wrong)
    else:
        draft = choice(random, text, images, right=str(right), wrong=wrong)

    def counterfactuals() -> Iterator[Solution]:
        yield solved(reference.mirrored())
        for figure in candidates if may_claim else ():  # A false claim is seldom true of the mirror image.
            yield solved(figure.as_reference(Random(f"twin {titles}")))

    return draft.solved(steps, counterfactuals)
