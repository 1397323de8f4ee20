"""Tables as Markdown, LaTeX and CSV. In each, text stays text: it is never markup, a command or a formula."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field


class Figure(str):
    """A number that we formatted. It is set to the right, and a spreadsheet may take it for a number."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[number], Figure) for row in self.rows) for number in range(len(self.columns))]


def count(number: int) -> Figure:
    return Figure(f"{number:,}")


def percent(fraction: float | None, digits: int = 2, sign: str = "") -> Figure:
    return Figure("" if fraction is None else f"{100 * fraction:{sign}.{digits}f}")


def interval(limits: Sequence[float] | None, sign: str = "") -> Figure:
    return Figure(f"{percent(limits[0], 1, sign)} to {percent(limits[1], 1, sign)}" if limits else "unknown")


def p_value(value: float | None) -> Figure:
    return Figure("" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}")


_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}"},
    }
)
_SHRUNK_TO_FIT = (
    "\\resizebox*{!}{\\ifdim\\totalheight>0.85\\textheight 0.85\\textheight\\else\\totalheight\\fi}{%\n"
    "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
)


def printable(text: str) -> str:
    """Replace each control character, which could steer a terminal or turn the text around."""
    return _CONTROL.sub("\ufffd", text)


def markdown_text(text: str) -> str:
    if isinstance(text, Figure):
        return text.replace("<", "&lt;")
    # An underscore inside a word is no markup. The rest stops links that would be made from a bare address.
    marks = r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return "<br>".join(re.sub(marks, r"\\\g<0>", line) for line in printable(text).splitlines())


def latex_text(text: str) -> str:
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
    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_text, cells)) + " \\\\\n"

    return (
        f"\\begin{{table}}\n\\centering\n\\caption{{{_latex_caption(table)}}}\n{_SHRUNK_TO_FIT}"
        f"\\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric)}}}\n"
        f"\\toprule\n{line(table.columns)}\\midrule\n{''.join(map(line, table.rows))}\\bottomrule\n"
        "\\end{tabular}}}\n\\end{table}\n"
    )


def _latex_list(table: Table) -> str:
    """Set each row as a paragraph, so that the table may run over many pages. TeX reads lines of a limited length."""

    def cell(column: str, text: str) -> str:
        words = ("\\allowbreak%\n".join(map(latex_text, re.findall(".{1,25}", word))) for word in text.split())
        return "\n".join([f"\\textbf{{{latex_text(column)}:}}", *words])

    rows = (
        " \\quad\n".join(cell(*pair) for pair in zip(table.columns, row, strict=True) if pair[1]) for row in table.rows
    )
    items = "".join(f"\\item {row}\n" for row in rows)
    return f"\\paragraph{{{_latex_caption(table)}}}\n\\begin{{itemize}}\\raggedright\n{items}\\end{{itemize}}\n"


def _latex_caption(table: Table) -> str:
    return latex_text(" ".join([f"{table.title}.", *table.notes]))


def as_csv(tables: Sequence[Table]) -> str:
    """Join the tables in one sheet. Where there are several, the first column says which each row is from."""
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


FORMATS: dict[str, Callable[[Sequence[Table]], str]] = {".md": as_markdown, ".tex": as_latex, ".csv": as_csv}
