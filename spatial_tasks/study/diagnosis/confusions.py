"""Which answers a model gives in place of which, and the patterns in that."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.study.diagnosis.findings import FEWEST, LENIENT, LEVEL, Symptom, SymptomKind, p_above
from spatial_tasks.study.diagnosis.picks import Contrast, Pick, takes_anothers_view
from spatial_tasks.study.entries import grouped

K = TypeVar("K", bound=Hashable)
_MOST_LISTED = 8
_ROUNDS_OF_FITTING = 12
_SIDES = ("left", "right")


class Confusion(BaseModel, frozen=True):
    gold: str
    said: str
    n: int
    """How many replies could have made this mistake."""
    count: int
    share: float
    ci95: tuple[float, float] | None
    if_even: float
    """The share that it would have if the model's mistakes fell evenly on the wrong answers."""
    in_anothers_view: float | None
    """Its share of the questions that take someone's view, where enough do and enough do not."""
    in_the_cameras_view: float | None


class _Way(NamedTuple):
    """Some replies that could have made one mistake, and how likely each was to."""

    contrast: Contrast
    picks: Sequence[Pick]
    expected: Sequence[float]

    @classmethod
    def by_guessing(cls, contrast: Contrast, picks: Sequence[Pick]) -> "_Way":
        """Of replies that give one of two answers, a guess gives the wrong one half of the time."""
        return cls(contrast, picks, [0.5] * len(picks))

    @classmethod
    def by_likings(cls, contrast: Contrast, wrong: Sequence[Pick], likings: Mapping[str, float]) -> "_Way":
        return cls(contrast, wrong, [_chance(contrast, pick, likings) for pick in wrong])

    @property
    def made(self) -> list[bool]:
        return [pick.contrast == self.contrast for pick in self.picks]


_BothWays = Sequence[_Way]


class Confusions:
    """The mistakes that some replies made, and those that they could have made."""

    def __init__(self, picks: Sequence[Pick]) -> None:
        self._made = Counter(filter(None, (pick.contrast for pick in picks)))
        self._wrong = [pick for pick in picks if pick.contrast and len(pick.contrasts) > 1]
        self._offered: dict[Contrast, list[Pick]] = defaultdict(list)
        for pick in picks:
            for contrast in set(pick.contrasts.values()):
                self._offered[contrast].append(pick)

    def commonest(self) -> list[Confusion]:
        repeated = sorted((one for one in self._made if self._made[one] > 1), key=lambda one: (-self._made[one], one))
        return list(map(self._confusion, repeated[:_MOST_LISTED]))

    def of(self, contrast: Contrast) -> Confusion | None:
        """Return None if no reply could have made this mistake."""
        return self._confusion(contrast) if contrast in self._offered else None

    def findings(self, breakdown: str | None) -> list[Symptom]:
        """Find the answers that are exchanged or mixed up both ways. One way alone is a liking for one of them."""
        sizes = {contrast: len(picks) for contrast, picks in self._offered.items()}
        pairs = [one for one in sizes if one.gold < one.said and one.reversed() in sizes]
        pairs = [one for one in pairs if sizes[one] + sizes[one.reversed()] >= FEWEST]
        categories = ({pick.question.categories.get(breakdown or "") for pick in self._offered[one]} for one in pairs)
        level = LEVEL / max(1, sum(3 + len(own) for own in categories))
        confused = (pair for pair in pairs if self._made[pair] > 1 and self._made[pair.reversed()] > 1)
        found = [
            one for pair in confused for one in self._exchanged(pair, breakdown, level) or self._mixed_up(pair, level)
        ]
        return sorted(found, key=lambda one: (-one.n * one.value, one.answers))

    def _confusion(self, contrast: Contrast) -> Confusion:
        picks = self._offered[contrast]
        estimate = estimate_mean(
            [pick.contrast == contrast for pick in picks], [pick.question.cluster for pick in picks]
        )
        by_view = grouped(picks, lambda pick: takes_anothers_view(pick.question.question))
        shares = {
            view: sum(pick.contrast == contrast for pick in own) / len(own)
            for view, own in by_view.items()
            if len(own) >= FEWEST
        }
        return Confusion(
            **contrast._asdict(),
            n=len(picks),
            count=self._made[contrast],
            share=estimate.mean,
            ci95=estimate.ci95,
            if_even=sum(_chance(contrast, pick, {}) for pick in picks if pick.contrast) / len(picks),
            in_anothers_view=shares[True] if len(shares) == 2 else None,
            in_the_cameras_view=shares[False] if len(shares) == 2 else None,
        )

    def _exchanged(self, pair: Contrast, breakdown: str | None, level: float) -> list[Symptom]:
        """Find where the model gives the wrong one of two answers more often than the right one."""
        either = [
            _Way.by_guessing(way, [pick for pick in self._offered[way] if pick.is_right or pick.contrast == way])
            for way in (pair, pair.reversed())
        ]
        if pair == _SIDES and (finding := _view_of_the_camera(either, level)):
            return [finding]
        if _holds(either, level):
            return [_finding("exchanged", either)]
        by_category = _divided(either, lambda pick: pick.question.categories.get(breakdown or ""))
        return [_finding("exchanged", own, name) for name, own in by_category.items() if name and _holds(own, level)]

    def _mixed_up(self, pair: Contrast, level: float) -> list[Symptom]:
        """The mistake must be commoner than chance has it, and than the likings do that the other mistakes show."""
        ways = (pair, pair.reversed())
        wrong = {
            way: [pick for pick in self._offered[way] if pick.contrast and len(pick.contrasts) > 1] for way in ways
        }
        if not _holds([_Way.by_likings(way, wrong[way], {}) for way in ways], level):
            return []
        likings = _likings([pick for pick in self._wrong if set(ways).isdisjoint(pick.contrasts.values())])
        both = [_Way.by_likings(way, wrong[way], likings) for way in ways]
        return [_finding("mixed_up", both)] if _holds(both, level) else []


def _chance(contrast: Contrast, pick: Pick, likings: Mapping[str, float]) -> float:
    """Return how likely a wrong reply is to make this mistake."""
    if not likings:
        return list(pick.contrasts.values()).count(contrast) / len(pick.contrasts)
    weights = {label: likings.get(pick.options[label], 1.0) for label in pick.contrasts}
    return sum(weights[label] for label, own in pick.contrasts.items() if own == contrast) / sum(weights.values())


def _likings(wrong: Sequence[Pick]) -> dict[str, float]:
    """Weigh each answer by how often it is given among the wrong ones on offer, as in Luce's model of choice.

    A model that says "right" to everything would otherwise seem to confuse it with each other answer.
    """
    given = Counter(pick.options[pick.label] for pick in wrong)
    choices = Counter(tuple(pick.options[label] for label in pick.contrasts) for pick in wrong)
    # A liking for an answer that is seldom offered cannot be told, so those all weigh 1.
    offered = Counter[str]()
    for choice, count in choices.items():
        offered.update(dict.fromkeys(choice, count))
    weights = dict.fromkeys((text for text in offered if offered[text] >= FEWEST), 1.0)
    choices = Counter({choice: count for choice, count in choices.items() if not weights.keys().isdisjoint(choice)})
    for _ in range(_ROUNDS_OF_FITTING):
        chances: dict[str, float] = defaultdict(float)
        for choice, count in choices.items():
            each = count / sum(weights.get(text, 1.0) for text in choice)
            for text in choice:
                chances[text] += each
        weights = {text: (given[text] + 1) / (chances[text] + 1) for text in weights}
    return weights


def _view_of_the_camera(either: _BothWays, level: float) -> Symptom | None:
    """Someone who faces the camera has its left on their right. Only their view then has the sides exchanged."""
    by_view = _divided(either, lambda pick: takes_anothers_view(pick.question.question))
    if len(by_view) < 2 or not _holds(by_view[True], level):
        return None
    others = [pick for way in by_view[False] for pick in way.picks]
    are_right = [pick.is_right for pick in others]
    if p_above(are_right, [0.5] * len(others), [pick.question.cluster for pick in others]) >= LENIENT:
        return None
    return _finding("camera_view", by_view[True]).model_copy(update={"against": 1 - fmean(are_right)})


def _divided(either: _BothWays, key: Callable[[Pick], K]) -> dict[K, list[_Way]]:
    parts: dict[K, list[_Way]] = defaultdict(list)
    for way in either:
        for name, own in grouped(way.picks, key).items():
            parts[name].append(_Way.by_guessing(way.contrast, own))
    return parts


def _holds(ways: _BothWays, level: float) -> bool:
    """Tell whether the two mistakes together are made clearly more often than expected, and each of them too."""
    if len(ways) < 2 or sum(len(way.picks) for way in ways) < FEWEST:
        return False
    expected = [chance for way in ways for chance in way.expected]
    excess = sum(sum(way.made) for way in ways) - sum(expected)
    if excess < 2 * math.sqrt(sum(chance * (1 - chance) for chance in expected)):  # Too little to be worth a test.
        return False
    return _p_value(ways) < level and all(_p_value([way]) < LENIENT for way in ways)


def _p_value(ways: Sequence[_Way]) -> float:
    made, expected = [one for way in ways for one in way.made], [one for way in ways for one in way.expected]
    return p_above(made, expected, [pick.question.cluster for way in ways for pick in way.picks])


def _finding(kind: SymptomKind, ways: _BothWays, where: str | None = None) -> Symptom:
    n = sum(len(way.picks) for way in ways)
    made, expected = sum(sum(way.made) for way in ways), sum(sum(way.expected) for way in ways)
    return Symptom(
        kind=kind, answers=tuple(sorted(ways[0].contrast)), where=where, n=n, value=made / n, against=expected / n
    )
