"""What `score` prints."""

from spatial_tasks.analysis.published import Neighbours
from spatial_tasks.analysis.summary import Scores, Summary
from spatial_tasks.analysis.tables import Table, count, interval, percent
from spatial_tasks.cli.terminal import print_table, say
from spatial_tasks.conditions import get_condition


def print_summary(summary: Summary, name: str | None = None) -> None:
    settings = "".join(f", {name} {value!r:.60}" for name, value in summary.settings.items())
    task = f"{summary.task} (version {summary.task_version}, data {summary.data_revision}{settings})"
    say(
        f"{name} on " * bool(name) + f"{task}: {summary.n:,} of {summary.n + summary.missing:,} questions", style="bold"
    )
    print_table(_overall(summary))
    added = get_condition(summary.condition).metrics
    columns = [name for name in summary.scores if name != "score" and name not in added]
    columns += [name for name, metric in added.items() if metric.is_shown_by_category]
    for breakdown, categories in summary.breakdowns.items():
        if categories:
            print_table(_breakdown(breakdown, categories, columns))
    if summary.published:
        print_table(_nearest(summary, summary.published))
    answers = ", ".join(f"{kind}: {_plain(answer)}" for kind, answer in summary.best_constant_answers.items())
    say(answers and f"Best constant answers: {answers}.", *summary.notes)


def _nearest(summary: Summary, published: Neighbours) -> Table:
    ours = (summary.means[published.metric], "> this run" + " (incomplete)" * (not summary.complete))
    theirs = [(entry.score, entry.model + f" ({entry.note})" * bool(entry.note)) for entry in published.nearest]
    rows = [[name, percent(value)] for value, name in sorted([ours, *theirs], key=lambda entry: -entry[0])]
    return Table("", ["nearest published", published.metric], rows)


def _overall(summary: Summary) -> Table:
    shares = summary.shares | {"unread": summary.unread, "failed": summary.failed, "truncated": summary.truncated}
    shares |= {f"baseline: {name.replace('_', ' ')}": value for name, value in summary.baselines.items()}
    rows: list[list[str]] = [[name, percent(one.mean), interval(one.ci95)] for name, one in summary.scores.items()]
    rows += [[name, percent(share) or "unknown", ""] for name, share in shares.items()]
    return Table("", ["metric", "%", "95% interval"], rows)


def _breakdown(name: str, categories: dict[str, Scores], columns: list[str]) -> Table:
    headers = (column.removesuffix("_score").replace("_", " ") for column in columns)
    rows = [
        [category, count(row.n), percent(row.score.mean), interval(row.score.ci95)]
        + [percent(row.means.get(column)) for column in columns]
        for category, row in categories.items()
    ]
    return Table("", [name, "n", "score", "95% interval", *headers], rows)


def _plain(answer: str | float) -> str:
    return answer if isinstance(answer, str) else f"{answer:g}"
