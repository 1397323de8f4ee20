"""Why a model fails on a task, as far as its answers show it. No judge is asked."""

from pydantic import BaseModel

from spatial_tasks.study.diagnosis.confusions import Confusion, Confusions
from spatial_tasks.study.diagnosis.estimates import Estimates, quantities_of
from spatial_tasks.study.diagnosis.favourites import favourites_in
from spatial_tasks.study.diagnosis.findings import Symptom
from spatial_tasks.study.diagnosis.picks import picks_of
from spatial_tasks.study.entries import Entry


class Diagnosis(BaseModel, frozen=True):
    model: str
    task: str
    n: int
    """How many replies it looked at: the first to each question in each run, unless the request failed."""
    unread: int
    findings: list[Symptom]
    confusions: list[Confusion]
    quantities: list[Estimates]


def diagnosis_of(entry: Entry) -> Diagnosis:
    picks = picks_of(entry)
    confusions = Confusions(picks)
    about_pairs = confusions.findings(next(iter(entry.breakdowns), None))
    exchanged = [word for one in about_pairs if one.kind != "mixed_up" for word in one.answers]
    quantities, about_numbers = quantities_of(entry)
    readings = [value for run in entry.runs for value in run.readings.values()]
    return Diagnosis(
        model=entry.name,
        task=entry.source.titled(entry.source.task),
        n=len(readings),
        unread=readings.count(None),
        findings=[*favourites_in(picks, exchanged), *about_pairs, *about_numbers],
        confusions=confusions.commonest(),
        quantities=quantities,
    )
