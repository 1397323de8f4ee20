"""The figures of a paper's evaluation section."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.naming import step_of
from spatial_tasks.present import failure_figures
from spatial_tasks.present.canvas import COLOURS, DASHED, GREY, MARKERS, STYLE, Handles, at_most, panels_of, wrapped
from spatial_tasks.present.paper_tables import breakdown_names, heading_of, with_average
from spatial_tasks.present.setting_axis import SettingAxis
from spatial_tasks.present.tables import p_equals, percent, printable
from spatial_tasks.present.wording import seeds_in_words
from spatial_tasks.study.cells import Cell, Column, cell_of
from spatial_tasks.study.comparison import Paired, gains_from_vision
from spatial_tasks.study.curves import CurvePoint, ablation
from spatial_tasks.study.entries import grouped
from spatial_tasks.study.ranking import Breakdown, Ranking
from spatial_tasks.study.results import Results

_MOST_CATEGORIES = 32
_CHARACTERS_ACROSS = 115
_NOT_SET = "not set"


class _Panel(NamedTuple):
    ranking: Ranking
    breakdown: Breakdown

    @property
    def categories(self) -> list[str]:
        return list(self.breakdown.columns)

    @property
    def chance(self) -> list[float]:
        return [100 * self.breakdown.chance[category] for category in self.categories]


class _AtStep(NamedTuple):
    training_run: str
    number: int


class Wishes(NamedTuple):
    """What the user may say of a figure. Each kind uses some of it."""

    metric: str = "score"
    breakdown: str | None = None
    x: str | None = None
    seed: int | None = None
    examples: int | None = None


def figure(kind: str, results: Results, wishes: Wishes) -> Figure:
    if kind not in KINDS:
        raise SpatialTasksError(f"There is no figure of the kind {kind!r}. Give one of: {', '.join(KINDS)}.")
    if wishes.x is not None and kind != "curve":
        raise SpatialTasksError(f"--x is for a curve, and this figure is of the kind {kind}. Add --kind curve.")
    if (wishes.seed, wishes.examples) != (None, None) and kind != "failures":
        raise SpatialTasksError(f"--seed and --examples are not for a figure of the kind {kind}. Add --kind failures.")
    with matplotlib.rc_context(STYLE):
        return KINDS[kind](results, wishes)


def _bars(results: Results, metric: str, breakdown: str | None) -> Figure:
    panels, rows = _by_category(results, metric, breakdown)
    with panels_of(len(panels), across=1, height_in=2.4 if len(panels) < 4 else 2.0) as (drawn, all_axes, legend):
        for axes, panel in zip(all_axes, panels, strict=True):
            _draw_bars(axes, panel, rows, legend)
    return drawn


def _draw_bars(axes: Axes, panel: _Panel, rows: Sequence[str], legend: Handles) -> None:
    own, names = [row for row in rows if row in panel.ranking.column], panel.categories
    width = 0.8 / max(1, len(own))
    for place, row in enumerate(own):
        cells = {x: column[row] for x, column in enumerate(panel.breakdown.columns.values()) if row in column}
        if cells:
            legend[_with_marks(row, panel.ranking)] = axes.bar(
                [x - 0.4 + width * (place + 0.5) for x in cells],
                [100 * cell.mean for cell in cells.values()],
                width,
                yerr=_errors(list(cells.values())),
                color=COLOURS[rows.index(row)],
                hatch=None if panel.ranking.column[row].is_ranked else "////",
                error_kw={"elinewidth": 0.5, "ecolor": GREY},
            )[0]
    places = range(len(names))
    legend["Chance"] = axes.hlines(panel.chance, [x - 0.45 for x in places], [x + 0.45 for x in places], **DASHED)
    longest_word = max(len(word) for name in names for word in wrapped(name, 1).split())
    if longest_word * len(names) > _CHARACTERS_ACROSS:
        axes.set_xticks(places, [wrapped(name, 26) for name in names], rotation=40, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, [wrapped(name, _CHARACTERS_ACROSS // len(names)) for name in names])
    axes.set(title=_title(panel.ranking), ylabel=f"{panel.ranking.metric} (%)", xlim=(-0.6, len(names) - 0.4))
    _, top = axes.get_ylim()
    axes.set_ylim(0, min(100, top))
    axes.grid(axis="y")


def _radar(results: Results, metric: str, breakdown: str | None) -> Figure:
    panels, rows = _by_category(results, metric, breakdown)
    if few := [panel.ranking.task for panel in panels if len(panel.categories) < 3]:
        raise SpatialTasksError(
            f"A radar needs three categories, and {some(few)} has fewer. Draw bars, or give --task."
        )
    across, height = (1, 4.2) if any(len(panel.categories) > 12 for panel in panels) else (2, 2.9)
    with panels_of(len(panels), across=across, height_in=height, projection="polar") as (drawn, all_axes, legend):
        for axes, panel in zip(all_axes, panels, strict=True):
            _draw_radar(axes, panel, rows, legend)
    return drawn


def _draw_radar(axes: Axes, panel: _Panel, rows: Sequence[str], legend: Handles) -> None:
    columns = list(panel.breakdown.columns.values())
    angles = [2 * math.pi * number / len(columns) for number in range(len(columns))]
    around = [*angles, 2 * math.pi]
    for number, row in enumerate(rows):
        if cell := panel.ranking.column.get(row):
            values = [100 * column[row].mean if row in column else math.nan for column in columns]
            [legend[_with_marks(row, panel.ranking)]] = axes.plot(
                around,
                [*values, values[0]],
                clip_on=False,
                color=COLOURS[number],
                marker=MARKERS[number],
                markersize=2.5,
                linewidth=1,
                linestyle="solid" if cell.is_ranked else "dotted",
            )
    [legend["Chance"]] = axes.plot(around, [*panel.chance, panel.chance[0]], **DASHED)
    axes.set_xticks(angles, [wrapped(name, 18) for name in panel.categories], fontsize=6)
    for label, angle in zip(axes.get_xticklabels(), angles, strict=True):
        if side := round(math.sin(angle), 1):
            label.set_horizontalalignment("left" if side > 0 else "right")
    axes.set(theta_offset=math.pi / 2, theta_direction=-1, rlabel_position=180 / len(columns))
    _, top = axes.get_ylim()
    axes.set_ylim(0, min(100, 10 * math.ceil(top / 10)))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="x", pad=-1)
    axes.tick_params(axis="y", labelsize=6, labelcolor=GREY)
    axes.set_title(f"{_title(panel.ranking)}: {panel.ranking.metric} (%)")


def _steps(results: Results, metric: str) -> Figure:
    standings = results.standings(metric)
    steps = _steps_of(standings.rows)
    training_runs = dict.fromkeys(step.training_run for step in steps.values())
    lines = at_most([*training_runs, *(row for row in standings.rows if row not in steps)])
    columns = {}
    for task, column in with_average(standings).items():
        ranked = {row: cell for row, cell in column.items() if cell.is_ranked}
        if len(ranked) < len(column):
            unranked = some(row for row in column if row not in ranked)
            warn(f"the figure for {task} leaves out {unranked}, since others answer more questions, or other ones.")
        if not steps.keys().isdisjoint(ranked):
            ranking = standings.rankings.get(task)
            columns[_title(ranking) if ranking else task] = ranked
    if not columns:
        raise SpatialTasksError(
            "No checkpoint can be set against the other runs. Evaluate them all on the same questions and test seeds."
        )
    with panels_of(len(columns), across=2 if len(columns) == 4 else 3, height_in=1.8) as (drawn, all_axes, legend):
        for axes, (title, column) in zip(all_axes, columns.items(), strict=True):
            _draw_steps(axes, column, steps, lines, legend)
            mark = " (partial)" if any(cell.is_partial for cell in column.values()) else ""
            axes.set(title=title + mark, xlabel="Training step", ylabel=f"{metric} (%)")
    return drawn


def _steps_of(rows: Sequence[str]) -> dict[str, _AtStep]:
    steps = {row: _AtStep(*found) for row in rows if (found := step_of(row))}
    if not steps:
        raise SpatialTasksError(
            f"No run's name has a training step ({some(rows, 3)}). Evaluate folders such as checkpoint-500, "
            "or name the runs: tuned-step500=PATH tuned-step1000=PATH."
        )
    if repeated := [row for row, step in steps.items() if list(steps.values()).count(step) > 1]:
        raise SpatialTasksError(
            f"{some(repeated)} name the same step of one model. Choose one with --model, or rename it."
        )
    if len(steps) > 1 and len({step.training_run for step in steps.values()}) == len(steps):
        warn("no two checkpoints share a name, so no line joins them. Name each training run's folder: NAME=PATH.")
    return steps


def _draw_steps(
    axes: Axes, column: Column, steps: Mapping[str, _AtStep], lines: Sequence[str], legend: Handles
) -> None:
    curves: dict[str, dict[int, Cell]] = defaultdict(dict)
    for row, cell in sorted(column.items()):
        step = steps.get(row)
        if step and step.training_run in lines:
            curves[step.training_run][step.number] = cell
        elif not step and row in lines:
            colour = COLOURS[lines.index(row)]
            legend[row] = axes.axhline(100 * cell.mean, color=colour, linewidth=0.9, linestyle="dashed")
    for name, curve in curves.items():
        numbers = sorted(curve)
        cells = [curve[number] for number in numbers]
        legend[name] = axes.errorbar(
            numbers,
            [100 * cell.mean for cell in cells],
            _errors(cells),
            color=COLOURS[lines.index(name)],
            marker=MARKERS[lines.index(name)],
            markersize=3.5,
            capsize=2,
            linewidth=1,
        )[0]
        for number, cell in curve.items():
            if cell.has_failures:
                axes.annotate("some failed", (number, 100 * cell.mean), (3, 3), textcoords="offset points", size=6)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y")


def _curve(results: Results, metric: str, setting: str | None) -> Figure:
    found = ablation(list(results.standings(metric).rankings.values()), setting)
    if found.left_out:
        warn(f"the figure leaves out {some(found.left_out)}, whose runs do not differ in {found.setting}.")
    for ranking, points in found.points.items():
        if apart := [point.row for point in points if not point.cell.is_ranked]:
            warn(f"on {ranking.task}, no line joins {some(apart)}, since others answer more questions, or other ones.")
    by_task = [grouped(points, lambda point: point.curve) for points in found.points.values()]
    if all(len(points) == 1 for curves in by_task for points in curves.values()):
        warn(f"no two runs differ only in {found.setting}, so no line joins them. Give one model's runs one name.")
    names = at_most(list(dict.fromkeys(name for curves in by_task for name in curves)))
    across = min(len(by_task), 2 if len(by_task) == 4 else 3)
    with panels_of(len(by_task), across=max(2, across), height_in=2.1) as (drawn, all_axes, legend):
        for axes, (ranking, points) in zip(all_axes, found.points.items(), strict=True):
            axis = _axis_of(points)
            axis.draw(axes, drawn.get_figwidth() / across - 0.6)
            shown = [point for point in points if point.curve in names]
            placed = [point for point in shown if (point.value or _NOT_SET) in axis.places]
            _draw_curves(axes, axis, placed, names, legend)
            _draw_levels(axes, [point for point in shown if point not in placed], found.setting, names, legend)
            chance = axes.axhline(100 * ranking.best.chance(ranking.best.questions), **DASHED)
            mark = " (partial)" if any(point.cell.is_partial and point.cell.is_ranked for point in points) else ""
            axes.set(title=_title(ranking) + mark, xlabel=printable(found.setting), ylabel=f"{metric} (%)")
            axes.grid(axis="y")
        in_order = {name: legend.pop(name) for name in sorted(legend, key=lambda name: (name not in names, name))}
        legend.update(in_order, Chance=chance)
    return drawn


def _axis_of(points: Sequence[CurvePoint]) -> SettingAxis:
    """Runs that lack the setting get a place of their own only where the others all have one value."""
    values = {point.value for point in points if point.value is not None}
    return SettingAxis.of(values if len(values) > 1 else {*values, _NOT_SET})


def _draw_curves(
    axes: Axes, axis: SettingAxis, points: Sequence[CurvePoint], names: Sequence[str], legend: Handles
) -> None:
    curves = grouped(sorted(points, key=lambda point: point.curve), lambda point: point.curve)
    for number, (name, own) in enumerate(curves.items()):
        shift = 1.6 * (number - (len(curves) - 1) / 2)  # In points, so that no interval hides another.
        style: dict[str, Any] = {
            "color": COLOURS[names.index(name)],
            "marker": MARKERS[names.index(name)],
            "transform": axes.transData + ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans),
        }
        if ranked := [point for point in own if point.cell.is_ranked]:
            legend[name] = _draw_points(axes, axis, ranked, style)
        if apart := [point for point in own if not point.cell.is_ranked]:
            hollow = style | {"linestyle": "none", "markerfacecolor": "white"}
            legend[f"{name}, on other questions"] = _draw_points(axes, axis, apart, hollow)


def _draw_levels(axes: Axes, points: Sequence[CurvePoint], setting: str, names: Sequence[str], legend: Handles) -> None:
    """Draw the runs that have no place on the axis as lines across it."""
    for point in points:
        label = f"{point.curve}, {setting} {_NOT_SET}{'' if point.cell.is_ranked else ', on other questions'}"
        colour = COLOURS[names.index(point.curve)]
        legend[label] = axes.axhline(100 * point.cell.mean, color=colour, linewidth=0.9, linestyle="dotted")


def _draw_points(axes: Axes, axis: SettingAxis, points: Sequence[CurvePoint], style: Mapping[str, Any]) -> Line2D:
    cells = {axis.places[point.value or _NOT_SET]: point.cell for point in points}
    places = sorted(cells)
    means, errors = [100 * cells[place].mean for place in places], _errors([cells[place] for place in places])
    line: Line2D = axes.errorbar(places, means, errors, markersize=3.5, linewidth=1, elinewidth=0.6, **style)[0]
    for place, cell in cells.items():
        # Matplotlib does not fit an axis to what is shifted.
        axes.update_datalim([(place, 100 * value) for value in (cell.mean, *(cell.ci95 or ()))])
        if cell.has_failures:
            axes.annotate("some failed", (place, 100 * cell.mean), (3, 3), textcoords="offset points", size=6)
    return line


def _vision(results: Results, metric: str) -> Figure:
    rankings = results.standings(metric).rankings
    tasks = {task: pairs for task, ranking in rankings.items() if (pairs := gains_from_vision(results, ranking))}
    if not tasks:
        raise SpatialTasksError(
            "No model has runs both with and without the images, on the same questions. Evaluate a task such as "
            "mmsi_blind too, with the same weights and settings."
        )
    height = 0.8 + 0.32 * max(map(len, tasks.values()))
    with panels_of(len(tasks), across=2, height_in=height) as (drawn, all_axes, legend):
        for axes, (task, pairs) in zip(all_axes, tasks.items(), strict=True):
            _draw_vision(axes, pairs, metric, legend)
            axes.set(title=printable(heading_of(rankings[task])), xlabel=f"{metric} (%)")
    return drawn


def _draw_vision(axes: Axes, pairs: Sequence[Paired], metric: str, legend: Handles) -> None:
    """Draw each pair on the questions that it is tested on, with its gain on the right."""
    sighted = [cell_of(pair.other, metric, pair.overlap.ids) for pair in pairs]
    blind = [cell_of(pair.baseline, metric, pair.overlap.ids) for pair in pairs]
    places = range(len(pairs))
    for name, cells, shift, colour in (
        ("With images", sighted, -0.18, COLOURS[0]),
        ("Without images", blind, 0.18, "#aaaaaa"),
    ):
        legend[name] = axes.barh(
            [y + shift for y in places],
            [100 * cell.mean for cell in cells],
            0.36,
            color=colour,
            xerr=_errors(cells),
            error_kw={"elinewidth": 0.6, "ecolor": GREY},
        )[0]
    for y, pair in enumerate(pairs):
        if (constant := pair.result.best_constant) is not None:
            legend["Best constant answer"] = axes.vlines(100 * constant, y - 0.5, y + 0.5, **DASHED)
        gain = percent(pair.result.difference, 1, "+")
        words = gain if pair.result.p_adjusted is None else f"{gain}\n{p_equals(pair.result.p_adjusted)}"
        axes.text(1.02, y, words, transform=axes.get_yaxis_transform(), va="center", size=6)
    names = [
        f"{pair.other.row}, partial" if pair.intersects or pair.other.is_partial else pair.other.row for pair in pairs
    ]
    axes.set_yticks(places, [wrapped(name, 22) for name in names])
    _, right = axes.get_xlim()
    axes.set(ylim=(len(pairs) - 0.5, -0.5), xlim=(0, min(100, right)))
    axes.grid(axis="x")


KINDS: dict[str, Callable[[Results, Wishes], Figure]] = {
    "categories": lambda results, wishes: _bars(results, wishes.metric, wishes.breakdown),
    "radar": lambda results, wishes: _radar(results, wishes.metric, wishes.breakdown),
    "steps": lambda results, wishes: _steps(results, wishes.metric),
    "curve": lambda results, wishes: _curve(results, wishes.metric, wishes.x),
    "vision": lambda results, wishes: _vision(results, wishes.metric),
    "confusions": lambda results, _: failure_figures.confusions(results),
    "estimates": lambda results, _: failure_figures.estimates(results),
    "failures": lambda results, wishes: failure_figures.failures(results, wishes.seed or 0, wishes.examples),
}


def _by_category(results: Results, metric: str, breakdown: str | None) -> tuple[list[_Panel], list[str]]:
    """Return each task's scores by category, and the rows to draw."""
    standings, panels = results.standings(metric), []
    for task, name in breakdown_names(standings, breakdown).items():
        found = standings.rankings[task].breakdown(name)
        if len(found.columns) > _MOST_CATEGORIES:
            warn(f"{task} has {len(found.columns):,} categories, and the figure shows the {_MOST_CATEGORIES} largest.")
        panels.append(_Panel(standings.rankings[task], replace(found, columns=found.largest(_MOST_CATEGORIES))))
    return panels, at_most(
        [row for row in standings.rows_of_rankings if any(row in panel.ranking.column for panel in panels)]
    )


def _errors(cells: Sequence[Cell]) -> list[list[float]]:
    """Return how far each interval reaches below its mean, and how far above."""
    below, above = [], []
    for cell in cells:
        low, high = cell.ci95 or (math.nan, math.nan)
        below.append(100 * abs(cell.mean - low))
        above.append(100 * abs(high - cell.mean))
    return [below, above]


def _title(ranking: Ranking) -> str:
    """Name a task, and its test seeds unless every row has the same single one."""
    seeds = {seed for entry in ranking.whole.values() for seed in entry.test_seeds}
    if len(seeds) > 1 and ranking.test_seeds:
        return printable(f"{heading_of(ranking)}, {seeds_in_words(ranking.best.test_seeds)}")
    return printable(heading_of(ranking))


def _with_marks(row: str, ranking: Ranking) -> str:
    cell, seeds = ranking.column[row], ranking.entries[row].test_seeds
    words = [row]
    if seeds and set(seeds) != ranking.test_seeds:
        words.append(seeds_in_words(seeds))
    marks = {"partial": cell.is_partial, "some failed": cell.has_failures, "not ranked": not cell.is_ranked}
    return ", ".join([*words, *(mark for mark in marks if marks[mark])])
