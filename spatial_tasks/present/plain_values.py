"""What --json prints, and what a host's results keep."""

from collections.abc import Sequence
from typing import Any

from spatial_tasks.present.diagnoses import finding_in_words
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.precision import questions_for
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.summary import Summary


def with_notes(found: Summary | Comparison) -> dict[str, Any]:
    return found.model_dump() | {"notes": all_in_words(found.notes)}


def with_needs(result: Comparison, points: Sequence[float]) -> dict[str, Any]:
    """Return a comparison, with the questions that each precision of its difference needs."""
    limits = result.ci95
    needs = [{"points": one, "for_a_difference": questions_for(one, result.n, limits)} for one in points if limits]
    return with_notes(result) | {"precision": needs}


def with_sentences(diagnosis: Diagnosis) -> dict[str, Any]:
    findings = [one.model_dump() | {"text": finding_in_words(one)} for one in diagnosis.findings]
    return diagnosis.model_dump() | {"findings": findings}


def described(run: ScoredRun) -> dict[str, Any]:
    """Return a run's summary, with what names and traces the run."""
    source = run.source
    names = {"name": source.name, "label": source.label, "seed": source.seed, "test_seed": source.test_seed}
    return names | {"trial": source.is_trial} | with_notes(run.summary) | {"files": list(map(str, source.files))}
