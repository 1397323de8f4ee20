"""Tables as Markdown, LaTeX and CSV. In each, text stays text: it is never markup, a command or a formula."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.outputs import write_text
from spatial_tasks.present.tables import (
    Content,
    Figure,
    Number,
    Percent,
    Score,
    Table,
    lines_of_a_heading,
    own_heading,
    printable,
)

_MARKS = {"†": r"\dag", "‡": r"\ddag", "§": r"\S", "¶": r"\P", "‖": r"\ensuremath{\|}"}
_LATEX_MARKS = str.maketrans(_MARKS)
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"},
        **{mark: f"\\textsuperscript{{{command}}}" for mark, command in _MARKS.items()},
    }
)
_FORMULA_SIGNS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_CHARACTERS_IN_A_COLUMN = 62
"""A wider table would be shrunk by much to fit one column of a paper, and spans both instead."""
_SHRUNK_TO_FIT = (
    "\\resizebox*{!}{\\ifdim\\totalheight>0.75\\textheight 0.75\\textheight\\else\\totalheight\\fi}{%\n"
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
)


def markdown_text(cell: Content) -> str:
    if isinstance(cell, Score):
        score = f"**{cell}**" if cell.is_bold else str(cell)
        return " ".join([score + cell.marks, *cell.details])
    if isinstance(cell, Figure) or not isinstance(cell, str):
        return str(cell).replace("<", "&lt;")
    # An underscore inside a word is no markup. The rest stops links that would be made from a bare address.
    marks = r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return "<br>".join(re.sub(marks, r"\\\g<0>", line) for line in printable(cell).splitlines())


def latex_text(cell: Content) -> str:
    if isinstance(cell, Score):
        first = f"\\textbf{{{cell}}}" if cell.is_bold else str(cell)
        if cell.marks:
            first += f"\\rlap{{\\textsuperscript{{{cell.marks.translate(_LATEX_MARKS)}}}}}"
        lines = "".join(f"\\\\[-3pt]{{\\scriptsize {line}}}" for line in cell.details)
        return f"\\begin{{tabular}}[t]{{@{{}}c@{{}}}}{first}{lines}\\end{{tabular}}" if lines else first
    escaped = " ".join(printable(str(cell)).split()).translate(_LATEX)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped).replace("–", "--")  # Fonts join these pairs into one sign.


def csv_text(cell: Content) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    if isinstance(cell, Number):
        return cell.for_sheet()
    text = str(cell)
    starts_a_formula = text.lstrip().startswith(_FORMULA_SIGNS) or text.startswith(("\t", "\r"))
    is_a_number = re.fullmatch(r"[-+]?\d+(?:\.\d+)?", text)  # As a reply may be.
    return f"'{printable(text)}" if starts_a_formula and not is_a_number else printable(text)


def as_markdown(tables: Sequence[Table]) -> str:
    return "\n".join(map(_markdown_table, tables))


def _markdown_table(table: Table) -> str:
    def line(cells: Sequence[Content]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |\n"

    sides = "|".join("--:" if numeric else "---" for numeric in table.numeric)
    notes = "".join(f"\n{markdown_text(note)}\n" for note in table.explanation())
    return f"## {markdown_text(table.title)}\n\n{line(table.columns)}|{sides}|\n{''.join(map(line, table.rows))}{notes}"


def as_latex(tables: Sequence[Table]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n".join(
        _latex_float(table) if _fits_a_page(table) else _latex_list(table) for table in tables
    )


def _fits_a_page(table: Table) -> bool:
    """Tell whether a table can be shrunk to a page. TeX cannot measure a box of more than 5 m, and may hang on one."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(table.columns, *table.rows, strict=True)]
    return len(table.rows) <= 100 and max(widths) <= 120 and sum(widths) <= 1000


def _latex_float(table: Table) -> str:
    has_scores = bool(table.scores)

    def heading(text: str) -> str:
        lines = lines_of_a_heading(text, table)
        stacked = "\\\\".join(map(latex_text, lines))
        return f"\\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stacked}\\end{{tabular}}" if len(lines) > 1 else stacked

    rows = [" & ".join(map(latex_text, row)) + " \\\\\n" for row in table.rows]
    if any(score.details for score in table.scores):
        rows = [f"{row}\\addlinespace[3pt]\n" for row in rows]
    if table.rule_at and table.rule_at < len(rows):
        rows.insert(table.rule_at, "\\midrule\n")
    side_of_numbers = "c" if has_scores else "r"
    sides = "".join(side_of_numbers if numeric else "l" for numeric in table.numeric)
    float_name = "table*" if _width_in_characters(table) > _CHARACTERS_IN_A_COLUMN else "table"
    return (
        f"\\begin{{{float_name}}}\n\\centering\\small\n\\caption{{{latex_text(table.title)}.}}\n"
        f"{_latex_label(table)}\\smallskip\n{_SHRUNK_TO_FIT}"
        f"\\begin{{tabular}}{{{sides}}}\n\\toprule\n{' & '.join(map(heading, table.columns))} \\\\\n"
        f"\\midrule\n{''.join(rows)}\\bottomrule\n\\end{{tabular}}}}}}\n"
        f"{_latex_note(table)}\\end{{{float_name}}}\n"
    )


def _width_in_characters(table: Table) -> int:
    """Estimate a table's width as it is set, with its headings broken and each interval under its score."""

    def width(cell: Content) -> int:
        return len("[10.0, 20.0]") - 3 if isinstance(cell, Score) and cell.limits else len(str(cell))

    headings = [max(lines_of_a_heading(text, table), key=len, default="") for text in table.columns]
    return sum(2 + max(map(width, column)) for column in zip(headings, *table.rows, strict=True))


def _latex_note(table: Table) -> str:
    note = "\n".join(map(latex_text, table.explanation()))
    return note and f"\\par\\smallskip\\parbox{{\\linewidth}}{{\\footnotesize\n{note}}}\n"


def _latex_label(table: Table) -> str:
    return f"\\label{{{table.label}}}\n" if table.label else ""


def _latex_list(table: Table) -> str:
    """Set each row as a paragraph, so that the table may run over many pages. TeX reads lines of a limited length."""

    def named(column: str, cell: Content) -> str:
        name = f"\\textbf{{{latex_text(column)}:}}"
        if isinstance(cell, Score):
            return f"{name} {latex_text(cell)}"
        words = ("\\allowbreak%\n".join(map(latex_text, re.findall(".{1,25}", word))) for word in str(cell).split())
        return "\n".join([name, *words])

    def item(row: Sequence[Content]) -> str:
        cells = (named(column, cell) for column, cell in zip(table.columns, row, strict=True) if str(cell))
        return "\\item " + " \\quad\n".join(cells) + "\n"

    items = "".join(map(item, table.rows))
    notes = "".join(f"{latex_text(note)}\n" for note in table.explanation())
    heading = f"\\paragraph{{{latex_text(table.title)}.}}\n{_latex_label(table)}{notes}"
    return f"{heading}\\begin{{itemize}}\\raggedright\n{items}\\end{{itemize}}\n"


def as_csv(tables: Sequence[Table]) -> str:
    """Join the tables in one sheet. Where there are several, the first column says which each row is from."""
    tables = list(map(_with_columns_for_details, tables))
    if len(tables) > 1:
        heading = own_heading("Table", (column for table in tables for column in table.columns), "title")
        tables = [_with_title_first(table, heading) for table in tables]
    headings = [_distinct(table.columns) for table in tables]
    columns = list(dict.fromkeys(heading for own in headings for heading in own))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(csv_text, columns))
    for table, own in zip(tables, headings, strict=True):
        for row in table.rows:
            cells = dict(zip(own, row, strict=True))
            writer.writerow(csv_text(cells.get(column, "")) for column in columns)
    return "\ufeff" + text.getvalue()  # Without the mark, Excel does not take it for UTF-8.


def _with_title_first(table: Table, heading: str) -> Table:
    return replace(table, columns=[heading, *table.columns], rows=[[table.title, *row] for row in table.rows])


def _distinct(headings: Sequence[str]) -> list[str]:
    """Tell apart columns of one name, as of a model that is called n, so that neither takes the other's place."""
    found: list[str] = []
    for heading in headings:
        found.append(own_heading(heading, found, "again"))
    return found


def _with_columns_for_details(table: Table) -> Table:
    """Give each part of a Score its own column, after the plain scores, so that every cell holds one number."""
    columns, rows = list(table.columns), [list(row) for row in table.rows]
    for number, column in enumerate(table.columns):
        details = [_details(row[number]) for row in table.rows]
        for name in ("low", "high", "sd", "top", "note"):
            if any(name in own for own in details):
                columns.append(f"{column}, {name}")
                for row, own in zip(rows, details, strict=True):
                    row.append(own.get(name, ""))
    return replace(table, columns=columns, rows=rows)


def _details(cell: Content) -> dict[str, Content]:
    found: dict[str, Content] = {}
    if not isinstance(cell, Score):
        return found
    if cell.limits:
        found["low"], found["high"] = (Percent(limit, 1) for limit in cell.limits)
    if cell.spread is not None:
        found["sd"] = Percent(cell.spread, 1)
    if cell.is_bold:
        found["top"] = "yes"
    marks = {
        "partial": cell.is_partial,
        "failed requests": cell.has_failures,
        "not ranked": not cell.is_ranked,
        "largely unread": cell.is_largely_unread,
        "agent fell back or seldom measured": cell.is_unaided,
    }
    if any(marks.values()):
        found["note"] = ", ".join(mark for mark in marks if marks[mark])
    return found


FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {".md": as_markdown, ".tex": as_latex, ".csv": as_csv}


def check_table_file(path: Path, label: str | None = None) -> None:
    if path.suffix.lower() not in FORMATS:
        raise SpatialTasksError(f"--output is {path}. Give a name that ends in {', '.join(FORMATS)}.")
    if label and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise SpatialTasksError(f"--label is {label!r}. Use only letters, digits and the signs : . / _ -")


def write_tables(tables: Sequence[Table], path: Path, *, inputs: Sequence[Path]) -> None:
    write_text([FORMATS[path.suffix.lower()](tables)], path, "table", inputs=inputs)
