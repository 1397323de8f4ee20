"""The answers that a model gives far more often than either knowing or guessing would."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from spatial_tasks.study.diagnosis.findings import FEWEST, LEVEL, Symptom, SymptomKind, p_above
from spatial_tasks.study.diagnosis.picks import Pick

_CONSTANT = 0.9
"""An answer that is given this often where it is offered is a constant."""
_LEAST_EXCESS = 0.15
_LEAST_REACH = 0.05
"""An answer that fewer of the questions offer says little of the model."""


def favourites_in(picks: Sequence[Pick], exchanged: Collection[str]) -> list[Symptom]:
    """`exchanged` are words that the model gives for their opposites, which makes the rarer gold a favourite."""
    places = [] if exchanged else _favourites([pick for pick in picks if pick.question.options], _place_of)
    # Whatever stands in the place of a constant answer is a favourite too, and that says nothing more.
    if is_by_place := bool(places) and places[0].kind == "constant":
        places, picks = places[:1], [pick for pick in picks if not pick.question.options]
    words = _favourites(picks, lambda pick, label: pick.options[label])
    words = [one for one in words if set(one.answers[0].split()).isdisjoint(exchanged)]
    if not (constants := [one for one in words if one.kind == "constant"]):
        return places + words
    return (places if is_by_place else []) + (constants[:1] if constants[0].n == len(picks) else constants)


def _place_of(pick: Pick, label: str) -> str:
    return label if pick.question.is_lettered else f"option {list(pick.options).index(label) + 1}"


def _favourites(picks: Sequence[Pick], name_of: Callable[[Pick, str], str]) -> list[Symptom]:
    """Return them with the one that is given most often first. `name_of` names a pick's answer of some label."""
    offers: dict[str, list[tuple[Pick, str]]] = defaultdict(list)
    for pick in picks:
        for label in pick.options:
            offers[name_of(pick, label)].append((pick, label))
    fewest = max(FEWEST, _LEAST_REACH * len(picks))
    tested = {name: own for name, own in offers.items() if name and len(own) >= fewest}
    found = (_finding(name, own, LEVEL / (2 * len(tested))) for name, own in tested.items())
    return sorted(filter(None, found), key=lambda one: (-one.n * one.value, one.answers))


def _finding(answer: str, offers: Sequence[tuple[Pick, str]], level: float) -> Symptom | None:
    n = len(offers)
    given = [float(pick.label == label) for pick, label in offers]
    golds = [float(pick.question.gold == label) for pick, label in offers]
    expected = max(golds, [1 / len(pick.options) for pick, _ in offers], key=sum)
    share = sum(given) / n
    if share - sum(expected) / n < _LEAST_EXCESS:
        return None
    if p_above(given, expected, [pick.question.cluster for pick, _ in offers]) >= level:
        return None
    kind: SymptomKind = "constant" if share >= _CONSTANT else "favourite"
    return Symptom(kind=kind, answers=(answer,), n=n, value=share, against=sum(golds) / n)
