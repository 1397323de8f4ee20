"""What `describe` prints."""

from spatial_tasks.cli.terminal import print_table, say
from spatial_tasks.present.tables import Table, listed
from spatial_tasks.publish.account import Account


def print_account(account: Account) -> None:
    for run in account.runs:
        say(f"{run.name} on {run.task}", style="bold")
        if run.command:
            print(f"\n{run.command}\n")  # As it is, so that it can be pasted.
        say(f"First set {listed(run.placeholders)}." if run.placeholders else "", *run.notes)
        if rows := [[one.what, one.baseline, one.run] for one in run.departures]:
            print_table(Table("", ["departs in", "the protocol has", "this run has"], rows))
        else:
            print()
    say("Methods", style="bold")
    say(f"\n{account.methods}")
    say(account.bibtex and f"\n{account.bibtex}")
