"""The answers that a model gives far more often than either knowing or guessing would."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from spatial_tasks.study.diagnosis.findings import FEWEST, LEVEL, Symptom, SymptomKind, p_above
from spatial_tasks.study.diagnosis.picks import Pick

_CONSTANT = 0.9
"""An answer that is given this often where it is offered is a constant."""
_LEAST_EXCESS = 0.15
_LEAST_REACH = 0.05
"""An answer that fewer of the questions offer says little of the model."""


class _NamedPicks(NamedTuple):
    picks: Sequence[Pick]
    names: Sequence[Mapping[str, str]]
    """For each pick, what its answers are called, by their labels."""


def favourites_in(picks: Sequence[Pick], exchanged: Collection[str]) -> list[Symptom]:
    """`exchanged` are words that the model gives for their opposites, which makes the rarer gold a favourite."""
    listed = [] if exchanged else [pick for pick in picks if pick.question.options]
    places = _favourites(_NamedPicks(listed, [_places(tuple(pick.options)) for pick in listed]))
    # Whatever stands in the place of a constant answer is a favourite too, and that says nothing more.
    if is_by_place := bool(places) and places[0].kind == "constant":
        places, picks = places[:1], [pick for pick in picks if not pick.question.options]
    else:  # Options without letters often keep their order, so there a liking for a place is one for its words.
        places = [one for one in places if len(one.answers[0]) == 1]
    words = _favourites(_NamedPicks(picks, [pick.options for pick in picks]))
    words = [one for one in words if set(one.answers[0].split()).isdisjoint(exchanged)]
    if not (constants := [one for one in words if one.kind == "constant"]):
        return places + words
    return (places if is_by_place else []) + (constants[:1] if constants[0].n == len(picks) else constants)


@lru_cache(maxsize=1024)
def _places(labels: tuple[str, ...]) -> dict[str, str]:
    is_lettered = all(len(label) == 1 for label in labels)
    return {label: label if is_lettered else f"option {number}" for number, label in enumerate(labels, 1)}


def _favourites(named: _NamedPicks) -> list[Symptom]:
    """Return them with the one that is given most often first."""
    offered = Counter(chain.from_iterable(names.values() for names in named.names))
    given = Counter(names.get(pick.label) for pick, names in zip(*named, strict=True))
    golds = Counter(names[pick.gold] for pick, names in zip(*named, strict=True))
    tested = [name for name, count in offered.items() if name and count >= max(FEWEST, _LEAST_REACH * len(named.picks))]
    in_excess = (name for name in tested if given[name] - golds[name] >= _LEAST_EXCESS * offered[name])
    found = (_finding(name, named, LEVEL / (2 * len(tested))) for name in in_excess)
    return sorted(filter(None, found), key=lambda one: (-one.n * one.value, one.answers))


def _finding(answer: str, named: _NamedPicks, level: float) -> Symptom | None:
    offers = [(pick, names) for pick, names in zip(*named, strict=True) if answer in names.values()]
    n = len(offers)
    given = [float(names.get(pick.label) == answer) for pick, names in offers]
    golds = [float(names[pick.gold] == answer) for pick, names in offers]
    guessed = [list(names.values()).count(answer) / len(names) for _, names in offers]
    expected, share = max(golds, guessed, key=sum), sum(given) / n
    if share - sum(expected) / n < _LEAST_EXCESS:
        return None
    if p_above(given, expected, [pick.question.cluster for pick, _ in offers]) >= level:
        return None
    kind: SymptomKind = "constant" if share >= _CONSTANT else "favourite"
    return Symptom(kind=kind, answers=(answer,), n=n, value=share, against=sum(golds) / n)
