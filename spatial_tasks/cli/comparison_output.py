"""What `compare` prints."""

from spatial_tasks.analysis.comparison import Comparison, verdict
from spatial_tasks.analysis.report.tables import difference_cells
from spatial_tasks.analysis.tables import Table
from spatial_tasks.cli.terminal import print_table, say
from spatial_tasks.errors import some

_COLUMNS = ("n", "A", "B", "B - A", "95% interval", "p")


def print_comparison(result: Comparison) -> None:
    say(f"{result.task}: A is {result.baseline}, and B is {result.run}", style="bold")
    if rows := [[found.what, found.baseline, found.run] for found in result.protocol]:
        print_table(Table("", ["differs in protocol", "A", "B"], rows))
    else:
        say("Nothing that is recorded differs in their protocols.")
    print_table(Table("", ["", *_COLUMNS], [[result.metric, *difference_cells(result)]]))
    for name, categories in result.breakdowns.items():
        if rows := [[category, *difference_cells(row)] for category, row in categories.items()]:
            print_table(Table("", [name, *_COLUMNS], rows))
    for ids, words in ((result.gained, "higher"), (result.lost, "lower")):
        if ids:
            say(f"B scores {words} on {len(ids):,} questions: {some(ids, 8)}.")
    say("The p-values are adjusted for multiple tests, by Holm's method.", *result.notes)
    say(verdict(result) + "\n", style="bold")
