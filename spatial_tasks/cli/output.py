"""What `score` prints."""

from spatial_tasks.api.study import Study
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.cli.terminal import print_files, print_table, say
from spatial_tasks.conditions import get_condition
from spatial_tasks.logs.runs import Source
from spatial_tasks.present.tables import Table, count, interval, percent
from spatial_tasks.study.published import Neighbours
from spatial_tasks.study.summary import Scores, Summary


def print_summary(summary: Summary, source: Source, *, is_alone: bool) -> None:
    settings = "".join(f", {name} {value!r:.60}" for name, value in summary.settings.items())
    task = f"{summary.task} (version {summary.task_version}, data {summary.data_revision}{settings})"
    task = task if get_benchmark(source.first.benchmark).is_defined_here else summary.task
    task = f"the {source.subset.name} of {task}" if source.subset else task
    name = source.model if is_alone and not source.given else source.name
    say(f"{name} on " * bool(name) + f"{task}: {summary.n:,} of {summary.expected:,} questions", style="bold")
    if not is_alone or len(source.files) > 1:
        print_files(source.files, "From")
    print_table(_overall(summary))
    added = get_condition(summary.condition).metrics
    columns = [name for name in summary.scores if name != "score" and name not in added]
    columns += [name for name, metric in added.items() if metric.is_shown_by_category]
    for breakdown, categories in summary.breakdowns.items():
        if categories:
            print_table(_breakdown(breakdown, categories, columns))
    if summary.published and summary.published.nearest:
        print_table(_nearest(summary, summary.published))
    answers = ", ".join(f"{kind}: {_plain(answer)}" for kind, answer in summary.best_constant_answers.items())
    say(answers and f"Best constant answers: {answers}.", *summary.notes)


def print_study(study: Study) -> None:
    """Print each run, and then how the runs rank if any two can."""
    for run in study.runs:
        print_summary(run.summary, run.source, is_alone=len(study.runs) == 1)
        print("\n" * (len(study.runs) > 1), end="")
    if len(study.runs) > 1:
        print_table(study.tables()[0])
        say(study.verdict(), style="bold")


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
