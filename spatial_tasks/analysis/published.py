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


@cache
def published(task: str) -> list[Published]:
    """Return the task's published scores, the highest first."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = sorted((row for row in csv.DictReader(file) if row["task"] == task), key=lambda r: -float(r["percent"]))
    return [Published(r["model"], r["role"], round(float(r["percent"]) / 100, 4), r["source"], r["note"]) for r in rows]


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
