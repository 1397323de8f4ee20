"""What `compare` prints."""

from collections.abc import Sequence

from spatial_tasks.cli.terminal import print_files, print_table, say
from spatial_tasks.errors import some
from spatial_tasks.present.comparisons import (
    about_the_replies,
    difference_cells,
    gap_cells,
    gap_table,
    notes_on_several,
    settings_in_words,
    title_of,
    verdict,
)
from spatial_tasks.present.tables import Table, counted
from spatial_tasks.present.wording import all_in_words
from spatial_tasks.study.comparison import Comparison
from spatial_tasks.study.entries import grouped

_GAP_COLUMNS = ("B - A", "95% interval", "p")
_COLUMNS = ("n", "A", "B", *_GAP_COLUMNS)
_MOST_IN_FULL = 4
_ADJUSTED = "The p-values are adjusted for multiple tests, among all pairs of models on the task."


def print_comparisons(results: Sequence[Comparison]) -> None:
    """Print a few comparisons in full, and end with a line for each."""
    are_few = len(results) <= _MOST_IN_FULL
    if are_few:
        for result in results:
            _print_in_full(result)
    if len(results) == 1:
        return
    for title, own in grouped(results, title_of).items():
        rows = [[one.baseline, one.run, *gap_cells(one), _outcome(one)] for one in own]
        print_table(Table(title, ["A", "B", *_GAP_COLUMNS, "better"], rows, [] if are_few else _notes(own)))
        if unlike := [[one.baseline, one.run, settings_in_words(one)] for one in own if one.settings and not are_few]:
            print_table(Table("", ["A", "B", "settings that differ"], unlike))
        print()
    if not are_few:
        say(f"{_ADJUSTED} For categories and protocols, compare fewer runs or add --json.")


def _notes(results: Sequence[Comparison]) -> list[str]:
    # A run's name shows its condition, and so its task.
    differing = dict.fromkeys(name for result in results for name in result.differs_in if name != "task")
    notes = [f"Some pairs differ in protocol: {some(differing, 8)}."] if differing else []
    return notes + notes_on_several(results)


def _outcome(result: Comparison) -> str:
    if not result.is_clear:
        return "unclear" if result.difference else "tie"
    better = "B" if result.difference > 0 else "A"
    return f"{better}, below constant" if result.is_below_constant else better


def _print_in_full(result: Comparison) -> None:
    say(f"{title_of(result)}: A is {result.baseline}, and B is {result.run}", style="bold")
    print_files(result.files["baseline"], "A is from")
    print_files(result.files["run"], "B is from")
    if settings := [[found.what, found.baseline, found.run] for found in result.protocol]:
        print_table(Table("", ["differs in protocol", "A", "B"], settings))
    else:
        say("Nothing that is recorded differs in their protocols.")
    print_table(Table("", ["", *_COLUMNS], [[result.metric, *difference_cells(result)]]))
    if gap := gap_table(result):
        print_table(gap)
    for name, categories in result.breakdowns.items():
        if rows := [[category, *difference_cells(row)] for category, row in categories.items()]:
            print_table(Table("", [name, *_COLUMNS], rows))
    for ids, words in ((result.gained, "higher"), (result.lost, "lower")):
        if ids:
            say(f"B scores {words} on {counted(len(ids), 'question')}: {some(ids, 8)}.")
    say(about_the_replies(result), _ADJUSTED, *all_in_words(result.notes))
    say(verdict(result) + "\n", style="bold")
