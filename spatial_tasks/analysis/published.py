"""The overall scores that each benchmark's authors published. `published.csv` gives each figure's source."""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Published(NamedTuple):
    model: str
    role: str
    """One of model, human and chance."""
    score: float
    source: str
    note: str


def published(task: str) -> list[Published]:
    return _by_task().get(task, [])


def comparable_metric(summary: Mapping[str, Any]) -> str:
    """The one of a run's scores that is made as the published ones were."""
    return next(name for name in ("rule_and_judge_score", "paper_score", "official_score") if name in summary)


def nearest(summary: Mapping[str, Any]) -> dict[str, Any] | None:
    """The two published models on each side of a run, and people's score."""
    if not (entries := published(summary["task"])):
        return None
    metric = comparable_metric(summary)
    models = [entry for entry in entries if entry.role == "model"]
    above = sum(entry.score > summary[metric] for entry in models)
    shown = [entry for entry in entries if entry.role == "human"] + models[max(0, above - 2) : above + 2]
    return {"metric": metric, "nearest": [entry._asdict() for entry in shown]}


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
