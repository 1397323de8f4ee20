"""The figures of a paper's evaluation section."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.naming import step_of
from spatial_tasks.present.canvas import COLOURS, GREY, MARKERS, STYLE, panels_of, wrapped
from spatial_tasks.present.tables import printable
from spatial_tasks.study.comparison import is_blind_twin
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.standings import AVERAGE, Cell, Standings, by_task, leader, row_of, with_breakdowns

_MOST_CATEGORIES = 32


def figure(kind: str, entries: Sequence[Entry], metric: str, breakdown: str | None) -> Figure:
    if kind not in KINDS:
        raise SpatialTasksError(f"There is no figure of the kind {kind!r}. Give one of: {', '.join(KINDS)}.")
    with matplotlib.rc_context(STYLE):
        return KINDS[kind](entries, metric, breakdown)


def _bars(entries: Sequence[Entry], metric: str, breakdown: str | None) -> Figure:
    tasks, rows = _by_category(entries, metric, breakdown)
    with panels_of(len(tasks), across=1, height_in=2.4 if len(tasks) < 4 else 2.0) as (drawn, panels, legend):
        for axes, (task, standings) in zip(panels, tasks.items(), strict=True):
            own, names = [row for row in rows if row in standings.rows], list(standings.columns)
            width = 0.8 / max(1, len(own))
            for place, row in enumerate(own):
                cells = {x: column[row] for x, column in enumerate(standings.columns.values()) if row in column}
                legend[_with_mark(row, standings.summary[row])] = axes.bar(
                    [x - 0.4 + width * (place + 0.5) for x in cells],
                    [100 * cell.mean for cell in cells.values()],
                    width,
                    yerr=_errors(list(cells.values())),
                    color=COLOURS[rows.index(row)],
                    error_kw={"elinewidth": 0.5, "ecolor": GREY},
                )[0]
            places = range(len(names))
            ends = [x - 0.45 for x in places], [x + 0.45 for x in places]
            legend["Chance"] = axes.hlines(_chance(standings), *ends, color="black", linewidth=0.7, linestyle="dashed")
            if max(len(word) for name in names for word in wrapped(name, 1).split()) * len(names) > 115:
                axes.set_xticks(
                    places, [wrapped(name, 26) for name in names], rotation=40, ha="right", rotation_mode="anchor"
                )
            else:
                axes.set_xticks(places, [wrapped(name, 115 // len(names)) for name in names])
            axes.set(title=printable(task), ylabel=f"{metric} (%)", xlim=(-0.6, len(names) - 0.4))
            axes.set_ylim(0, min(100, axes.get_ylim()[1]))
            axes.grid(axis="y")
    return drawn


def _radar(entries: Sequence[Entry], metric: str, breakdown: str | None) -> Figure:
    tasks, rows = _by_category(entries, metric, breakdown)
    if few := [task for task, standings in tasks.items() if len(standings.columns) < 3]:
        raise SpatialTasksError(
            f"A radar needs three categories, and {some(few)} has fewer. Draw bars, or give --task."
        )
    across = 1 if any(len(standings.columns) > 12 for standings in tasks.values()) else 2
    with panels_of(len(tasks), across=across, height_in=4.2 if across == 1 else 2.9, projection="polar") as made:
        drawn, panels, legend = made
        for axes, (task, standings) in zip(panels, tasks.items(), strict=True):
            columns = list(standings.columns.values())
            angles = [2 * math.pi * number / len(columns) for number in range(len(columns) + 1)]
            for number, row in enumerate(rows):
                if row in standings.rows:
                    values = [
                        100 * column[row].mean if row in column else math.nan for column in (*columns, columns[0])
                    ]
                    style: dict[str, Any] = {
                        "color": COLOURS[number],
                        "marker": MARKERS[number],
                        "markersize": 2.5,
                        "linewidth": 1,
                    }
                    [legend[_with_mark(row, standings.summary[row])]] = axes.plot(
                        angles, values, clip_on=False, **style
                    )
            chance = _chance(standings)
            [legend["Chance"]] = axes.plot(
                angles, chance + chance[:1], color="black", linewidth=0.7, linestyle="dashed"
            )
            axes.set_xticks(angles[:-1], [wrapped(name, 18) for name in standings.columns], fontsize=6)
            for label, angle in zip(axes.get_xticklabels(), angles, strict=False):
                side = round(math.sin(angle), 1)
                label.set_horizontalalignment("left" if side > 0 else "right" if side < 0 else "center")
            axes.set(theta_offset=math.pi / 2, theta_direction=-1, rlabel_position=180 / len(columns))
            axes.set_ylim(0, min(100, 10 * math.ceil(axes.get_ylim()[1] / 10)))
            axes.yaxis.set_major_locator(MaxNLocator(4))
            axes.tick_params(axis="x", pad=-1)
            axes.tick_params(axis="y", labelsize=6, labelcolor=GREY)
            axes.set_title(f"{printable(task)}: {metric} (%)")
    return drawn


def _steps(entries: Sequence[Entry], metric: str, _: str | None) -> Figure:
    standings = by_task(entries, metric)
    steps = {row: found for row in standings.rows if (found := step_of(row))}
    if not steps:
        raise SpatialTasksError(
            f"No run's name has a training step ({some(standings.rows, 3)}). Evaluate folders such as checkpoint-500, "
            "or name the runs: tuned-step500=PATH tuned-step1000=PATH."
        )
    if twins := [row for row, found in steps.items() if list(steps.values()).count(found) > 1]:
        raise SpatialTasksError(
            f"{some(twins)} name the same step of one model. Choose one with --model, or rename it."
        )
    if 1 < len(steps) == len({name for name, _ in steps.values()}):
        warn("no two checkpoints share a name, so no line joins them. Name each training run's folder: NAME=PATH.")
    lines = _at_most(
        [*dict.fromkeys(name for name, _ in steps.values()), *(r for r in standings.rows if r not in steps)]
    )
    columns = [*standings.columns.items(), *[(AVERAGE, standings.summary)] * bool(standings.summary)]
    columns = [(task, column) for task, column in columns if not steps.keys().isdisjoint(column)]
    with panels_of(len(columns), across=2 if len(columns) == 4 else 3, height_in=1.8) as (drawn, panels, legend):
        for axes, (task, column) in zip(panels, columns, strict=True):
            points: dict[str, dict[int, Cell]] = defaultdict(dict)
            for row, cell in column.items():
                if not cell.is_ranked:
                    warn(f"{row} is left out of the figure for {task}, since it answers fewer questions.")
                elif row in steps:
                    points[steps[row][0]][steps[row][1]] = cell
                elif row in lines:
                    colour = COLOURS[lines.index(row)]
                    legend[row] = axes.axhline(100 * cell.mean, color=colour, linewidth=0.9, linestyle="dashed")
            for name, cells in ((name, dict(sorted(cells.items()))) for name, cells in points.items() if name in lines):
                number, means = lines.index(name), [100 * cell.mean for cell in cells.values()]
                style: dict[str, Any] = {
                    "color": COLOURS[number],
                    "marker": MARKERS[number],
                    "markersize": 3.5,
                    "capsize": 2,
                }
                legend[name] = axes.errorbar(list(cells), means, _errors(list(cells.values())), linewidth=1, **style)[0]
                for step, cell in cells.items():
                    if cell.has_failures:
                        axes.annotate(
                            "some failed", (step, 100 * cell.mean), (3, 3), textcoords="offset points", size=6
                        )
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
            title = printable(task) + " (partial)" * any(cell.is_partial for cell in column.values() if cell.is_ranked)
            axes.set(title=title, xlabel="Training step", ylabel=f"{metric} (%)")
            axes.grid(axis="y")
    return drawn


def _vision(entries: Sequence[Entry], metric: str, _: str | None) -> Figure:
    tasks: dict[str, list[tuple[Cell, Cell]]] = {}
    standings = by_task(entries, metric)
    for task, column in standings.columns.items():
        cells = [column[row] for row in standings.rows if row in column and column[row].is_ranked]
        if pairs := [(one, two) for two in cells for one in cells if _are_twins(one.entry, two.entry)]:
            tasks[task] = pairs
    if not tasks:
        raise SpatialTasksError(
            "No model has runs both with and without the images, on the same questions. Evaluate a task such as "
            "mmsi_blind too, under the same name."
        )
    height = 0.8 + 0.32 * max(map(len, tasks.values()))
    with panels_of(len(tasks), across=2, height_in=height) as (drawn, panels, legend):
        for axes, (task, pairs) in zip(panels, tasks.items(), strict=True):
            sides = {"With images": (1, -0.18, COLOURS[0]), "Without images": (0, 0.18, "#aaaaaa")}
            for name, (side, shift, colour) in sides.items():
                cells, places = [pair[side] for pair in pairs], [y + shift for y in range(len(pairs))]
                errors: dict[str, Any] = {"xerr": _errors(cells), "error_kw": {"elinewidth": 0.6, "ecolor": GREY}}
                legend[name] = axes.barh(places, [100 * cell.mean for cell in cells], 0.36, color=colour, **errors)[0]
            sighted = [entry for _, cell in pairs if (entry := cell.entry)]
            if (constant := sighted[0].best_constant(metric)) is not None:
                legend["Best constant answer"] = axes.axvline(
                    100 * constant, color="black", linewidth=0.7, linestyle="dashed"
                )
            axes.set_yticks(range(len(pairs)), [wrapped(row_of(entry), 22) for entry in sighted])
            axes.set(title=printable(task) + " (partial)" * pairs[0][1].is_partial, xlabel=f"{metric} (%)")
            axes.set(ylim=(len(pairs) - 0.5, -0.5), xlim=(0, min(100, axes.get_xlim()[1])))
            axes.grid(axis="x")
    return drawn


KINDS = {"categories": _bars, "radar": _radar, "steps": _steps, "vision": _vision}


def _by_category(
    entries: Sequence[Entry], metric: str, breakdown: str | None
) -> tuple[dict[str, Standings], list[str]]:
    """Return each task's standings by category, and the rows to draw."""
    tasks = {}
    for task, (_, standings) in with_breakdowns(entries, breakdown, metric).items():
        if len(columns := standings.columns) > _MOST_CATEGORIES:
            warn(f"{task} has {len(columns):,} categories, and the figure shows the {_MOST_CATEGORIES} largest.")
            largest = set(
                sorted(columns, key=lambda name: -max(c.n for c in columns[name].values()))[:_MOST_CATEGORIES]
            )
            columns = {name: column for name, column in columns.items() if name in largest}
        tasks[task] = Standings(standings.rows, columns, standings.summary)
    drawn = {row for standings in tasks.values() for row in standings.rows}
    return tasks, _at_most([row for row in by_task(entries, metric).rows if row in drawn])


def _at_most(rows: list[str]) -> list[str]:
    """Return the best rows that there are colours for. They are sorted by name, so that figures agree in colour."""
    if left_out := rows[len(COLOURS) :]:
        warn(f"a figure shows {len(COLOURS)} models at most, and leaves out {some(left_out)}. Choose with --model.")
    return sorted(rows[: len(COLOURS)])


def _are_twins(blind: Entry | None, sighted: Entry | None) -> bool:
    return bool(
        blind and sighted and blind.source.label == sighted.source.label and is_blind_twin(blind.source, sighted.source)
    )


def _chance(standings: Standings) -> list[float]:
    entry = standings.summary[str(leader(standings.summary))].entry
    ids: Mapping[str, list[str]] = (
        next((one for one in entry.breakdowns.values() if standings.columns.keys() <= one.keys()), {}) if entry else {}
    )
    return [100 * entry.chance(ids[name]) if entry and name in ids else math.nan for name in standings.columns]


def _errors(cells: Sequence[Cell]) -> list[list[float]]:
    return [[100 * abs(cell.ci95[side] - cell.mean) if cell.ci95 else math.nan for cell in cells] for side in (0, 1)]


def _with_mark(row: str, cell: Cell) -> str:
    return row + ", partial" * cell.is_partial + ", some failed" * cell.has_failures
