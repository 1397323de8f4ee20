"""What `compare` prints."""

from collections.abc import Sequence

from spatial_tasks.cli.terminal import print_files, print_table, say
from spatial_tasks.errors import some
from spatial_tasks.present.report.tables import difference_cells
from spatial_tasks.present.tables import Table, counted
from spatial_tasks.study.comparison import Comparison, verdict

_COLUMNS = ("n", "A", "B", "B - A", "95% interval", "p")
_MOST_IN_FULL = 4
_ADJUSTED = "The p-values are adjusted for multiple tests, by Holm's method."


def print_comparisons(results: Sequence[Comparison]) -> None:
    """Print a few comparisons in full, and end with a line for each."""
    for result in results if len(results) <= _MOST_IN_FULL else ():
        _print_in_full(result)
    if len(results) == 1:
        return
    for task in dict.fromkeys(result.title for result in results):
        own = [result for result in results if result.title == task]
        rows = [[one.baseline, one.run, *difference_cells(one)[3:], _outcome(one)] for one in own]
        differing = dict.fromkeys(found.what.partition(", in ")[0] for result in own for found in result.protocol)
        differing.pop("task", None)  # A run's name shows its condition.
        notes = [f"Some pairs differ in protocol: {some(differing, 8)}."] * bool(differing)
        notes += dict.fromkeys(note for result in own for note in result.notes)
        print_table(Table(task, ["A", "B", *_COLUMNS[3:], "better"], rows, notes * (len(results) > _MOST_IN_FULL)))
        print()
    if len(results) > _MOST_IN_FULL:
        say(f"{_ADJUSTED} For categories and protocols, compare fewer runs or add --json.")


def _outcome(result: Comparison) -> str:
    if not result.is_clear:
        return "unclear"
    return ("B" if result.difference > 0 else "A") + ", below constant" * result.is_below_constant


def _print_in_full(result: Comparison) -> None:
    say(f"{result.title}: A is {result.baseline}, and B is {result.run}", style="bold")
    print_files(result.files["baseline"], "A is from")
    print_files(result.files["run"], "B is from")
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
            say(f"B scores {words} on {counted(len(ids), 'question')}: {some(ids, 8)}.")
    say(_ADJUSTED, *result.notes)
    say(verdict(result) + "\n", style="bold")
