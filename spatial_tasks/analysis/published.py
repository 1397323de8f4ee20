"""The overall scores that each benchmark's authors published. `published.csv` gives each figure's source."""

import csv
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path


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


def published(task: str) -> list[Published]:
    return _by_task().get(task, [])


def comparable_metric(metrics: Container[str]) -> str:
    """Return the one of a run's metrics that is made as the published scores were."""
    return next(name for name in ("rule_and_judge_score", "paper_score", "official_score") if name in metrics)


def neighbours(task: str, scores: Mapping[str, float]) -> Neighbours | None:
    """Return people's score, and the two published models on each side of a run that has these scores."""
    if not (entries := published(task)):
        return None
    metric = comparable_metric(scores)
    models = [entry for entry in entries if entry.role == "model"]
    above = sum(entry.score > scores[metric] for entry in models)
    return Neighbours(
        metric, [entry for entry in entries if entry.role == "human"] + models[max(0, above - 2) : above + 2]
    )


@cache
def _by_task() -> dict[str, list[Published]]:
    found: dict[str, list[Published]] = {}
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: -float(row["percent"])):
            entry = Published(
                row["model"], row["role"], round(float(row["percent"]) / 100, 4), row["source"], row["note"]
            )
            found.setdefault(row["task"], []).append(entry)
    return found
