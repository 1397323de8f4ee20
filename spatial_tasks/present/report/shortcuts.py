"""A table for each model: its score under each check for shortcuts, and what is left of its gain."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from spatial_metrics.uncertainty import estimate_mean
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import task_names
from spatial_tasks.checks.defects import clean_ids
from spatial_tasks.conditions import all_conditions
from spatial_tasks.present.paper_tables import FAILED, PARTIAL
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.tables import Table, count, counted, interval, p_value, percent
from spatial_tasks.study.baselines import baselines_of
from spatial_tasks.study.comparison import Difference, adjusted, difference
from spatial_tasks.study.entries import Entry, are_alike, entries_of

_COLUMNS = ("Check", "n", "Score", "95% interval", "Best baseline", "Its score", "Gain over it")
_WITHOUT_LEAKS = "Without leaks"
_CONDITIONS = {one.check_title: name for name, one in all_conditions().items() if one.check_title}

Check = tuple[Entry, list[str]] | None
"""A model's runs and the questions that count, if there are any."""


def shortcut_tables(section: Section) -> Iterator[Table]:
    """Yield the tables. They are of the whole task, even in a report on a subset."""
    first = section.runs[0].source.first
    if (benchmark := get_benchmark(first.benchmark)).tests_the_wrapper or not benchmark.is_defined_here:
        return
    entries = entries_of(run.whole or run for run in section.runs)[0]
    labels = dict.fromkeys(entry.source.label for entry in entries)
    models = {label: _checks([e for e in entries if e.source.label == label], section.leaked) for label in labels}
    for label, checks in models.items():
        if any(checks.values()):
            others = models.get(section.baseline) if label != section.baseline else None
            yield _table(f"{first.plain_task}: {label} under each check", checks, section, others)


def _checks(entries: Sequence[Entry], leaked: Collection[str] | None) -> dict[str, Check]:
    by_condition = {entry.source.first.condition: entry for entry in entries}

    def check(condition: str | None, without: Collection[str] = ()) -> Check:
        entry = by_condition.get(condition)
        ids = [id_ for id_ in entry.questions if id_ not in without] if entry else []
        return (entry, ids) if entry and ids else None

    questions = plain.questions if (plain := by_condition.get(None)) else {}
    return {
        "Plain": check(None),
        "Clean": check(None, questions.keys() - clean_ids(questions.values())),
        _WITHOUT_LEAKS: None if leaked is None else check(None, leaked),
        **{title: check(name) for title, name in _CONDITIONS.items()},
    }


def _table(title: str, checks: dict[str, Check], section: Section, others: dict[str, Check] | None) -> Table:
    gains = {name: gain for name, own in checks.items() if (gain := _gain((others or {}).get(name), own))}
    gains = dict(zip(gains, adjusted(list(gains.values())), strict=True))
    base = section.baseline
    columns = [*_COLUMNS, *(base, f"Gain over {base}", "Gain, 95% interval", "Adjusted p") * bool(gains)]
    rows = []
    for name, own in checks.items():
        row = [name + _marks(*own), *_cells(*own)] if own else [name]
        if gain := gains.get(name):
            row += [percent(gain.baseline_score, 1), percent(gain.difference, 1, "+"), interval(gain.ci95, "+")]
            row += [p_value(gain.p_adjusted)]
        rows.append(row + [""] * (len(columns) - len(row)))
    return Table(title, columns, rows, _notes(checks, gains, section))


def _cells(entry: Entry, ids: Sequence[str]) -> list[str]:
    values, questions = entry.values("score"), [entry.questions[id_] for id_ in ids]
    score = estimate_mean([values[id_] for id_ in ids], [question.cluster for question in questions])
    baselines = entry.runs[0].summary.baselines if len(ids) == len(values) else baselines_of(questions)[0]
    name, best = max(baselines.items(), key=lambda baseline: baseline[1])
    cells = [count(len(ids)), percent(score.mean, 1), interval(score.ci95)]
    return [*cells, name.replace("_", " "), percent(best, 1), percent(score.mean - best, 1, "+")]


def _gain(baseline: Check, own: Check) -> Difference | None:
    if not (baseline and own):
        return None
    theirs = {id_: baseline[0].questions[id_] for id_ in baseline[1]}
    ids = [id_ for id_ in own[1] if id_ in theirs and are_alike(theirs[id_], own[0].questions[id_])]
    return difference(baseline[0], own[0], "score", ids) if ids else None


def _marks(entry: Entry, ids: Sequence[str]) -> str:
    return PARTIAL * any(run.summary.is_partial for run in entry.runs) + FAILED * (not entry.failed.isdisjoint(ids))


def _notes(checks: dict[str, Check], gains: dict[str, Difference], section: Section) -> list[str]:
    notes = [
        "Scores are in percent. The best baseline is the strongest of those that need no model, on these questions."
    ]
    if any(run.whole for run in section.runs):
        notes.append("Unlike the rest of this report, this table starts from the whole task and not from the subset.")
    if "Plain" in (had := {name: own for name, own in checks.items() if own}):
        is_asked = {"Clean": True, _WITHOUT_LEAKS: section.leaked is not None}
        notes += [f"{name}: no question is left." for name, asked in is_asked.items() if asked and name not in had]
    if gains:
        notes.append(f"Gains over {section.baseline} are paired by question, with Holm's correction within this table.")
    for name, (entry, ids) in had.items():
        if name in gains and gains[name].n < len(ids):
            notes.append(f"{name}: the gain is on the {gains[name].n:,} questions that both models answered.")
        if left_out := sum(entry.source.first.left_out.values()):
            notes.append(f"{name} leaves out {counted(left_out, 'question')}.")
            if "Plain" in had and (plain := had["Plain"][0].values("score")).keys() >= set(ids):
                notes[-1] += f" On the others, Plain is {percent(fmean(plain[id_] for id_ in ids), 1)}."
    marks = "".join(_marks(*own) for own in had.values())
    notes += [f"{PARTIAL} A partial run."] * (PARTIAL in marks)
    notes += [f"{FAILED} Some requests failed, and score 0."] * (FAILED in marks)
    task = section.runs[0].source.first.plain_task
    wanted = [task] * ("Plain" not in had) + [
        f"{task}_{name}" for title, name in _CONDITIONS.items() if title not in had
    ]
    remedies = [f"run {', '.join(to_run)}"] if (to_run := [name for name in wanted if name in task_names()]) else []
    remedies += ["give --leaks the ids that the command leaks writes"] * (section.leaked is None)
    return notes + [f"To fill empty rows, {' and '.join(remedies)}."] * bool(remedies)
