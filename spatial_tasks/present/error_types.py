"""A diagnosed run's error types, for `diagnose` and the report."""

from spatial_tasks.present.tables import Content, Count, Interval, Percent, Table
from spatial_tasks.study.error_types import ErrorTypes


def error_table(name: str, found: ErrorTypes) -> Table:
    rows: list[list[Content]] = [
        [kind, Count(row.n), Percent(row.share, 1), Interval(row.ci95), Count(row.right_answers)]
        for kind, row in found.types.items()
    ]
    notes = [f"Model-labelled by {found.model_labelled_by}. The shares are of {found.n:,} replies."]
    if found.not_diagnosed:
        notes.append(f"{found.not_diagnosed:,} more show no reasoning, failed, or are later rotations.")
    if found.judge_failed:
        notes.append(f"The judge failed on {found.judge_failed:,}, which are left out (first: {found.first_failure}).")
    return Table(f"{name}: error types", ["Type", "n", "Share", "95% interval", "With a right answer"], rows, notes)
