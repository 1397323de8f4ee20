"""Which answers a model gives in place of which, and the patterns in that."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.study.diagnosis.findings import FEWEST, LENIENT, LEVEL, Symptom, SymptomKind, p_above
from spatial_tasks.study.diagnosis.picks import Contrast, Pick, takes_anothers_view
from spatial_tasks.study.entries import grouped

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


class _Trial(NamedTuple):
    """One reply's part in a test of whether a mistake is made more often than expected."""

    pick: Pick
    contrast: Contrast
    expected: float

    @property
    def is_made(self) -> bool:
        return self.pick.contrast == self.contrast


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
        pairs = {}
        for there, picks in self._offered.items():
            back = there.reversed()
            if there < back and back in self._offered and len(picks) + len(self._offered[back]) >= FEWEST:
                pairs[there] = [*picks, *self._offered[back]]
        categories = (len({pick.question.categories.get(breakdown or "") for pick in own}) for own in pairs.values())
        level = LEVEL / max(1, sum(3 + count for count in categories))
        confused = (pair for pair in pairs if self._made[pair] and self._made[pair.reversed()])
        found = [one for pair in confused for one in self._about(pair, breakdown, level)]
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

    def _about(self, pair: Contrast, breakdown: str | None, level: float) -> Iterator[Symptom]:
        offers = [(pick, way) for way in (pair, pair.reversed()) for pick in self._offered[way]]
        # Of the replies that give one of the two answers, a guess gives the wrong one half of the time.
        either = [_Trial(pick, way, 0.5) for pick, way in offers if pick.is_right or pick.contrast == way]
        if pair == _SIDES and (finding := _view_of_the_camera(either, level)):
            yield finding
        elif _holds_both_ways(either, level):
            yield _finding("exchanged", either)
        elif in_categories := list(_exchanged_in_categories(either, breakdown, level)):
            yield from in_categories
        else:
            yield from self._mixed_up(pair, [(pick, way) for pick, way in offers if pick.contrast], level)

    def _mixed_up(self, pair: Contrast, wrong: Sequence[tuple[Pick, Contrast]], level: float) -> Iterator[Symptom]:
        """The mistake must be commoner than chance has it, and than the likings do that the other mistakes show."""

        def trials(likings: Mapping[str, float]) -> list[_Trial]:
            found = (_Trial(pick, way, _chance(way, pick, likings)) for pick, way in wrong)
            return [one for one in found if one.expected < 1]

        if _holds_both_ways(trials({}), level):
            others = [pick for pick in self._wrong if {pair, pair.reversed()}.isdisjoint(pick.contrasts.values())]
            if _holds_both_ways(by_likings := trials(_likings(others)), level):
                yield _finding("mixed_up", by_likings)


def _chance(contrast: Contrast, pick: Pick, likings: Mapping[str, float]) -> float:
    """Return how likely a wrong reply is to make this mistake."""
    weights = [(own, likings.get(pick.options[label], 1.0)) for label, own in pick.contrasts.items()]
    return sum(weight for own, weight in weights if own == contrast) / sum(weight for _, weight in weights)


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


def _view_of_the_camera(either: Sequence[_Trial], level: float) -> Symptom | None:
    """Someone who faces the camera has its left on their right. Only their view then has the sides exchanged."""
    by_view = grouped(either, lambda one: takes_anothers_view(one.pick.question.question))
    theirs, others = by_view.get(True, []), by_view.get(False, [])
    if not _holds_both_ways(theirs, level):
        return None
    if p_above([not one.is_made for one in others], [0.5] * len(others), _clusters(others)) >= LENIENT:
        return None
    return _finding("camera_view", theirs).model_copy(update={"against": _share_made(others)})


def _exchanged_in_categories(either: Sequence[_Trial], breakdown: str | None, level: float) -> Iterator[Symptom]:
    for category, own in grouped(either, lambda one: one.pick.question.categories.get(breakdown or "")).items():
        if category and _holds_both_ways(own, level):
            yield _finding("exchanged", own, category)


def _holds_both_ways(trials: Sequence[_Trial], level: float) -> bool:
    if len(trials) < FEWEST or _p_value(trials) >= level:
        return False
    ways = grouped(trials, lambda one: one.contrast)
    return len(ways) == 2 and all(_p_value(own) < LENIENT for own in ways.values())


def _p_value(trials: Sequence[_Trial]) -> float:
    return p_above([one.is_made for one in trials], [one.expected for one in trials], _clusters(trials))


def _clusters(trials: Sequence[_Trial]) -> list[str]:
    return [one.pick.question.cluster for one in trials]


def _share_made(trials: Sequence[_Trial]) -> float:
    return sum(one.is_made for one in trials) / len(trials)


def _finding(kind: SymptomKind, trials: Sequence[_Trial], where: str | None = None) -> Symptom:
    answers, expected = tuple(sorted(trials[0].contrast)), sum(one.expected for one in trials) / len(trials)
    return Symptom(kind=kind, answers=answers, where=where, n=len(trials), value=_share_made(trials), against=expected)
