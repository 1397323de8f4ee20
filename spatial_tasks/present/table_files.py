"""Tables as Markdown, LaTeX and CSV. In each, text stays text: it is never markup, a command or a formula."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.outputs import write_text
from spatial_tasks.present.tables import Figure, Score, Table, percent, printable

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"},
        **{"†": r"\textsuperscript{\dag}", "‡": r"\textsuperscript{\ddag}"},
    }
)
_SHRUNK_TO_FIT = (
    "\\resizebox*{!}{\\ifdim\\totalheight>0.85\\textheight 0.85\\textheight\\else\\totalheight\\fi}{%\n"
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
)


def markdown_text(text: str) -> str:
    if isinstance(text, Score):
        return " ".join([(f"**{text}**" if text.is_bold else text) + text.marks, *text.details])
    if isinstance(text, Figure):
        return text.replace("<", "&lt;")
    # An underscore inside a word is no markup. The rest stops links that would be made from a bare address.
    marks = r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return "<br>".join(re.sub(marks, r"\\\g<0>", line) for line in printable(text).splitlines())


def latex_text(text: str) -> str:
    if isinstance(text, Score):
        marks = f"\\rlap{{{text.marks.translate(_LATEX)}}}" if text.marks else ""
        first = (f"\\textbf{{{text}}}" if text.is_bold else text) + marks
        lines = "".join(f"\\\\[-3pt]{{\\scriptsize {line}}}" for line in text.details)
        return f"\\begin{{tabular}}[t]{{@{{}}c@{{}}}}{first}{lines}\\end{{tabular}}" if lines else first
    escaped = " ".join(printable(text).split()).translate(_LATEX)
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped).replace("–", "--")  # Fonts join these pairs into one sign.


def csv_text(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    if isinstance(text, Figure) and " to " not in text:
        return text.replace(",", "")
    starts_formula = text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠")) or text.startswith(
        ("\t", "\r")
    )
    return "'" * (starts_formula and not re.fullmatch(r"[-+]?\d+(?:\.\d+)?", text)) + printable(text)


def as_markdown(tables: Sequence[Table]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |\n"

    return "\n".join(
        f"## {markdown_text(table.title)}\n\n{line(table.columns)}"
        f"|{'|'.join('--:' if numeric else '---' for numeric in table.numeric)}|\n"
        + "".join(map(line, table.rows))
        + "".join(f"\n{markdown_text(note)}\n" for note in table.notes)
        for table in tables
    )


def as_latex(tables: Sequence[Table]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\n".join(
        _latex_float(table) if _fits_a_page(table) else _latex_list(table) for table in tables
    )


def _fits_a_page(table: Table) -> bool:
    """Tell whether a table can be shrunk to a page. TeX cannot measure a box of more than 5 m, and may hang on one."""
    widths = [max(map(len, column)) for column in zip(table.columns, *table.rows, strict=True)]
    return len(table.rows) <= 100 and max(widths) <= 120 and sum(widths) <= 1000


def _latex_float(table: Table) -> str:
    has_scores = any(isinstance(cell, Score) for row in table.rows for cell in row)

    def heading(text: str) -> str:
        """Break a long heading over scores, so that it does not make the whole table shrink."""
        lines = textwrap.wrap(text, 14, break_long_words=False) if has_scores else [text]
        stacked = "\\\\".join(map(latex_text, lines))
        return f"\\begin{{tabular}}[b]{{@{{}}c@{{}}}}{stacked}\\end{{tabular}}" if lines[1:] else stacked

    rows = [" & ".join(map(latex_text, row)) + " \\\\\n" for row in table.rows]
    if any(isinstance(cell, Score) and cell.details for row in table.rows for cell in row):
        rows = [f"{row}\\addlinespace[3pt]\n" for row in rows]
    if table.rule_at and table.rule_at < len(rows):
        rows.insert(table.rule_at, "\\midrule\n")
    sides = "".join(("c" if has_scores else "r") if numeric else "l" for numeric in table.numeric)
    return (
        f"\\begin{{table}}\n\\centering\n\\caption{{{_latex_caption(table)}}}\n{_latex_label(table)}{_SHRUNK_TO_FIT}"
        f"\\begin{{tabular}}{{{sides}}}\n\\toprule\n{' & '.join(map(heading, table.columns))} \\\\\n"
        f"\\midrule\n{''.join(rows)}\\bottomrule\n\\end{{tabular}}}}}}\n\\end{{table}}\n"
    )


def _latex_label(table: Table) -> str:
    return f"\\label{{{table.label}}}\n" if table.label else ""


def _latex_list(table: Table) -> str:
    """Set each row as a paragraph, so that the table may run over many pages. TeX reads lines of a limited length."""

    def cell(column: str, text: str) -> str:
        if isinstance(text, Score):
            return f"\\textbf{{{latex_text(column)}:}} {latex_text(text)}"
        words = ("\\allowbreak%\n".join(map(latex_text, re.findall(".{1,25}", word))) for word in text.split())
        return "\n".join([f"\\textbf{{{latex_text(column)}:}}", *words])

    rows = (
        " \\quad\n".join(cell(*pair) for pair in zip(table.columns, row, strict=True) if pair[1]) for row in table.rows
    )
    items = "".join(f"\\item {row}\n" for row in rows)
    heading = f"\\paragraph{{{_latex_caption(table)}}}\n{_latex_label(table)}"
    return f"{heading}\\begin{{itemize}}\\raggedright\n{items}\\end{{itemize}}\n"


def _latex_caption(table: Table) -> str:
    return latex_text(" ".join([f"{table.title}.", *table.notes]))


def as_csv(tables: Sequence[Table]) -> str:
    """Join the tables in one sheet. Where there are several, the first column says which each row is from."""
    tables = list(map(_with_columns_for_details, tables))
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["Table"] * (len(tables) > 1) + list(map(csv_text, columns)))
    for table in tables:
        for row in table.rows:
            cells = dict(zip(table.columns, row, strict=True))
            writer.writerow(
                map(csv_text, [table.title] * (len(tables) > 1) + [cells.get(name, "") for name in columns])
            )
    return "\ufeff" + text.getvalue()  # Without the mark, Excel does not take it for UTF-8.


def _with_columns_for_details(table: Table) -> Table:
    """Give each part of a Score its own column, after the plain scores, so that every cell holds one number."""
    parts: dict[str, Callable[[Score], str]] = {
        "low": lambda score: percent(score.limits[0] if score.limits else None, 1),
        "high": lambda score: percent(score.limits[1] if score.limits else None, 1),
        "sd": lambda score: percent(score.spread, 1),
        "top": lambda score: "yes" * score.is_bold,
        "note": lambda score: score.marks.replace("†", "partial ").replace("‡", "failed requests").strip(),
    }
    columns, rows = list(table.columns), [list(row) for row in table.rows]
    for number, column in enumerate(table.columns):
        for name, part in parts.items():
            if any(cells := [part(cell) if isinstance(cell := row[number], Score) else "" for row in table.rows]):
                columns.append(f"{column}, {name}")
                for row, value in zip(rows, cells, strict=True):
                    row.append(value)
    return replace(table, columns=columns, rows=rows)


FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {".md": as_markdown, ".tex": as_latex, ".csv": as_csv}


def check_table_file(path: Path, label: str | None = None) -> None:
    if path.suffix.lower() not in FORMATS:
        raise SpatialTasksError(f"--output is {path}. Give a name that ends in {', '.join(FORMATS)}.")
    if label and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise SpatialTasksError(f"--label is {label!r}. Use only letters, digits and the signs : . / _ -")


def write_tables(tables: Sequence[Table], path: Path, *, inputs: Sequence[Path]) -> None:
    write_text([FORMATS[path.suffix.lower()](tables)], path, "table", inputs=inputs)
