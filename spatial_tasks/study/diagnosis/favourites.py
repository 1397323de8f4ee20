"""The answers that a model gives far more often than either knowing or guessing would."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from spatial_tasks.study.diagnosis.findings import FEWEST, LEVEL, Symptom, SymptomKind, p_above
from spatial_tasks.study.diagnosis.picks import Pick

_CONSTANT = 0.9
"""An answer that is given this often where it is offered is a constant."""
_LEAST_EXCESS = 0.15
_LEAST_REACH = 0.05
"""An answer that fewer of the questions offer says little of the model."""


class _Candidate(NamedTuple):
    text: str
    is_a_letter: bool


def favourites_in(picks: Sequence[Pick], exchanged: Collection[str]) -> list[Symptom]:
    """`exchanged` are words that the model gives for their opposites, which makes the rarer gold a favourite."""
    offers: dict[_Candidate, list[tuple[Pick, str]]] = defaultdict(list)
    for pick in picks:
        is_lettered = pick.question.is_lettered
        for label, text in pick.options.items():
            offers[_Candidate(text, False)].append((pick, label))
            if is_lettered:
                offers[_Candidate(label, True)].append((pick, label))
    tested = {
        one: own for one, own in offers.items() if one.text and len(own) >= max(FEWEST, _LEAST_REACH * len(picks))
    }
    found = {one: finding for one, own in tested.items() if (finding := _finding(one, own, LEVEL / len(tested)))}
    if exchanged:
        found = {
            one: kept
            for one, kept in found.items()
            if not one.is_a_letter and not set(one.text.split()) & set(exchanged)
        }
    widest_first = sorted(found.values(), key=lambda one: (-one.n * one.value, one.answers))
    # Whatever stands in the place of a constant letter is a favourite too, and that says nothing more.
    if constants := [one for one in widest_first if one.kind == "constant"]:
        return constants[:1] if constants[0].n == len(picks) else constants
    return widest_first


def _finding(candidate: _Candidate, offers: Sequence[tuple[Pick, str]], level: float) -> Symptom | None:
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
    return Symptom(kind=kind, answers=(candidate.text,), n=n, value=share, against=sum(golds) / n)
