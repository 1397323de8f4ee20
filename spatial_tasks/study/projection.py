"""What a whole task will take, going by a trial.

A question's input is expected to follow its number of images, and its output to be the usual one. Questions about a
video have rates of their own. A category then scales those by how its own questions of the trial turned out.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel
from scipy.special import stdtrit

from spatial_tasks.item import Item
from spatial_tasks.study.entries import grouped
from spatial_tasks.study.usage import Prices, Spent, summed
from spatial_tasks.tasks import Task

_TEXT_IN_IMAGES = 0.15
"""About how much of an image's tokens a prompt's words take."""
_WIDEST_FACTOR = 100
"""An interval that reaches further than this says nothing."""
_UNSEEN_STRAY = 0.5


class Load(NamedTuple):
    """What is known of a question's cost before it is asked."""

    category: str = ""
    has_video: bool = False
    images: int = 1
    requests: int = 1

    @property
    def size(self) -> float:
        return self.requests * (self.images + _TEXT_IN_IMAGES)


class Total(BaseModel, frozen=True):
    value: float
    ci95: tuple[float, float] | None


class Projected(BaseModel, frozen=True):
    """What some questions take in all, with those that were asked already."""

    questions: int
    counted: int
    """How many of them the trial has counts for."""
    input_tokens: Total
    output_tokens: Total
    cost: Total | None


class Projection(Projected, frozen=True):
    breakdown: str | None
    """None if the task's questions were not at hand, or have no categories."""
    categories: dict[str, Projected]
    sees_questions: bool
    """Whether the questions that were not asked are known. If not, they are taken to be like the others."""


class _Stratum(NamedTuple):
    """One kind of media within one category."""

    load: Load
    observed: float
    predicted: float
    """For its questions that have no counts."""
    asked: int
    unasked: int


class _Spread(NamedTuple):
    """How far the questions with one kind of media stray from what is expected of them."""

    variance: float
    """Relative to the square of what is expected."""
    n: int


def loads_in(task: Task) -> tuple[str | None, dict[str, Load]]:
    """Return a task's main breakdown, and each question's Load by its id. No media is opened."""
    breakdown = next(iter(task.benchmark.breakdowns_of(task.items.values())), None)

    def load(item: Item) -> Load:
        paths = task.prompt(item).images
        return Load(
            category=item.categories.get(breakdown or "", ""),
            has_video=len(paths) > 0 and task.benchmark.is_about_a_video(item),
            images=sum(task.options.frames if task.condition.is_video(path) else 1 for path in paths),
            requests=len(task.condition.requests(item)),
        )

    return breakdown, {id_: load(item) for id_, item in task.items.items()}


def project(
    loads: Mapping[str, Load], spent: Mapping[str, Spent], prices: Prices | None
) -> tuple[Projected, dict[str, Projected]]:
    """Project the whole of some questions and each of their categories, from what some of them have `spent`."""
    expected = _expected(loads, spent)
    measures: dict[str, Callable[[Spent], float]] = {
        "input_tokens": attrgetter("input"),
        "output_tokens": attrgetter("output"),
    }
    if prices:
        measures["cost"] = prices.of
    by_category = grouped(loads, lambda id_: loads[id_].category)
    totals: dict[str | None, dict[str, Total | None]] = defaultdict(lambda: {"cost": None})
    for name, measure in measures.items():
        observed = {id_: measure(own) for id_, own in spent.items()}
        sizes = {id_: measure(expected[load]) for id_, load in loads.items()}
        parts, spreads = _parts(loads, observed, sizes), _spreads(loads, observed, sizes)
        totals[None][name] = _total(parts, spreads, pools_categories=True)
        for category, own in grouped(parts, lambda part: part.load.category).items():
            totals[category][name] = _total(own, spreads, pools_categories=len(by_category) == 1)

    def projected(category: str | None, ids: Sequence[str]) -> Projected:
        sizes = {"questions": len(ids), "counted": sum(id_ in spent for id_ in ids)}
        return Projected.model_validate(sizes | totals[category])

    return projected(None, list(loads)), {category: projected(category, ids) for category, ids in by_category.items()}


def _expected(loads: Mapping[str, Load], spent: Mapping[str, Spent]) -> dict[Load, Spent]:
    """Return what each Load takes at the trial's rates. A kind of media that it lacks gets the rates of the other."""
    by_kind, found = grouped(spent, lambda id_: loads[id_].has_video), {}
    for has_video, own in grouped(set(loads.values()), attrgetter("has_video")).items():
        ids = by_kind.get(has_video, list(spent))
        total = summed([spent[id_] for id_ in ids])
        size, requests = sum(loads[id_].size for id_ in ids), sum(loads[id_].requests for id_ in ids)
        for load in own:
            share = load.size / size
            found[load] = Spent(total.input * share, total.cached * share, total.output * load.requests / requests)
    return found


def _parts(loads: Mapping[str, Load], observed: Mapping[str, float], expected: Mapping[str, float]) -> list[_Stratum]:
    parts = []
    for ids in grouped(loads, lambda id_: (loads[id_].category, loads[id_].has_video)).values():
        asked = [id_ for id_ in ids if id_ in observed]
        # One more question, which turns out as expected, keeps a small category from resting on a single one.
        prior = fmean(expected[id_] for id_ in ids)
        took, was_expected = sum(observed[id_] for id_ in asked), sum(expected[id_] for id_ in asked)
        scale = (took + prior) / (was_expected + prior) if prior else 0.0
        left = sum(expected[id_] for id_ in ids if id_ not in observed)
        parts.append(_Stratum(loads[ids[0]], took, scale * left, len(asked), len(ids) - len(asked)))
    return parts


def _spreads(
    loads: Mapping[str, Load], observed: Mapping[str, float], expected: Mapping[str, float]
) -> dict[bool, _Spread]:
    squares = {}
    by_kind = grouped(observed, lambda id_: loads[id_].has_video)
    for has_video, ids in by_kind.items():
        usual = fmean(expected[id_] for id_ in ids) or 1.0
        squares[has_video] = sum(((observed[id_] - expected[id_]) / usual) ** 2 for id_ in ids)
    # One more question strays as the trial's do, and by more. So a few like questions never claim to know the total.
    prior = sum(squares.values()) / len(observed) + _UNSEEN_STRAY**2
    return {has_video: _Spread((squares[has_video] + prior) / len(ids), len(ids)) for has_video, ids in by_kind.items()}


def _total(parts: Sequence[_Stratum], spreads: Mapping[bool, _Spread], *, pools_categories: bool) -> Total:
    """The whole rests on all of the trial's questions with a kind of media, and a category only on its own."""
    observed, predicted = sum(part.observed for part in parts), sum(part.predicted for part in parts)
    squared_reach = 0.0
    for has_video, own in grouped(parts, lambda part: part.load.has_video).items():
        if not (left := sum(part.predicted for part in own)):
            continue
        if has_video not in spreads:
            return Total(value=observed + predicted, ci95=None)
        variance, n = spreads[has_video]
        basis = n if pools_categories else max(1, sum(part.asked for part in own))
        unasked = sum(part.unasked for part in own)
        squared_reach += (float(stdtrit(n, 0.975)) * left) ** 2 * variance * (1 / basis + 1 / unasked)
    # On a log scale, since a few costly questions are more easily missed than a few cheap ones.
    reach = math.sqrt(squared_reach) / predicted if predicted else 0.0
    if reach > math.log(_WIDEST_FACTOR):
        return Total(value=observed + predicted, ci95=None)
    factor = math.exp(reach)
    return Total(value=observed + predicted, ci95=(observed + predicted / factor, observed + predicted * factor))
