"""One HTML file that needs nothing else, and can load nothing else."""

import base64
import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from spatial_tasks.analysis.comparison import Difference
from spatial_tasks.analysis.report.browser import browser_data
from spatial_tasks.analysis.report.sections import Section
from spatial_tasks.analysis.report.tables import TABLES, WITH_TABLES
from spatial_tasks.analysis.tables import interval, p_value, percent, printable
from spatial_tasks.errors import warn

_FOLDER = Path(__file__).parent
_NEIGHBOURS = 2


def page(sections: Sequence[Section], *, image_mb: float) -> str:
    data = [browser_data(section, image_mb * 1e6 / len(sections)) for section in sections]
    for section, found in zip(sections, data, strict=True):
        if found["note"] and image_mb:
            warn(f"{section.task}: {found['note']}")
    script = (_FOLDER / "browser.js").read_text(encoding="utf-8")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {"percent": percent, "interval": interval, "p_value": p_value}
    return environment.get_template("page.html").render(
        sections=sections,
        # With no "<" in it, nothing in the data can end its element.
        data=[Markup(json.dumps(found, separators=(",", ":")).replace("<", "\\u003c")) for found in data],
        tables=lambda name, section: list(TABLES[name](section)),
        conditions=WITH_TABLES,
        is_near=_is_near,
        reach=_reach,
        style=Markup((_FOLDER / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _is_near(section: Section, index: int) -> bool:
    """Tell whether a line of the leaderboard is shown before the whole list is asked for."""
    places = section.leaderboard
    best = next((number for number, place in enumerate(places) if place.kind == "published"), None)
    around = places[max(0, index - _NEIGHBOURS) : index + _NEIGHBOURS + 1]
    return places[index].kind != "published" or index == best or any(place.summary for place in around)


def _reach(rows: Sequence[Difference]) -> float:
    """Return how far the axis of a chart of differences goes on each side of zero."""
    return math.ceil(10 * max((abs(limit) for row in rows for limit in row.ci95 or (1,)), default=1)) / 10
