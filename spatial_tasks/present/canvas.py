"""How figures look and are saved: their style, panels and legend. No pyplot is used, so no display is needed."""

import io
import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.outputs import write_bytes
from spatial_tasks.present.tables import printable

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6bb1", "#999933")
MARKERS = "osD^vPX*"
GREY = "#444444"
WIDTH_IN = 6.75  # The text width of a two-column paper.
DASHED: dict[str, Any] = {"color": "black", "linewidth": 0.7, "linestyle": "dashed"}
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 9,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#dddddd",
    "grid.linewidth": 0.5,
    "text.parse_math": False,  # A "$" in a name is a "$".
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "spatial-tasks",
}
_UNDATED: dict[str, dict[str, None]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}
Handles = dict[str, Artist]
"""What a legend shows, by its label."""


def check_output(path: Path) -> None:
    if path.suffix.lower() not in _UNDATED:
        raise SpatialTasksError(f"--output is {path}. Give a name that ends in {', '.join(_UNDATED)}.")


def save(drawn: Figure, path: Path) -> None:
    """Write a figure with its fonts embedded and no date, so that the same runs give the same file."""
    check_output(path)
    data, suffix = io.BytesIO(), path.suffix.lower()
    with matplotlib.rc_context(STYLE):
        drawn.savefig(data, format=suffix.removeprefix("."), dpi=300, metadata=_UNDATED[suffix])
    write_bytes([data.getvalue()], path, "figure")


@contextmanager
def panels_of(
    count: int, *, across: int, height_in: float, **options: Any
) -> Iterator[tuple[Figure, list[Axes], Handles]]:
    """Give a figure, its panels, and a legend to fill, which is then set below them."""
    columns, legend = min(across, count), Handles()
    rows, width = math.ceil(count / columns), WIDTH_IN if columns > 1 or across == 1 else WIDTH_IN / 2
    drawn = Figure(figsize=(width, rows * height_in), layout="constrained")
    yield drawn, [drawn.add_subplot(rows, columns, number + 1, **options) for number in range(count)], legend
    labels = [textwrap.fill(printable(name), 44, max_lines=5, placeholder="...") for name in legend]
    longest = max((len(line) for label in labels for line in label.splitlines()), default=1)
    in_a_row = max(1, min(len(labels), int(width / (0.45 + 0.055 * longest))))
    drawn.legend(
        list(legend.values()),
        [textwrap.indent(label, " ") for label in labels],
        loc="outside lower center",
        ncols=in_a_row,
        frameon=False,
    )
    lines = math.ceil(len(labels) / in_a_row) * max((label.count("\n") + 1 for label in labels), default=1)
    drawn.set_figheight(rows * height_in + 0.1 + 0.15 * lines)


def at_most(rows: list[str]) -> list[str]:
    """Return the first rows that there are colours for. They are sorted by name, so that figures agree in colour."""
    if left_out := rows[len(COLOURS) :]:
        warn(f"a figure shows {len(COLOURS)} models at most, and leaves out {some(left_out)}. Choose with --model.")
    return sorted(rows[: len(COLOURS)])


def wrapped(text: str, width: int) -> str:
    words = [word if len(word) <= 40 else f"{word[:37]}..." for word in printable(text).replace("_", " ").split()]
    shortened = textwrap.shorten(" ".join(words), 80, placeholder="...")
    return textwrap.fill(shortened, width, break_long_words=False) or " "
