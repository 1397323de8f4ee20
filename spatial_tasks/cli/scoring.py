"""The commands that score a run's replies: `score` and `diagnose`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spatial_tasks.cli.options import AsJson, JudgeConcurrency, JudgeUrl, LogPaths, RecordsFile, TaskName, print_json
from spatial_tasks.errors import SpatialTasksError


def score(
    files: LogPaths,
    task: TaskName = None,
    as_json: AsJson = False,
    records_file: RecordsFile = None,
    retry: Annotated[
        Path | None,
        typer.Option(metavar="OUT.txt", help="Write the ids that failed or are missing, for SPATIAL_TASKS_ITEMS."),
    ] = None,
    judge: Annotated[str | None, typer.Option(metavar="MODEL", help="Also give scores that use this judge.")] = None,
    judge_use: Annotated[
        Literal["all", "unread", "open"],
        typer.Option(help="Have it read unread replies, grade SpatialScore's open questions, or both."),
    ] = "all",
    judge_url: JudgeUrl = None,
    judge_concurrency: JudgeConcurrency = 8,
) -> None:
    """Score saved replies, with intervals, breakdowns and baselines. Several files form one run."""
    from spatial_tasks.analysis.scored_run import scored_runs
    from spatial_tasks.analysis.study import Study
    from spatial_tasks.analysis.summary import summarise
    from spatial_tasks.cli.output import print_study, print_summary
    from spatial_tasks.logs.finding import all_runs, find_runs, logs_of, only, parsed
    from spatial_tasks.logs.rescoring import ids_to_retry
    from spatial_tasks.logs.saving import write_records, write_text

    if not judge and (judge_url or judge_use != "all"):
        raise SpatialTasksError("--judge-url and --judge-use need a judge. Name it with --judge MODEL.")
    flags = {"--json": as_json, "--items": records_file, "--retry": retry, "--judge": judge}
    if not (flag := next((flag for flag, value in flags.items() if value), None)):
        print_study(Study(scored_runs(find_runs(parsed(files, together=True), task, together=True), replies=False)))
        return
    run = only(all_runs(files, task), flag)
    if judge:
        from spatial_tasks.analysis.judge import answers, client

        run = answers.judged(run, client.Judge(judge, url=judge_url, concurrency=judge_concurrency), judge_use)
    if records_file:
        write_records(run.records, records_file, inputs=logs_of(run, files))
    if retry:
        write_text([f"{id_}\n" for id_ in ids_to_retry(run.records)], retry, inputs=run.source.files)
    if as_json:
        print_json(summarise(run.records, run.notes).model_dump())
    else:
        print_summary(summarise(run.records, run.notes), run.source, is_alone=True)
    if judge:
        answers.require_no_failures(answers.count_unjudged(run, judge_use))


def diagnose(
    files: LogPaths,
    judge: Annotated[str, typer.Option(metavar="MODEL", help="The judge. It must take images, unless --no-images.")],
    task: TaskName = None,
    as_json: AsJson = False,
    records_file: RecordsFile = None,
    images: Annotated[bool, typer.Option(help="Show the judge the question's images.")] = True,
    judge_url: JudgeUrl = None,
    judge_concurrency: JudgeConcurrency = 8,
) -> None:
    """Have a judge sort MMSI-Bench replies into the paper's error types. Give --items to use them in a report."""
    from spatial_tasks.analysis.judge.answers import require_no_failures
    from spatial_tasks.analysis.judge.client import Judge
    from spatial_tasks.analysis.judge.diagnosis import diagnosed
    from spatial_tasks.analysis.judge.error_types import error_types
    from spatial_tasks.analysis.report.tables import errors
    from spatial_tasks.cli.terminal import print_table
    from spatial_tasks.logs.finding import all_runs, logs_of, only
    from spatial_tasks.logs.saving import write_records

    run = only(all_runs(files, task), "diagnose")
    records = diagnosed(run.records, Judge(judge, url=judge_url, concurrency=judge_concurrency), with_images=images)
    if records_file:
        write_records(records, records_file, inputs=logs_of(run, files))
    found = error_types(records)
    if as_json:
        print_json(found.model_dump())
    else:
        print_table(errors(run.source.name, found))
    require_no_failures(found.judge_failed)
