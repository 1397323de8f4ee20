"""The commands that score a run's replies: `score` and `diagnose`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spatial_tasks.cli.options import (
    AsJson,
    Clean,
    JudgeConcurrency,
    JudgeUrl,
    LogPaths,
    Only,
    Points,
    RecordsFile,
    TaskName,
    Without,
    print_json,
)
from spatial_tasks.errors import SpatialTasksError


def score(
    files: LogPaths,
    task: TaskName = None,
    as_json: AsJson = False,
    all_metrics: Annotated[bool, typer.Option("--all-metrics", help="Also show those that few papers report.")] = False,
    price: Annotated[
        str | None,
        typer.Option(metavar="IN,OUT", help="Show the cost, at these prices for a million input and output tokens."),
    ] = None,
    points: Points = None,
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
    only: Only = None,
    without: Without = None,
    clean: Clean = False,
) -> None:
    """Score saved replies, with intervals, breakdowns, baselines and cost. Several files form one run."""
    from spatial_tasks.api.study import Study
    from spatial_tasks.cli.output import print_budget, print_study, print_summary
    from spatial_tasks.files.outputs import write_records, write_text
    from spatial_tasks.logs.finding import all_runs, find_runs, logs_of, parsed, the_one
    from spatial_tasks.logs.rescoring import ids_to_retry
    from spatial_tasks.logs.subsets import Selection, parsed_id_lists
    from spatial_tasks.present.plain_values import with_notes
    from spatial_tasks.study.budget import budget_of
    from spatial_tasks.study.precision import check_points
    from spatial_tasks.study.summary import summarise
    from spatial_tasks.study.usage import Prices, spent_by_question

    if not judge and (judge_url or judge_use != "all"):
        raise SpatialTasksError("--judge-url and --judge-use need a judge. Name it with --judge MODEL.")
    prices, points = None if price is None else Prices.parsed(price), points or []
    check_points(points)
    selection = Selection(parsed_id_lists(only), parsed_id_lists(without), clean)
    flags = {"--json": as_json, "--items": records_file, "--retry": retry, "--judge": judge}
    flag = next((name for name, value in flags.items() if value), None)
    if flag is None:
        runs = find_runs(parsed(files, together=True), task, together=True)
        print_study(Study(runs, replies=False, selection=selection), prices, points, all_metrics=all_metrics)
        return
    [(whole, run)] = selection.pairs([the_one(all_runs(files, task), flag)])
    subset = run.source.subset
    if judge:
        from spatial_tasks.judge import answers, client

        run = answers.judged(run, client.Judge(judge, url=judge_url, concurrency=judge_concurrency), judge_use)
    if records_file:
        write_records(run.records, records_file, inputs=[*logs_of(run, files), *selection.files])
    if retry:
        lines = [f"{id_}\n" for id_ in ids_to_retry(whole.records) if not subset or id_ in subset.ids]
        write_text(lines, retry, "list of ids", inputs=[*run.source.files, *selection.files])
    summary = summarise(run.records, run.notes, subset)
    budget = budget_of(run.source, summary, spent_by_question(run.records) if summary.missing else {}, prices, points)
    if as_json:
        print_json(with_notes(summary) | {key: value for key, value in budget.model_dump().items() if value})
    else:
        print_summary(summary, run.source, is_alone=True, all_metrics=all_metrics)
        print_budget(budget, summary, prices, points)
    if judge:
        answers.require_no_failures(answers.count_unjudged(run, judge_use))


def diagnose(
    files: LogPaths,
    task: TaskName = None,
    as_json: AsJson = False,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also have this judge sort one run's reasoning by its errors.")
    ] = None,
    records_file: RecordsFile = None,
    images: Annotated[bool, typer.Option(help="Show the judge the question's images.")] = True,
    judge_url: JudgeUrl = None,
    judge_concurrency: JudgeConcurrency = 8,
) -> None:
    """Say why a model fails: which answers it confuses, how it estimates, and with a judge its types of error."""
    from spatial_tasks.api.study import Study
    from spatial_tasks.cli.output import print_diagnosis
    from spatial_tasks.cli.terminal import print_table
    from spatial_tasks.files.outputs import write_records
    from spatial_tasks.logs.finding import all_runs, find_runs, logs_of, parsed, the_one
    from spatial_tasks.present.error_types import error_table
    from spatial_tasks.present.plain_values import with_sentences
    from spatial_tasks.study.error_types import error_types

    if not judge and (judge_url or records_file):
        raise SpatialTasksError("--judge-url and --items need a judge. Name it with --judge MODEL.")
    errors = None
    if judge:
        from spatial_tasks.judge import answers, client, diagnosis

        run = the_one(all_runs(files, task), "--judge")
        asked = client.Judge(judge, url=judge_url, concurrency=judge_concurrency)
        records = diagnosis.diagnosed(run.records, asked, with_images=images)
        if records_file:
            write_records(records, records_file, inputs=logs_of(run, files))
        study, errors = Study([run], replies=False), error_types(records)
    else:
        study = Study(find_runs(parsed(files), task), replies=False)
    if as_json:
        print_json(
            (errors.model_dump() if errors else {}) | {"diagnoses": list(map(with_sentences, study.diagnoses()))}
        )
    else:
        for one in study.diagnoses():
            print_diagnosis(one)
        if errors:
            print_table(error_table(run.source.name, errors))
    if errors:
        answers.require_no_failures(errors.judge_failed)
