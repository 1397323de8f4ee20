"""The figures of why a model fails: its confusions, its estimates against the truth, and example mistakes."""

import math
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from PIL import Image, ImageOps

from spatial_tasks.catalog.specs import proper_name
from spatial_tasks.data.http import offline
from spatial_tasks.data.images import evenly
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.recorded_tasks import task_of_records
from spatial_tasks.present.canvas import COLOURS, DASHED, GREY, MARKERS, WIDTH_IN, Handles, at_most, panels_of, wrapped
from spatial_tasks.present.diagnoses import answer_in_words, mistake_in_words
from spatial_tasks.present.tables import counted, printable
from spatial_tasks.study.diagnosis import Diagnosis
from spatial_tasks.study.diagnosis.confusions import Confusions
from spatial_tasks.study.diagnosis.estimates import Estimates, reach_of
from spatial_tasks.study.diagnosis.examples import Mistake, mistakes_of
from spatial_tasks.study.diagnosis.picks import Contrast, picks_of
from spatial_tasks.study.entries import Entry, grouped
from spatial_tasks.study.results import Results

_MOST_EXAMPLES = 24
_MOST_MISTAKES = 6
_MOST_QUANTITIES = 12
_MOST_IMAGES = 6
_ACROSS = 3
_SHEET_PX = (720, 480)
_LINE_IN = 0.11
_CHARACTERS_A_LINE = 46
_IF_EVEN = "If its mistakes fell evenly"
_WRONG, _RIGHT = "#b3261e", "#13703f"


def confusions(results: Results) -> Figure:
    by_task = grouped((entry for entry, one in results.diagnoses.items() if one.confusions), _task_of)
    if not by_task:
        raise SpatialTasksError("No model makes the same mistake twice on these tasks, so there is nothing to draw.")
    models = at_most(list(dict.fromkeys(entry.source.label for own in by_task.values() for entry in own)))
    height = 0.6 + _MOST_MISTAKES * (0.12 + 0.08 * len(models))
    with panels_of(len(by_task), across=2, height_in=height) as (drawn, all_axes, legend):
        for axes, (task, entries) in zip(all_axes, by_task.items(), strict=True):
            shown = {entry: results.diagnoses[entry] for entry in entries if entry.source.label in models}
            _draw_confusions(axes, shown, models, legend)
            axes.set(title=printable(task), xlabel="Share where it was offered (%)")
        legend[_IF_EVEN] = legend.pop(_IF_EVEN)  # After the models.
    return drawn


def _task_of(entry: Entry) -> str:
    return entry.source.titled(proper_name(entry.source.task))


def _draw_confusions(axes: Axes, diagnoses: dict[Entry, Diagnosis], models: Sequence[str], legend: Handles) -> None:
    counts = Counter[Contrast]()
    for diagnosis in diagnoses.values():
        counts.update({Contrast(one.gold, one.said): one.count for one in diagnosis.confusions})
    mistakes, height = [one for one, _ in counts.most_common(_MOST_MISTAKES)], 0.8 / max(1, len(diagnoses))
    for place, entry in enumerate(sorted(diagnoses, key=lambda entry: entry.source.label)):
        own = Confusions(picks_of(entry))
        for row, confusion in enumerate(map(own.of, mistakes)):
            if confusion:
                y, share = row - 0.4 + height * (place + 0.5), 100 * confusion.share
                low, high = confusion.ci95 or (math.nan, math.nan)
                legend[entry.source.label] = axes.barh(
                    y,
                    share,
                    height,
                    xerr=[[share - 100 * low], [100 * high - share]],
                    color=COLOURS[models.index(entry.source.label)],
                    error_kw={"elinewidth": 0.5, "ecolor": GREY},
                )[0]
                [legend[_IF_EVEN]] = axes.plot(
                    100 * confusion.if_even, y, "D", color="white", mec="black", mew=0.6, ms=3
                )
    axes.set_yticks(range(len(mistakes)), [wrapped(mistake_in_words(*one), 18) for one in mistakes])
    axes.set(ylim=(max(1, len(mistakes)) - 0.5, -0.5), xlim=(0, None))
    axes.grid(axis="x")


def estimates(results: Results) -> Figure:
    found = [(entry, one) for entry, diagnosis in results.diagnoses.items() for one in diagnosis.quantities]
    panels = grouped(found, lambda pair: (_task_of(pair[0]), pair[1].name))
    if not panels:
        raise SpatialTasksError(
            "These runs have no ten answers that estimate one quantity, so there is nothing to draw."
        )
    if len(panels) > _MOST_QUANTITIES:
        warn(f"there are {len(panels)} quantities, and the figure shows the {_MOST_QUANTITIES} largest. Give --task.")
    largest = sorted(panels, key=lambda name: -panels[name][0][1].n)[:_MOST_QUANTITIES]
    panels = {name: own for name, own in panels.items() if name in largest}
    models = at_most(list(dict.fromkeys(entry.source.label for entry, _ in found)))
    across = 4 if len(panels) in (4, 7, 8, 10, 11, 12) else _ACROSS
    with panels_of(len(panels), across=across, height_in=2.3 if across == _ACROSS else 2.0) as (
        drawn,
        all_axes,
        legend,
    ):
        for axes, ((task, name), own) in zip(all_axes, panels.items(), strict=True):
            shown = {entry.source.label: one for entry, one in own if entry.source.label in models}
            _draw_estimates(axes, shown, models, legend)
            axes.set_title(f"{wrapped(task, 30)}\n{wrapped(name, 30)}", size=7)
        legend.update({name: legend.pop(name) for name in ("Exact", "Beyond the axis") if name in legend})
    return drawn


def _draw_estimates(axes: Axes, quantities: dict[str, Estimates], models: Sequence[str], legend: Handles) -> None:
    """An estimate beyond the scale, such as one of zero, stands at its edge."""
    low, high = reach_of([point for one in quantities.values() for point in one.points] or [(1, 1)])
    for model, quantity in sorted(quantities.items()):
        number = models.index(model)
        within = [(gold, value) for gold, value in quantity.points if low <= value <= high]
        beyond = [(gold, min(high, max(low, value))) for gold, value in quantity.points if not low <= value <= high]
        style: dict[str, Any] = {"color": COLOURS[number], "markersize": 2.5, "alpha": 0.65}
        [legend[model]] = axes.plot(*_columns(within), MARKERS[number], markeredgewidth=0, **style)
        if beyond:
            axes.plot(*_columns(beyond), "x", markeredgewidth=0.5, **style)
            legend["Beyond the axis"] = Line2D([], [], color=GREY, marker="x", markersize=3, linestyle="none")
    reach = (low / 1.1, high * 1.1)
    [legend["Exact"]] = axes.plot(reach, reach, **DASHED)
    axes.set(xscale="log", yscale="log", xlim=reach, ylim=reach, xlabel="Truth", ylabel="Estimate", aspect="equal")
    steps = (1, 2, 5) if high / low < 60 else (1,)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def _columns(points: Sequence[tuple[float, float]]) -> tuple[list[float], list[float]]:
    return [x for x, _ in points], [y for _, y in points]


class _ShownMistake(NamedTuple):
    entry: Entry
    mistake: Mistake
    images: list[Image.Image]
    total: int
    """How many images the model saw."""


def failures(results: Results, seed: int, count: int | None) -> Figure:
    """Take wrong answers from each model and task in turn, in the seed's order."""
    count = 2 * _ACROSS if count is None else count
    if not 1 <= count <= _MOST_EXAMPLES:
        raise SpatialTasksError(f"--examples is {count}. Give a number from 1 to {_MOST_EXAMPLES}.")
    entries = [entry for entry in results.tabulated if entry.source.is_ours and entry.source.condition.shows_images]
    mistakes = {entry: [one for one in mistakes_of(entry, seed) if one.question.media] for entry in entries}
    if not (total := sum(map(len, mistakes.values()))):
        raise SpatialTasksError("These runs have no wrong answer about an image of one of our tasks to show.")
    lacking = Counter[str]()
    taken: set[tuple[str, str]] = set()
    with offline():
        turns = zip_longest(*(_examples(entry, own, lacking, taken) for entry, own in mistakes.items()))
        examples = list(islice(filter(None, chain.from_iterable(turns)), count))
    remedy = f"Run: spatial-tasks fetch {some(lacking)}"
    if not examples:
        raise SpatialTasksError(f"The images of these questions are not on this machine. {remedy}")
    footer = f"Drawn at random, with the seed {seed}, from {counted(total, 'wrong answer')}."
    if lacking:
        warn(f"passed over {counted(lacking.total(), 'question')} whose images are not on this machine. {remedy}")
        footer = f"{footer[:-1]}, as far as their images were at hand."
    return _sheet_of(examples, footer)


def _examples(
    entry: Entry, mistakes: Sequence[Mistake], lacking: Counter[str], taken: set[tuple[str, str]]
) -> Iterator[_ShownMistake]:
    """Yield the mistakes that can be shown, but for questions that another model's example has `taken`."""
    task = task_of_records(entry.source.first, entry.first_run.questions)
    for mistake in mistakes:
        question = mistake.question
        inspection = task.benchmark.media().inspect(question.media)
        if inspection.missing or inspection.unreadable:
            lacking[question.plain_task] += 1
        elif (question.plain_task, question.id) not in taken:
            taken.add((question.plain_task, question.id))
            paths = [path for path in task.prompt(question).images if path.endswith(question.media)]
            images = [image for path in paths for image in task.media.stored(path)]
            yield _ShownMistake(
                entry, mistake, [images[at].decoded() for at in evenly(len(images), _MOST_IMAGES)], len(images)
            )


def _sheet_of(examples: Sequence[_ShownMistake], footer: str) -> Figure:
    across = min(_ACROSS, len(examples))
    width = WIDTH_IN / _ACROSS
    image_height = (width - 0.1) * _SHEET_PX[1] / _SHEET_PX[0]
    rows = [
        [(one, _lines(one)) for one in examples[start : start + across]] for start in range(0, len(examples), across)
    ]
    heights = [image_height + _LINE_IN * (1.5 + max(len(lines) for _, lines in row)) for row in rows]
    whole_width, whole_height = across * width, sum(heights) + 3 * _LINE_IN
    drawn, top = Figure(figsize=(whole_width, whole_height)), whole_height
    for row, height in zip(rows, heights, strict=True):
        for column, (example, lines) in enumerate(row):
            left, bottom = column * width + 0.05, top - image_height
            box = (left / whole_width, bottom / whole_height, (width - 0.1) / whole_width, image_height / whole_height)
            axes = drawn.add_axes(box, frameon=False, xticks=[], yticks=[])
            axes.imshow(_tiled(example.images))
            for number, (line, colour) in enumerate(lines, 1):
                _write(drawn, left, bottom - 0.02 - number * _LINE_IN, line, colour)
        top -= height
    for number, line in enumerate(textwrap.wrap(footer, across * _CHARACTERS_A_LINE), 1):
        _write(drawn, 0.05, top + 0.03 - number * _LINE_IN, line, GREY)
    return drawn


def _write(drawn: Figure, left_in: float, bottom_in: float, text: str, colour: str) -> None:
    """Place text by its share of the figure, which holds at any resolution."""
    drawn.text(left_in / drawn.get_figwidth(), bottom_in / drawn.get_figheight(), text, color=colour, size=6)


def _lines(example: _ShownMistake) -> list[tuple[str, str]]:
    """Return each line under an example's images, with its colour."""
    (question, reading), task = example.mistake, _task_of(example.entry)
    some_of = f", {len(example.images)} of {example.total} images" if len(example.images) < example.total else ""
    asked = question.question
    if question.options and not all(text in asked for text in question.options.values()):
        asked += f" ({' / '.join(question.options.values())})"
    parts = [
        (f"{task}, {question.id}{some_of}", GREY, 2),
        (asked, "black", 8),
        (f"Gold: {answer_in_words(question, question.gold)}", _RIGHT, 2),
        (f"{example.entry.source.label}: {answer_in_words(question, reading)}", _WRONG, 3),
    ]
    return [
        (line, colour)
        for text, colour, most in parts
        for line in textwrap.wrap(
            " ".join(printable(text).split()), _CHARACTERS_A_LINE, max_lines=most, placeholder=" ..."
        )
    ]


def _tiled(images: Sequence[Image.Image]) -> Image.Image:
    """Set the images in rows, in the order in which the model saw them."""
    columns = math.ceil(math.sqrt(len(images)))
    rows = math.ceil(len(images) / columns)
    width, height = _SHEET_PX[0] // columns, _SHEET_PX[1] // rows
    sheet = Image.new("RGB", _SHEET_PX, "white")
    for number, image in enumerate(images):
        fitted = ImageOps.contain(image.convert("RGB"), (width - 4, height - 4))
        row, column = divmod(number, columns)
        sheet.paste(fitted, (column * width, row * height + (height - fitted.height if rows == 1 else 0)))
    return sheet
