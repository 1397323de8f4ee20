"""Write a report in the format that its file's name asks for."""

from collections.abc import Sequence
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.outputs import write_text
from spatial_tasks.present.report.page import page
from spatial_tasks.present.report.sections import Section
from spatial_tasks.present.report.tables import TABLES
from spatial_tasks.present.table_files import FORMATS, write_tables


def check_request(output: Path, tables: Sequence[str]) -> None:
    """Refuse an unknown format or table, which can be done before any run is read."""
    if (suffix := output.suffix.lower()) not in (".html", ".htm", *FORMATS):
        raise SpatialTasksError(f"--output is {output}. Give a name that ends in .html, {', '.join(FORMATS)}.")
    if tables and (suffix not in FORMATS or not set(tables) <= set(TABLES)):
        raise SpatialTasksError(f"--table needs an --output in {', '.join(FORMATS)}, and one of: {', '.join(TABLES)}.")


def write_report(
    parts: Sequence[Section], output: Path, tables: Sequence[str], *, image_mb: float, text_mb: float
) -> None:
    """Write the page, or the named `tables`. With none named, the format's usual ones are written."""
    check_request(output, tables)
    inputs = [file for section in parts for run in section.runs for file in run.source.files]
    if (suffix := output.suffix.lower()) not in FORMATS:
        write_text([page(parts, image_mb=image_mb, text_mb=text_mb)], output, "report", inputs=inputs)
        return
    usual = ["leaderboard"] if suffix == ".csv" else [name for name in TABLES if name != "items"]
    names = tables or usual
    if not (found := [table for section in parts for name in names for table in TABLES[name](section)]):
        raise SpatialTasksError(
            f"These runs give no table of {', '.join(names)}. Leave out --table to see what they do."
        )
    write_tables(found, output, inputs=inputs)
