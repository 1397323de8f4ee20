"""One HTML file that needs nothing else, and can load nothing else."""

import base64
import hashlib
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from spatial_tasks.errors import warn
from spatial_tasks.logs.runs import Source
from spatial_tasks.present.ahead import who_is_ahead
from spatial_tasks.present.comparisons import verdict
from spatial_tasks.present.error_types import error_table
from spatial_tasks.present.paper_tables import about_the_questions, about_their_metric, main_table
from spatial_tasks.present.report.browser import OUTCOMES, browsers, category_filter
from spatial_tasks.present.report.failing import failing
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.tables import TABLES, WITH_TABLES
from spatial_tasks.present.tables import Score, count, counted, interval, p_value, percent, printable
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.differences import Difference
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.published import published_without_chance
from spatial_tasks.study.ranking import Ranking
from spatial_tasks.study.standings import Standings

_FOLDER = Path(__file__).parent
_COLOURS = 8
_NEIGHBOURS = 2
_MOST_CATEGORIES = 60
_LARGE_PAGE = 250e6


class Placing(NamedTuple):
    """A line of the list that sets runs among published models."""

    name: str
    kind: str
    """One of run, model, human and baseline."""
    value: float
    limits: tuple[float, float] | None = None
    entry: Entry | None = None
    note: str = ""
    is_near: bool = True
    """Whether it is shown before the whole list is asked for."""


class Anchor(NamedTuple):
    """A heading in a task's view. With no `part`, it is the top of the view."""

    task: str
    part: str


def page(sections: Sequence[Section], *, image_mb: float, text_mb: float) -> str:
    results = sections[0].results
    labels = sorted({run.source.label for run in results.runs})
    colours = {label: number % _COLOURS for number, label in enumerate(labels)}
    questions = browsers(sections, colours, image_mb=image_mb, text_mb=text_mb)
    for section, found in questions.items():
        if found.warnings:
            warn(f"{section.task}: {' '.join(found.warnings)}")
    script = (_FOLDER / "browser.js").read_text(encoding="utf-8")
    standings = results.standings()
    overview = main_table(standings)
    environment = _environment(colours, [file for run in results.runs for file in run.source.files])
    text = environment.get_template("page.html").render(
        sections=sections,
        browsers=questions,
        standings=standings,
        overview=replace(overview, notes=overview.explanation(), legend=None),
        ahead=who_is_ahead(standings),
        sources={row: entry.source for one in standings.rankings.values() for row, entry in one.entries.items()},
        section_of={ranking.task: _anchor(section, ranking) for section in sections for ranking in section.rankings},
        outcomes=OUTCOMES,
        conditions=WITH_TABLES,
        most_categories=_MOST_CATEGORIES,
        style=Markup((_FOLDER / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    if len(text) > _LARGE_PAGE:
        warn(f"the page has {len(text) / 1e6:,.0f} MB, and a browser may not open it. Lower --image-mb or --text-mb.")
    return text


def _environment(colours: Mapping[str, int], files: Sequence[Path]) -> jinja2.Environment:
    def colour(source: Source) -> str:
        solid = f"c{colours[source.label]}"
        return solid if source.condition.shows_images else f"{solid} hollow"

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "interval": interval, "p_value": p_value, "with_commas": count}
    environment.filters |= {"counted": counted, "json": _json, "verdict": verdict, "in_words": all_in_words}
    environment.filters |= {"filter_name": _filter_name, "file_name": _file_namer(files)}
    environment.tests["score"] = lambda cell: isinstance(cell, Score)
    environment.globals |= {
        "about_the_questions": about_the_questions,
        "about_their_metric": about_their_metric,
        "address": _address,
        "among_published": _among_published,
        "category_filter": category_filter,
        "colour": colour,
        "error_table": error_table,
        "failing": failing,
        "largest": _largest,
        "published": published_without_chance,
        "reach": _reach,
        "tables": lambda name, section: list(TABLES[name](section)),
        "who_is_ahead": lambda ranking: who_is_ahead(Standings.of(ranking)),
    }
    return environment


def _file_namer(files: Sequence[Path]) -> Callable[[Path], str]:
    """Give only the end of each path, since the page is made to be passed on."""
    root = os.path.commonpath([file.resolve().parent for file in files]) if files else ""
    return lambda file: file.resolve().relative_to(root).as_posix()


def _json(data: object) -> Markup:
    """With no "<" in it, nothing in the data can end its element."""
    return Markup(json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))


def _anchor(section: Section, ranking: Ranking) -> Anchor:
    return Anchor(section.task, "" if ranking.task == section.task else f"ranking-{ranking.task}")


def _address(place: Section | Anchor, **fields: str) -> str:
    start = place._asdict() if isinstance(place, Anchor) else {"task": place.task}
    chosen = {name: printable(value) for name, value in (start | fields).items() if value}
    return f"#{urlencode(chosen)}"


def _filter_name(entry: Entry) -> str:
    return entry.name if len(entry.runs) > 1 else entry.first_run.name


def _among_published(ranking: Ranking) -> list[Placing]:
    """Set the whole runs of a task among the published models, by the metric that is made as theirs were."""
    metric = ranking.their_metric
    cells = {row: cell for row, cell in ranking.scores_in(metric).items() if not cell.is_partial}
    places = [Placing(row, "run", cell.mean, cell.ci95, ranking.entries[row]) for row, cell in cells.items()]
    places += [Placing(one.model, one.role, one.score, note=one.note) for one in published_without_chance(ranking.task)]
    if cells:
        baselines = {"Chance": ranking.best.baselines["chance"], "Best constant": ranking.best.best_constant(metric)}
        places += [Placing(name, "baseline", value) for name, value in baselines.items() if value is not None]
    places.sort(key=lambda place: -place.value)
    best = next((place for place in places if place.kind == "model"), None)

    def is_near(index: int) -> bool:
        around = places[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        return places[index].kind != "model" or places[index] is best or any(place.entry for place in around)

    return [place._replace(is_near=is_near(index)) for index, place in enumerate(places)]


def _largest(categories: Mapping[str, Difference]) -> dict[str, Difference]:
    """Return the categories that the page has room to draw, in their own order."""
    kept = set(sorted(categories, key=lambda name: categories[name].n, reverse=True)[:_MOST_CATEGORIES])
    return {name: found for name, found in categories.items() if name in kept}


def _reach(rows: Sequence[Difference]) -> float:
    """Return how far the axis of a chart of differences goes on each side of zero."""
    return math.ceil(10 * max((abs(limit) for row in rows for limit in row.ci95 or (1,)), default=1)) / 10
