"""Arguments that several commands share, and what --json prints with."""

import json
from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON. Scores are fractions there.")]
LogPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...", help="A host's log or output folder, or a table with the columns id and response."
    ),
]
RunPaths = Annotated[
    list[str], typer.Argument(metavar="RUN...", help="A log or an output folder, as PATH or NAME=PATH.")
]
TaskName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The task, if a file does not say or a folder has several.")
]
TaskNames = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Only these tasks, with commas between. Also for a file that does not say."),
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="IDS", help="Use only the questions in this file of ids, as FILE or TASK=FILE. Repeatable."),
]
Without = Annotated[
    list[str] | None,
    typer.Option(metavar="IDS", help="Leave out the questions in this file of ids, as FILE or TASK=FILE. Repeatable."),
]
Clean = Annotated[
    bool, typer.Option("--clean", help="Leave out duplicates, contradictory golds, and golds that are offered twice.")
]
Points = Annotated[
    list[float] | None,
    typer.Option("--precision", metavar="POINTS", help="Say how many questions give ±POINTS. Repeatable."),
]
RecordsFile = Annotated[Path | None, typer.Option("--items", metavar="OUT.jsonl", help="Write one Record a line.")]
JudgeUrl = Annotated[str | None, typer.Option(metavar="URL", help="The judge's endpoint, if not OPENAI_BASE_URL.")]
JudgeConcurrency = Annotated[int, typer.Option(min=1, metavar="N", help="Requests to the judge at a time.")]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))
