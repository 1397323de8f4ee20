"""The Study: runs of any models on any tasks, as data frames, tables, figures and a report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from spatial_tasks.catalog.names import expand_suites
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.logs.finding import Argument, find_runs, parsed
from spatial_tasks.logs.runs import Run
from spatial_tasks.logs.subsets import IdsByTask, Selection, id_lists
from spatial_tasks.present import frames, paper_tables
from spatial_tasks.present.ahead import who_is_ahead
from spatial_tasks.present.headings import in_given_order, proper_headings, renamed, with_columns_in
from spatial_tasks.present.table_files import check_table_file, write_tables
from spatial_tasks.present.tables import Table, without_intervals
from spatial_tasks.present.wording import warn_of
from spatial_tasks.publish.account import Account, account_of
from spatial_tasks.study import caveats, pairing
from spatial_tasks.study.budget import Budget, budget_of
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.precision import check_points
from spatial_tasks.study.results import Results
from spatial_tasks.study.scored_run import ScoredRun, scored_runs
from spatial_tasks.study.usage import Prices

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
FigureKind = Literal["categories", "radar", "steps", "curve", "vision", "confusions", "estimates", "failures"]


def load_runs(
    paths: Paths | Mapping[str, Paths],
    *,
    task: str | None = None,
    replies: bool = True,
    only: IdsByTask = None,
    without: IdsByTask = None,
    clean: bool = False,
) -> "Study":
    """Read the runs in some files or folders, or in a mapping from a name to them.

    `task` keeps only some tasks, with their conditions, and names the task of a file that does not say. The replies are
    kept in a temporary file. `replies()`, `describe()` and `report()` need them, and loading is faster without.

    `only`, `without` and `clean` score a subset of the questions. The first two take a file of ids, the ids themselves,
    or a mapping from a task to either.
    """
    if isinstance(paths, Mapping):
        arguments = [
            Argument([Path(path).expanduser() for path in _listed(own)], str(name)) for name, own in paths.items()
        ]
    else:
        arguments = parsed(map(os.fspath, _listed(paths)))
    if not arguments or not all(argument.paths for argument in arguments):
        raise SpatialTasksError("No path was given. Name a log, or a folder of them.")
    selection = Selection(id_lists(only), id_lists(without), clean)
    runs = find_runs(arguments, task)
    return Study(runs, replies=replies, selection=selection, task_order=(task or "").split(","))


class Study:
    """Runs to be set side by side. Scores are fractions from 0 to 1, except in what is written for people."""

    def __init__(
        self,
        runs: Iterable[Run],
        *,
        replies: bool = True,
        selection: Selection | None = None,
        task_order: Iterable[str] = (),
    ) -> None:
        """Summarise and name the runs. `replies` is as for `load_runs`, and `selection` chooses a subset.

        A table's columns follow `task_order`, and then the order of the paths that the runs were found in.
        """
        self._task_order = expand_suites(task_order)
        self._results = Results(scored_runs(runs, replies=replies, selection=selection))

    @property
    def runs(self) -> tuple[ScoredRun, ...]:
        return self._results.runs

    def __repr__(self) -> str:
        return f"<Study of {len(self.runs):,} runs: {some(self.models)} on {some(self.tasks)}>"

    @property
    def models(self) -> list[str]:
        return sorted({run.source.label for run in self.runs})

    @property
    def tasks(self) -> list[str]:
        return sorted({run.source.task for run in self.runs})

    def select(self, *, models: str | Iterable[str] = (), tasks: str | Iterable[str] = ()) -> "Study":
        """Return a study of only some models or tasks. A task stands for its conditions too."""
        runs: Sequence[ScoredRun] = self.runs
        if names := _listed(models):
            chosen = {run for name in names for run in self._named(name)}
            runs = [run for run in runs if run in chosen]
        if wanted := expand_suites(_listed(tasks)):
            runs = [run for run in runs if run.source.task in wanted or run.source.first.plain_task in wanted]
        if not runs:
            raise SpatialTasksError(f"No such run answers {some(wanted)}. The tasks here are {some(self.tasks, 12)}.")
        smaller = Study((), task_order=wanted or self._task_order)
        smaller._results = Results(runs)
        return smaller

    def scores(self) -> "DataFrame":
        """Return a row for each run: its model, task, seed, n, every metric, baselines and files."""
        return frames.scores(self.runs)

    def categories(self) -> "DataFrame":
        """Return a row for each run and category."""
        return frames.categories(self.runs)

    def replies(self) -> "DataFrame":
        """Return a row for each reply, with its question, its reading and its scores."""
        return frames.replies(self.runs)

    def budgets(self, price: Prices | Sequence[float] | None = None, precision: Sequence[float] = ()) -> list[Budget]:
        """Return each run's tokens and cost, a trial's projection, and the questions that some precisions need.

        `price` is for a million tokens of input, of output and perhaps of cached input. `precision` is in points.
        """
        prices = price if price is None or isinstance(price, Prices) else Prices.parsed(price)
        check_points(precision)
        return [budget_of(run.source, run.summary, run.spent, prices, precision) for run in self.runs]

    def table(self, metric: str = "score", *, details: bool = False) -> "DataFrame":
        """Return models by tasks, with an average, as means over seeds.

        With `details`, there is a row for each cell, with its interval, its spread and whether it is among the best.
        """
        self._warn_of_gaps(metric)
        standings = self._pooled.standings(metric)
        return frames.cells(standings) if details else frames.grid(standings)

    def tables(
        self,
        metric: str = "score",
        *,
        by_category: bool = False,
        breakdown: str | None = None,
        published: str | Iterable[str] = (),
        intervals: bool = True,
        caption: str | None = None,
        label: str | None = None,
        rename: Mapping[str, str] | None = None,
        proper_names: bool = True,
    ) -> list[Table]:
        """Return the main table, with one of any `published` models and hosts' marks, or else a table for each task.

        `caption` is the title, and `label` is LaTeX's. Several tables get endings to them. `rename` gives a task, a
        category or a model another heading. Without `proper_names`, the other tasks keep the names that run them.
        """
        standings = self._pooled.standings(metric)
        order = in_given_order(standings, self._task_order)
        if by_category or breakdown:
            if published:
                raise SpatialTasksError("We have published scores only for whole tasks. Leave out --published.")
            found = paper_tables.category_tables(standings, breakdown, order)
            found = renamed(found, {}, rename or {})
        else:
            found = [paper_tables.main_table(standings)]
            if published or metric == "score":
                found += paper_tables.published_tables(self._pooled.standings(), _listed(published))
            titles = proper_headings(standings) if proper_names else {}
            found = renamed([with_columns_in(order, table) for table in found], titles, rename or {})
        return paper_tables.titled(found if intervals else list(map(without_intervals, found)), caption, label)

    def write_table(self, path: PathLike, metric: str = "score", **options: Any) -> None:
        """Write `tables(metric, **options)` as LaTeX, Markdown or CSV, by the file's ending.

        CSV is read by programs, so its columns keep the tasks' own names.
        """
        check_table_file(Path(path), options.get("label"))
        options.setdefault("proper_names", Path(path).suffix.lower() != ".csv")
        write_tables(self.tables(metric, **options), Path(path), inputs=self.files)

    def cells(self, metric: str = "score") -> list[dict[str, Any]]:
        """Return the rows of `table(metric, details=True)` as plain values."""
        return frames.cell_rows(self._pooled.standings(metric))

    def verdict(self, metric: str = "score") -> str:
        """Say in a sentence or two who is ahead, and whether that is clear."""
        return who_is_ahead(self._results.standings(metric))

    def comparisons(
        self, *models: str, metric: str = "score", intersect: bool = False, all_pairs: bool = False
    ) -> list[Comparison]:
        """Compare models, or runs, with the first on each task. With none named, all are compared."""
        sides = [self._named(name) for name in models]
        found = pairing.compare(self._results, sides, metric=metric, intersect=intersect, all_pairs=all_pairs)
        warn_of(found.left_out)
        return found.comparisons

    def compare(
        self, *models: str, metric: str = "score", intersect: bool = False, all_pairs: bool = False
    ) -> "DataFrame":
        """Return a row for each of the `comparisons`, with its difference, interval, p-value and verdict."""
        return frames.comparisons(self.comparisons(*models, metric=metric, intersect=intersect, all_pairs=all_pairs))

    def diagnoses(self) -> list[Diagnosis]:
        """Return what each model confuses on each task, how it estimates quantities, and what stands out in that."""
        return list(self._pooled.diagnoses.values())

    def describe(self, *, latex: bool = False) -> Account:
        """Return the command that repeats each run, a paragraph for a methods section, and the BibTeX that it cites."""
        return account_of(self._pooled, latex=latex)

    def plot(
        self,
        kind: FigureKind = "categories",
        *,
        metric: str = "score",
        breakdown: str | None = None,
        x: str | None = None,
        seed: int | None = None,
        examples: int | None = None,
        output: PathLike | None = None,
    ) -> "Figure":
        """Draw a figure with a panel for each task, and write it to any `output` as PDF, SVG or PNG.

        `x` is the setting that a curve is drawn against, such as "frames". For "failures", `examples` is how many
        wrong answers to show, and `seed` chooses them.
        """
        from spatial_tasks.present import canvas, figures

        drawn = figures.figure(kind, self._pooled, figures.Wishes(metric, breakdown, x, seed, examples))
        self._warn_of_gaps(metric)
        if output:
            canvas.save(drawn, Path(output))
        return drawn

    def report(
        self,
        path: PathLike,
        *,
        tables: Sequence[str] = (),
        image_mb: float = 30,
        text_mb: float = 40,
        leaks: IdsByTask = None,
        baseline: str | None = None,
    ) -> None:
        """Write one self-contained web page, or its tables as Markdown, LaTeX or CSV.

        Its checks for shortcuts leave out the ids in `leaks`, and give gains over `baseline`, or else the first model.
        """
        from spatial_tasks.present.report.sections import sections
        from spatial_tasks.present.report.writing import write_report

        first, *_ = self._named(baseline) if baseline else self.runs
        parts = sections(self._pooled, first.source.label, id_lists(leaks))
        write_report(parts, Path(path), tables, image_mb=image_mb, text_mb=text_mb)

    @property
    def files(self) -> list[Path]:
        return [file for run in self.runs for file in run.source.files]

    @cached_property
    def _pooled(self) -> Results:
        """The results, for an output that pools each model's runs. The first such output says which it leaves out."""
        warn_of(self._results.superseded())
        return self._results

    def _warn_of_gaps(self, metric: str) -> None:
        """Say what a table's marks and notes would, for an output that has no room for them."""
        warn_of(self._pooled.gaps())
        standings = self._pooled.standings(metric)
        warn_of(caveats.unlike_test_seeds(standings.rankings.values()))
        if standings.unreached:
            warn_of([standings.unreached])

    def _named(self, name: str) -> list[ScoredRun]:
        """Return the runs of a model, or else those of one name."""
        for field in ("label", "name", "given", "model"):
            if runs := [run for run in self.runs if getattr(run.source, field) == name]:
                return runs
        raise SpatialTasksError(f"There is no model or run named {name!r}. The models are: {some(self.models, 20)}.")


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | os.PathLike) else list(value)
