"""What `compare` prints."""

from spatial_tasks.analysis.comparison import Comparison, verdict
from spatial_tasks.analysis.report.tables import difference_cells
from spatial_tasks.analysis.tables import Table, printable
from spatial_tasks.cli.output import new_console, print_table
from spatial_tasks.errors import some

_COLUMNS = ("n", "A", "B", "B - A", "95% interval", "p")


def print_comparison(result: Comparison) -> None:
    console = new_console()
    console.print(printable(f"{result.task}: A is {result.baseline}, and B is {result.run}"), style="bold")
    if differences := result.protocol:
        rows = [[found.what, found.baseline, found.run] for found in differences]
        print_table(Table("", ["differs in protocol", "A", "B"], rows))
    else:
        console.print("Nothing that is recorded differs in their protocols.")
    print_table(Table("", ["", *_COLUMNS], [[result.metric, *difference_cells(result)]]))
    for name, categories in result.breakdowns.items():
        if categories:
            print_table(
                Table("", [name, *_COLUMNS], [[key, *difference_cells(row)] for key, row in categories.items()])
            )
    for ids, words in ((result.gained, "higher"), (result.lost, "lower")):
        if ids:
            console.print(printable(f"B scores {words} on {len(ids):,} questions: {some(ids, 8)}."))
    for note in ("The p-values are adjusted for multiple tests, by Holm's method.", *result.notes):
        console.print(printable(note))
    console.print(printable(verdict(result)) + "\n", style="bold")
