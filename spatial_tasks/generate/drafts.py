"""What a question family returns, and the helpers that keep a question's words from giving its answer away.

Every family follows one rule: gather the candidates first, and only then draw which of them is asked about. Each
option is then the true answer to a question with the same words, and is as likely as the others to be the gold.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from string import ascii_uppercase
from typing import TypeVar

from spatial_metrics import Kind
from spatial_tasks.generate.drawing import Drawing

T = TypeVar("T")
_YES_NO_SHARE = 0.3
_POINTER = re.compile(r"(?:figure|plan|point|object) \w|the (?:first|second) picture")


@dataclass(frozen=True)
class Draft:
    """A question that has yet to get its id, and files for its images."""

    text: str
    images: Sequence[Drawing]
    kind: Kind
    gold: str | float
    options: dict[str, str] | None = None
    unit: str | None = None
    about: Hashable = None
    """Things and words, alone or in tuples and frozensets. A scene is asked about each only once by a family.

    It must not depend on the gold, or the repeats that are dropped would be of one answer more than of another.
    """


def choice(
    random: Random, text: str, images: Sequence[Drawing], *, right: str, wrong: Iterable[str], about: Hashable = None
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


def yes_no(text: str, images: Sequence[Drawing], *, is_true: bool, about: Hashable = None) -> Draft:
    return Draft(text, images, "yesno", "yes" if is_true else "no", about=about)


def closed(
    random: Random,
    text: str,
    claim: str,
    images: Sequence[Drawing],
    *,
    right: str,
    wrong: Sequence[str],
    about: Hashable = None,
) -> Draft:
    """Make a `choice`, or else ask whether `claim` holds with one of the options in place of its ___."""
    if random.random() > _YES_NO_SHARE:
        return choice(random, text, images, right=right, wrong=wrong, about=about)
    claimed = random.choice((right, random.choice(wrong)))
    return yes_no(claim.replace("___", claimed), images, is_true=claimed == right, about=about)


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
