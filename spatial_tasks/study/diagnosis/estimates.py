"""A model's estimates of quantities against the truth: their scale, their order, and what rescaling would gain."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from scipy.special import stdtr

from spatial_metrics import grade
from spatial_metrics.grading import SPATIALSCORE_LIMITS
from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.record import Record
from spatial_tasks.study.diagnosis.findings import FEWEST, LEVEL, Symptom, p_above
from spatial_tasks.study.entries import Entry, grouped

Floats = NDArray[np.float64]

_KINDS = ("count", "number", "length")
_MOST_CATEGORIES = 30
_FACTORS = 2 ** (np.arange(-160, 161) / 16)
"""From about a thousandth to a thousand, in steps that are finer than the finest tolerance of the grading."""
_TOLERANCES = np.sort(SPATIALSCORE_LIMITS)
_FAIR_SCALE = 1.15
"""A scale within this factor of the truth is not called wrong."""
_NO_LOSS = 0.02
"""A lenient grading may give a rescaling no gain, but one that loses more than this shows that the scale is right."""
_LEAST_CORRELATION = 0.3
_NARROW = 0.25
"""Estimates that spread less than this share of the truth's spread hardly vary."""


class Guess(NamedTuple):
    question: Record
    gold: float
    value: float | None
    """None if the reply is unread."""
    category: str


class Estimates(BaseModel, frozen=True):
    """The questions that ask for one kind of number. The scores are plain means, in which an unread reply gets 0."""

    name: str
    unit: str | None
    n: int
    scale: float
    """The median of estimate over truth."""
    scale_ci95: tuple[float, float] | None
    rank_correlation: float | None
    """Spearman's. None if the estimates or the golds are all the same."""
    score: float
    rescaled_score: float
    """After multiplying each estimate by the factor that does best in the other scenes."""
    constant_score: float
    """Of the one value that does best in the other scenes."""
    points: list[tuple[float, float]] = Field(exclude=True)
    """Each gold with its estimate."""


def reach_of(points: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Return the ends of a log scale for golds and estimates. It stops a factor of 5 past the golds."""
    golds, values = [gold for gold, _ in points], [value for point in points for value in point]
    return max(min(golds) / 5, min(values)) / 1.1, min(max(golds) * 5, max(values)) * 1.1


def quantities_of(entry: Entry) -> tuple[list[Estimates], list[Symptom]]:
    groups = {name: own for name, own in _by_quantity(entry).items() if _can_be_fitted(own)}
    quantities = [_quantity(name, own) for name, own in groups.items()]
    findings = (_finding(one, groups[one.name], LEVEL / (2 * len(groups))) for one in quantities)
    return quantities, list(filter(None, findings))


def _by_quantity(entry: Entry) -> dict[str, list[Guess]]:
    """Divide by the finest breakdown. Across categories, even a typical value for each would follow the truth."""
    read = list(_numbers_read(entry))
    sizes = {name: len({question.categories.get(name) for question, _ in read}) for name in entry.breakdowns}
    usable = [name for name, size in sizes.items() if size <= _MOST_CATEGORIES]
    breakdown = max(usable, key=sizes.__getitem__, default="")

    guesses = (Guess(one, float(one.gold), value, one.categories.get(breakdown, "all")) for one, value in read)
    by_place = grouped(guesses, lambda guess: (guess.category, guess.question.unit or guess.question.kind))
    by_name: dict[str, list[Guess]] = defaultdict(list)
    for (category, unit), own in by_place.items():
        is_large = len({guess.question.id for guess in own}) >= FEWEST
        by_name[f"{category if is_large else 'other'} ({unit})"] += own
    return dict(sorted(by_name.items()))


def _numbers_read(entry: Entry) -> Iterator[tuple[Record, float | None]]:
    for run in entry.runs:
        for id_, value in run.readings.items():
            question = run.questions[id_]
            if question.kind in _KINDS and not isinstance(question.gold, str) and question.gold > 0:
                yield question, None if isinstance(value, str) else value


def _read(guesses: Sequence[Guess]) -> tuple[Floats, Floats, list[str]]:
    """Return the golds, the estimates and the clusters of the replies that gave a number."""
    read = [guess for guess in guesses if guess.value is not None]
    values = np.clip(np.array([one.value for one in read], float), -1e30, 1e30)
    return np.array([one.gold for one in read], float), values, [one.question.cluster for one in read]


def _can_be_fitted(guesses: Sequence[Guess]) -> bool:
    read = [guess.question for guess in guesses if guess.value is not None]
    return len({one.id for one in read}) >= FEWEST and len({one.cluster for one in read}) > 1


def _quantity(name: str, guesses: Sequence[Guess]) -> Estimates:
    golds, values, clusters = _read(guesses)
    ratios, read = values / golds, [guess for guess in guesses if guess.value is not None]
    scale = float(np.median(ratios))
    # Woodruff's interval: that of the share below the median, turned into ratios.
    below = (np.argsort(np.argsort(ratios, kind="stable")) < len(ratios) / 2).astype(float)
    limits = estimate_mean(below.tolist(), clusters).ci95
    low, high = np.quantile(ratios, limits or (0, 1)).tolist()
    typical = np.full(len(guesses), np.median([guess.gold for guess in guesses]))
    return Estimates(
        name=name,
        unit=guesses[0].question.unit,
        n=len(guesses),
        scale=scale,
        scale_ci95=(low, high) if limits else None,
        rank_correlation=_correlation(_ranks_by_category(golds, read), _ranks_by_category(values, read)),
        score=_total(read, values) / len(guesses),
        rescaled_score=_total(read, _rescaled(read, values)) / len(guesses),
        constant_score=_total(guesses, _rescaled(guesses, typical)) / len(guesses),
        points=list(zip(golds.tolist(), values.tolist(), strict=True)),
    )


def _total(guesses: Sequence[Guess], values: Floats) -> float:
    pairs = zip(guesses, values.tolist(), strict=True)
    return sum(grade(predicted=value, gold=one.gold, grading=one.question.grading) for one, value in pairs)


def _rescaled(guesses: Sequence[Guess], values: Floats) -> Floats:
    """Multiply each value by the factor that scores best outside its scene. A count is then rounded."""
    golds = np.array([[one.gold] for one in guesses])
    tried = values[:, None] * _FACTORS
    are_counts = np.array([one.question.kind == "count" for one in guesses])
    tried[are_counts] = np.round(tried[are_counts])
    errors = np.abs(tried - golds) / golds
    scores = 1 - np.searchsorted(_TOLERANCES, errors) / len(_TOLERANCES)
    for grading, is_met in (("exact", errors == 0), ("ratio", (tried > golds / 2) & (tried < golds * 2))):
        rows = [one.question.grading == grading for one in guesses]
        scores[rows] = is_met[rows]
    # Of the factors that tie, the nearest to the truth wins, and then the nearest to 1.
    scores -= 1e-6 * np.minimum(errors, 1) + 1e-9 * np.abs(np.log2(_FACTORS))
    _, scenes = np.unique([one.question.cluster for one in guesses], return_inverse=True)
    within = np.zeros((scenes.max() + 1, len(_FACTORS)))
    np.add.at(within, scenes, scores)
    best = np.argmax(within.sum(axis=0) - within, axis=1)
    return np.array(tried[np.arange(len(guesses)), best[scenes]], float)


def _ranks_by_category(values: Floats, guesses: Sequence[Guess]) -> Floats:
    """Rank each value within its category, on one scale for all, since small categories are joined."""
    categories, places = np.array([guess.category for guess in guesses]), np.zeros(len(values))
    for category in set(categories):
        own = categories == category
        places[own] = _ranks(values[own]) / own.sum()
    return places


def _correlation(golds: Floats, values: Floats) -> float | None:
    if np.ptp(golds) == 0 or np.ptp(values) == 0:
        return None
    return float(np.corrcoef(golds, values)[0, 1])


def _ranks(values: Floats) -> Floats:
    """Equal values share their mean rank. `scipy.stats` has this, and takes most of a second to import."""
    ordered = np.sort(values)
    return np.array(np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right"), float)


def _finding(quantity: Estimates, guesses: Sequence[Guess], level: float) -> Symptom | None:
    golds, values, clusters = _read(guesses)
    facts = {"where": quantity.name, "n": len(values), "against": quantity.rank_correlation}
    if not _follows_the_truth(quantity.rank_correlation, len(set(clusters))):
        logs = np.log(np.maximum(values, golds.min() / 10))
        if len({guess.category for guess in guesses}) == 1 and _spread(logs) < _NARROW * _spread(np.log(golds)):
            return Symptom.model_validate(facts | {"kind": "typical_value", "value": float(np.median(values))})
        return None
    is_off = values / golds > _FAIR_SCALE if quantity.scale > 1 else values / golds < 1 / _FAIR_SCALE
    is_clear = p_above(is_off.astype(float).tolist(), [0.5] * len(values), clusters) < level
    if is_clear and quantity.rescaled_score > quantity.score - _NO_LOSS:
        return Symptom.model_validate(facts | {"kind": "wrong_scale", "value": quantity.scale})
    return None


def _follows_the_truth(correlation: float | None, scenes: int) -> bool:
    if correlation is None or correlation < _LEAST_CORRELATION or scenes < 3:
        return False
    t = correlation * math.sqrt((scenes - 2) / max(1e-12, 1 - correlation**2))
    return float(stdtr(scenes - 2, -t)) < LEVEL


def _spread(logs: Floats) -> float:
    return float(np.mean(np.abs(logs - np.median(logs))))
