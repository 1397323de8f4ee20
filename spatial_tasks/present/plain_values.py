"""What --json prints, and what a host's results keep."""

from typing import Any

from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.study.summary import Summary


def with_notes(found: Summary | Comparison) -> dict[str, Any]:
    return found.model_dump() | {"notes": all_in_words(found.notes)}


def described(run: ScoredRun) -> dict[str, Any]:
    """Return a run's summary, with what names and traces the run."""
    source = run.source
    names = {"name": source.name, "label": source.label, "seed": source.seed, "test_seed": source.test_seed}
    return names | {"trial": source.is_trial} | with_notes(run.summary) | {"files": list(map(str, source.files))}
