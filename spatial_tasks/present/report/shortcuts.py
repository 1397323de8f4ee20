"""A table for each model: its score under each check for shortcuts, and what is left of its gain."""

from collections.abc import Iterator

from spatial_tasks.catalog.specs import task_names
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.use_of_time import use_of_time
from spatial_tasks.present.tables import (
    FAILED,
    PARTIAL,
    UNREAD,
    UNREAD_LEGEND,
    Content,
    Count,
    Interval,
    Percent,
    PValue,
    Table,
    counted,
    percent,
)
from spatial_tasks.study.differences import Difference
from spatial_tasks.study.shortcuts import (
    CLEAN,
    CONDITIONS,
    OF_TIME,
    PLAIN,
    WITHOUT_LEAKS,
    Check,
    Checks,
    shortcut_checks,
)

_SCORE_COLUMNS = ("n", "Score", "95% interval")
_CHANGE_COLUMNS = ("Plain on these", "Change", "Change, 95% interval", "Change, adjusted p")
_BASELINE_COLUMNS = ("Best baseline", "Its score", "Gain over it")


def shortcut_tables(section: Section) -> Iterator[Table]:
    """Yield the tables. They are of the whole task, even in a report on a subset."""
    first = section.runs[0]
    if first.is_probe or not first.is_ours:
        return
    task = first.source.first.plain_task
    for model, checks in shortcut_checks(section.results.whole, task, section.baseline, section.leaked).items():
        has_changes = any(check and check.change for check in checks.values())
        columns = ["Check", *_SCORE_COLUMNS, *(_CHANGE_COLUMNS if has_changes else ()), *_BASELINE_COLUMNS]
        if any(check and check.gain for check in checks.values()):
            columns += [section.baseline, f"Gain over {section.baseline}", "Gain, 95% interval", "Adjusted p"]
        rows = [_row(title, check, has_changes=has_changes) if check else [title] for title, check in checks.items()]
        filled = [[*row, *[""] * (len(columns) - len(row))] for row in rows]
        notes = _notes(checks, section) + _how_to_fill(task, checks, section)
        yield Table(f"{task}: {model} under each check", columns, filled, notes)


def _row(title: str, check: Check, *, has_changes: bool) -> list[Content]:
    cell, gain = check.cell, check.gain
    if cell.is_partial:
        title += PARTIAL
    if cell.has_failures:
        title += FAILED
    if cell.is_largely_unread:
        title += UNREAD
    row: list[Content] = [title, Count(cell.n), Percent(cell.mean, 1), Interval(cell.ci95)]
    if check.change:
        row += _paired_cells(check.change)
    elif has_changes:
        row += [""] * len(_CHANGE_COLUMNS)
    row += [check.best_baseline.replace("_", " "), Percent(check.its_score, 1)]
    row.append(Percent(cell.mean - check.its_score, 1, "+"))
    if gain:
        row += _paired_cells(gain)
    return row


def _paired_cells(test: Difference) -> list[Content]:
    gap: list[Content] = [Percent(test.difference, 1, "+"), Interval(test.ci95, "+"), PValue(test.p_adjusted)]
    return [Percent(test.baseline_score, 1), *gap]


def _notes(checks: Checks, section: Section) -> list[str]:
    made = {title: check for title, check in checks.items() if check}
    notes = [
        "Scores are in percent. The best baseline is the strongest of those that need no model, on these questions."
    ]
    if any(run.whole for run in section.runs):
        notes.append("Unlike the rest of this report, this table starts from the whole task and not from the subset.")
    if PLAIN in made:
        asked = [CLEAN] if section.leaked is None else [CLEAN, WITHOUT_LEAKS]
        notes += [f"{title}: no question is left." for title in asked if title not in made]
    if any(check.gain for check in made.values()):
        notes.append(
            f"Gains over {section.baseline} are paired by question, with Holm's correction among the task's pairs of "
            "models."
        )
    for title, check in made.items():
        notes += _about_the_questions(title, check)
    notes += use_of_time({title: check for title, check in made.items() if title in OF_TIME})
    if any(check.cell.is_partial for check in made.values()):
        notes.append(f"{PARTIAL} A partial run.")
    if any(check.cell.has_failures for check in made.values()):
        notes.append(f"{FAILED} Some requests failed, and score 0.")
    if any(check.cell.is_largely_unread for check in made.values()):
        notes.append(UNREAD_LEGEND)
    return notes


def _about_the_questions(title: str, check: Check) -> list[str]:
    notes = []
    if check.gain and check.gain.n != check.cell.n:
        notes.append(f"{title}: the gain is on the {check.gain.n:,} questions that both models answered.")
    if check.unasked and title not in OF_TIME:
        said = f"{title} leaves out {counted(check.unasked, 'question')}."
        if check.plain_score is not None:
            said += f" On the others, {PLAIN} is {percent(check.plain_score, 1)}."
        notes.append(said)
    return notes


def _how_to_fill(task: str, checks: Checks, section: Section) -> list[str]:
    tasks = {PLAIN: task} | {title: f"{task}_{condition}" for title, condition in CONDITIONS.items()}
    empty = {title for title, check in checks.items() if not check}
    remedies = []
    if to_run := [name for title, name in tasks.items() if title in empty and name in task_names()]:
        remedies.append(f"run {', '.join(to_run)}")
    if section.leaked is None:
        remedies.append("give --leaks the ids that the command leaks writes")
    return [f"To fill empty rows, {' and '.join(remedies)}."] if remedies else []
