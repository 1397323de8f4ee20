"""One HTML file that needs nothing else, and can load nothing else."""

import base64
import hashlib
import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.errors import warn
from spatial_tasks.present import paper_tables
from spatial_tasks.present.ahead import who_is_ahead
from spatial_tasks.present.report.browser import OUTCOMES, browser, category_filter
from spatial_tasks.present.report.sections import Board, Section
from spatial_tasks.present.report.tables import TABLES, WITH_TABLES
from spatial_tasks.present.tables import Score, counted, interval, p_value, percent, printable
from spatial_tasks.study.comparison import Difference, verdict
from spatial_tasks.study.entries import Entry
from spatial_tasks.study.standings import Column, Standings, by_task

_FOLDER = Path(__file__).parent
_COLOURS = 8
_NEIGHBOURS = 2
_MOST_CATEGORIES = 60
_LARGE_PAGE = 250e6
C = TypeVar("C", Difference, Column)


class Place(NamedTuple):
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


def page(sections: Sequence[Section], *, image_mb: float, text_mb: float) -> str:
    runs = [run for section in sections for run in section.runs]
    colours = {label: number % _COLOURS for number, label in enumerate(sorted({run.source.label for run in runs}))}
    bytes_a_reply, browsers = text_mb * 1e6 / sum(len(run.wordings) for run in runs), {}
    for section in sections:
        room = bytes_a_reply * sum(len(run.wordings) for run in section.runs)
        found = browsers[section] = browser(
            section, colours, image_bytes=image_mb * 1e6 / len(sections), text_bytes=room
        )
        if said := [note for note in found.left_out if image_mb or "without their images" not in note]:
            warn(f"{section.task}: {' '.join(said)}")
    script = (_FOLDER / "browser.js").read_text(encoding="utf-8")
    results = [s for s in sections if not get_benchmark(s.runs[0].source.first.benchmark).tests_the_wrapper]
    standings = by_task([entry for section in results or sections for entry in section.entries], "score")
    # Only the end of each path, since the page is made to be passed on.
    root = os.path.commonpath([file.resolve().parent for run in runs for file in run.source.files])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "interval": interval, "p_value": p_value, "counted": counted}
    environment.filters |= {"json": _json, "verdict": verdict, "filter_name": _filter_name}
    environment.filters["file_name"] = lambda file: file.resolve().relative_to(root).as_posix()
    environment.tests["score"] = lambda cell: isinstance(cell, Score)
    environment.globals |= {
        "address": _address,
        "category_filter": category_filter,
        "colour": lambda source: f"c{colours[source.label]}" + " hollow" * (not source.condition.shows_images),
        "among_published": _among_published,
        "largest": _largest,
        "reach": _reach,
        "tables": lambda name, section: list(TABLES[name](section)),
        "who_is_ahead": lambda board: who_is_ahead(Standings([], {board.task: board.column})),
    }
    text = environment.get_template("page.html").render(
        sections=sections,
        browsers=browsers,
        standings=standings,
        overview=paper_tables.main_table(standings, "score"),
        ahead=who_is_ahead(standings),
        sources={row: c.entry.source for one in standings.columns.values() for row, c in one.items() if c.entry},
        section_of={board.task: section for section in sections for board in section.boards},
        outcomes=OUTCOMES,
        conditions=WITH_TABLES,
        style=Markup((_FOLDER / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    if len(text) > _LARGE_PAGE:
        warn(f"the page has {len(text) / 1e6:,.0f} MB, and a browser may not open it. Lower --image-mb or --text-mb.")
    return text


def _json(data: object) -> Markup:
    """With no "<" in it, nothing in the data can end its element."""
    return Markup(json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"))


def _address(section: Section, **fields: str) -> str:
    chosen = {name: printable(value) for name, value in ({"task": section.task} | fields).items() if value}
    return f"#{urlencode(chosen)}"


def _filter_name(entry: Entry) -> str:
    return entry.name if len(entry.runs) > 1 else entry.runs[0].name


def _among_published(board: Board) -> list[Place]:
    """Set the whole runs of a board among the published models, by the metric that is made as theirs were."""
    cells = {row: cell for row, cell in board.by_their_metric.items() if not cell.is_partial}
    places = [Place(row, "run", cell.mean, cell.ci95, cell.entry) for row, cell in cells.items()]
    places += [Place(entry.model, entry.role, entry.score, note=entry.note) for entry in board.published]
    if cells:
        baselines = {"Chance": board.baselines["chance"], "Best constant": board.best.best_constant(board.their_metric)}
        places += [Place(name, "baseline", value) for name, value in baselines.items() if value is not None]
    places.sort(key=lambda place: -place.value)
    best = next((place for place in places if place.kind == "model"), None)

    def is_near(index: int) -> bool:
        around = places[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
        return places[index].kind != "model" or places[index] is best or any(place.entry for place in around)

    return [place._replace(is_near=is_near(index)) for index, place in enumerate(places)]


def _largest(categories: Mapping[str, C]) -> dict[str, C]:
    """Return the categories that the page has room to draw, in their own order."""

    def size(name: str) -> int:
        return found.n if isinstance(found := categories[name], Difference) else max(cell.n for cell in found.values())

    kept = set(sorted(categories, key=size, reverse=True)[:_MOST_CATEGORIES])
    return {name: found for name, found in categories.items() if name in kept}


def _reach(rows: Sequence[Difference]) -> float:
    """Return how far the axis of a chart of differences goes on each side of zero."""
    return math.ceil(10 * max((abs(limit) for row in rows for limit in row.ci95 or (1,)), default=1)) / 10
