"""The overall scores that each benchmark's authors published.

`published.csv` gives each figure's source. A model has one spelling there, and `printed_as` has the source's own.
"""

import csv
import difflib
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from spatial_tasks.benchmarks.description.host_rows import HOST_SCORE
from spatial_tasks.errors import SpatialTasksError


@dataclass(frozen=True)
class Published:
    model: str
    role: str
    """One of model, human and chance."""
    score: float
    source: str
    note: str


@dataclass(frozen=True)
class Neighbours:
    metric: str
    nearest: list[Published]


@cache
def published(task: str) -> list[Published]:
    """Return the task's published scores, the highest first."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["task"] == task]
    entries = [
        Published(row["model"], row["role"], round(float(row["percent"]) / 100, 4), row["source"], row["note"])
        for row in rows
    ]
    return sorted(entries, key=lambda entry: -entry.score)


def published_without_chance(task: str) -> list[Published]:
    """Return the scores of models and people. We work out chance ourselves."""
    return [entry for entry in published(task) if entry.role != "chance"]


def chosen_models(names: Sequence[str], tasks: Iterable[str]) -> list[str]:
    """Return our spelling of each published model that is named, however it is typed. "all" names every one."""
    models = {spelling_key(entry.model): entry.model for task in tasks for entry in published_without_chance(task)}
    chosen: list[str] = []
    for name in (name.strip() for listed in names for name in listed.split(",") if name.strip()):
        if name != "all" and spelling_key(name) not in models:
            close = [models[key] for key in difflib.get_close_matches(spelling_key(name), models, n=3)]
            advice = f"Did you mean {' or '.join(close)}? " if close else ""
            raise SpatialTasksError(
                f"We have no published score of {name!r} on these tasks. {advice}`--published all` shows every model."
            )
        chosen += models.values() if name == "all" else [models[spelling_key(name)]]
    return list(dict.fromkeys(chosen))


def spelling_key(model: str) -> str:
    """Return what the spellings of one model share, its id on the Hub among them."""
    return re.sub(r"[\W_]|instruct$", "", model.rpartition("/")[2].lower())


def published_metric(metrics: Container[str]) -> str | None:
    """Return the one of a run's metrics that is made as the published scores were, if any is."""
    return next((name for name in ("rule_and_judge_score", "paper_score", "official_score") if name in metrics), None)


def comparable_metric(metrics: Container[str]) -> str:
    """Return the `published_metric`, or else the one of a run's metrics that comes nearest to being that."""
    return published_metric(metrics) or (HOST_SCORE if HOST_SCORE in metrics else "score")


def neighbours(task: str, scores: Mapping[str, float], *, is_whole: bool) -> Neighbours | None:
    """Return people's score, and the two published models on each side of a run.

    A partial run or a subset has none, and nor has a run with no metric that is made as theirs.
    """
    if not (entries := published(task)):
        return None
    metric = comparable_metric(scores)
    if not (is_whole and published_metric(scores)):
        return Neighbours(metric, [])
    models = [entry for entry in entries if entry.role == "model"]
    above = sum(entry.score > scores[metric] for entry in models)
    people = [entry for entry in entries if entry.role == "human"]
    return Neighbours(metric, people + models[max(0, above - 2) : above + 2])
