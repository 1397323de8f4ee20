"""What `score` and `diagnose` print."""

from collections.abc import Sequence

from spatial_tasks.api.study import Study
from spatial_tasks.cli.terminal import print_files, print_table, say
from spatial_tasks.conditions import get_condition
from spatial_tasks.logs.runs import Source
from spatial_tasks.present.budgets import budget_tables
from spatial_tasks.present.diagnoses import confusion_table, estimate_table, findings_in_words
from spatial_tasks.present.tables import ABSENT, Content, Count, Figure, Interval, Percent, Table, listed
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.scoring.judged import USES
from spatial_tasks.study.budget import Budget
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.published import Neighbours, comparable_metric
from spatial_tasks.study.summary import Scores, Summary
from spatial_tasks.study.usage import Prices


def print_summary(summary: Summary, source: Source, *, is_alone: bool, all_metrics: bool) -> None:
    name = source.model if is_alone and not source.given else source.name
    heading = f"{_task(summary, source)}: {summary.n:,} of {summary.expected:,} questions"
    say(f"{name} on {heading}" if name else heading, style="bold")
    if not is_alone or len(source.files) > 1:
        print_files(source.files, "From")
    hidden = [] if all_metrics else _seldom_reported(summary)
    print_table(_overall(summary, hidden))
    added = get_condition(summary.condition).metrics
    columns = [name for name in summary.scores if name not in ("score", *added, *hidden)]
    columns += [name for name, metric in added.items() if metric.is_shown_by_category]
    for breakdown, categories in summary.breakdowns.items():
        if categories:
            print_table(_breakdown(breakdown, categories, columns))
    if summary.published and summary.published.nearest:
        print_table(_nearest(summary, summary.published))
    if answers := [f"{kind}: {_plain(answer)}" for kind, answer in summary.best_constant_answers.items()]:
        say(f"Best constant answers: {', '.join(answers)}.")
    say(*all_in_words(summary.notes))
    if hidden:
        say(f"--all-metrics also shows {listed(hidden)}.")


def _seldom_reported(summary: Summary) -> list[str]:
    """Name the metrics other than our two scores, the paper's, a judge's and those that a condition is run for."""
    shown = {
        "score",
        "official_score",
        comparable_metric(summary.scores),
        *get_condition(summary.condition).table_columns,
    }
    shown.update(use.metric for use in USES.values())
    return [name for name in summary.means if name not in shown]


def print_budget(budget: Budget, summary: Summary, prices: Prices | None, points: Sequence[float]) -> None:
    for table in budget_tables(budget, prices, summary.n + summary.missing):
        print_table(table)
    if prices and not budget.usage:
        say("The cost is unknown, since these files have no counts of tokens.")
    if points and not budget.precision:
        say("These scores do not vary between scenes, so they cannot say how many questions are needed.")


def print_study(
    study: Study, prices: Prices | None = None, points: Sequence[float] = (), *, all_metrics: bool = False
) -> None:
    """Print each run, and then how the runs rank if there are several."""
    is_alone = len(study.runs) == 1
    for run, budget in zip(study.runs, study.budgets(prices, points), strict=True):
        print_summary(run.summary, run.source, is_alone=is_alone, all_metrics=all_metrics)
        print_budget(budget, run.summary, prices, points)
        if not is_alone:
            print()
    if not is_alone:
        print_table(study.tables()[0])
        say(study.verdict(), style="bold")


def print_diagnosis(diagnosis: Diagnosis) -> None:
    say(f"{diagnosis.model} on {diagnosis.task}", style="bold")
    say(*findings_in_words(diagnosis))
    for table in filter(None, (confusion_table([diagnosis]), estimate_table([diagnosis]))):
        print_table(table)
    print()


def _task(summary: Summary, source: Source) -> str:
    task = summary.task
    if summary.is_ours:
        settings = "".join(f", {name} {value!r:.60}" for name, value in summary.settings.items())
        task += f" (version {summary.task_version}, data {summary.data_revision}{settings})"
    return f"the {source.subset.name} of {task}" if source.subset else task


def _nearest(summary: Summary, published: Neighbours) -> Table:
    scores = {"> this run" if summary.complete else "> this run (incomplete)": summary.means[published.metric]}
    for entry in published.nearest:
        scores[f"{entry.model} ({entry.note})" if entry.note else entry.model] = entry.score
    best_first = sorted(scores, key=scores.__getitem__, reverse=True)
    return Table("", ["nearest published", published.metric], [[name, Percent(scores[name])] for name in best_first])


def _overall(summary: Summary, hidden: Sequence[str]) -> Table:
    shares = summary.shares | {"unread": summary.unread, "failed": summary.failed, "truncated": summary.truncated}
    shares |= {f"baseline: {name.replace('_', ' ')}": value for name, value in summary.baselines.items()}
    rows: list[list[Content]] = [[name, Percent(one.mean), Interval(one.ci95)] for name, one in summary.scores.items()]
    if summary.is_ours and "official_score" not in summary.scores:
        rows.insert(1, ["official_score", ABSENT, ""])
    rows += [[name, Figure("unknown") if share is None else Percent(share), ""] for name, share in shares.items()]
    return Table("", ["metric", "%", "95% interval"], [row for row in rows if row[0] not in hidden])


def _breakdown(name: str, categories: dict[str, Scores], metrics: list[str]) -> Table:
    headings = (metric.removesuffix("_score").replace("_", " ") for metric in metrics)
    rows: list[list[Content]] = []
    for category, row in categories.items():
        others = [Percent(row.means.get(metric)) for metric in metrics]
        rows.append([category, Count(row.n), Percent(row.score.mean), Interval(row.score.ci95), *others])
    return Table("", [name, "n", "score", "95% interval", *headings], rows)


def _plain(answer: str | float) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"
