"""What `list`, `fetch`, `check` and `leaks` print."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from spatial_tasks.catalog.names import suites
from spatial_tasks.catalog.specs import TaskSpec
from spatial_tasks.cli.terminal import print_table, say
from spatial_tasks.conditions import get_condition
from spatial_tasks.errors import some, warn
from spatial_tasks.present.tables import Figure, Table, count, counted, interval, percent, printable
from spatial_tasks.tasks import left_out_in_words

_PIN = {True: "a file that the authors released", False: "DIFFERS from the pinned file", None: "no checksum is known"}
_DEFECTS = {
    "duplicate_pairs": "duplicate pairs",
    "contradictory_pairs": "duplicate pairs with different golds",
    "repeated_options": "questions that repeat an option",
    "repeated_golds": "questions that repeat the gold option",
    "gold_not_offered": "questions whose gold is not an option",
    "options_not_found": "questions whose options we cannot find (only a letter is read)",
}
_MOST_SHOWN = 10
_FITTED = {"text_only": "cross-validated", "text_only_from_training": "fitted on the training split"}


def describe(spec: TaskSpec) -> dict[str, Any]:
    download = f"part of {spec.download}" if spec.part else spec.download
    needs_media = get_condition(spec.condition).shows_images
    return spec.model_dump() | {
        "download": download if needs_media else "questions only",
        "tested": spec.description.tested,
    }


def print_tasks(specs: Sequence[TaskSpec]) -> None:
    rows = [[spec.name, _size(spec), describe(spec)["download"]] for spec in specs]
    print_table(Table("", ["task", "questions", "download"], rows), whole_names=True)


def print_overview(specs: Sequence[TaskSpec]) -> None:
    rows = []
    wholes = [spec for spec in specs if not spec.part and not spec.condition]
    for whole in (spec for spec in wholes if not spec.description.host_task):
        family = [spec for spec in specs if spec.whole_task == whole.name]
        parts = [spec for spec in family if spec.part and not spec.condition]
        conditions = " ".join(f"_{spec.condition}" for spec in family if spec.condition and not spec.part)
        rows.append([whole.name, _size(whole), count(len(parts)), whole.download, conditions])
    print_table(Table("", ["task", "questions", "parts", "download", "conditions"], rows), whole_names=True)
    theirs = [
        spec.name if spec.description.tested else f"{spec.name}*" for spec in wholes if spec.description.host_task
    ]
    say(f"lmms-eval's own tasks, asked in our way (* is not tested on real rows): {', '.join(theirs)}.")
    say(*(f"{suite} runs {', '.join(tasks)}." for suite, tasks in suites().items()))
    say("A name is TASK, then a part, a condition or both, such as mmsi_msr_blind.")
    say("`spatial-tasks list NAME` shows a task's parts, and --all shows every name.")


def print_fetched(report: dict[str, Any]) -> None:
    say(f"{report['task']} is ready: {report['rows']:,} questions, with {report['media']:,} media files.")


def print_survey(report: dict[str, Any]) -> None:
    if not report["ok"]:
        say(f"{report['task']} CANNOT BE FETCHED. {report['error']}")
        return
    say(f"{report['task']}: {'every source is there' if report['downloads'] else 'there is nothing to download'}.")
    for one in report["downloads"]:
        size = decimal(one["size"]) if one["is_exact"] else f"at most {decimal(one['size'])}"
        say(f"  {size} from {one['source']}")


def print_check(report: dict[str, Any]) -> None:
    usable = "complete" if report.get("rows") == report.get("expected_rows") else "usable, but NOT THE EXPECTED SIZE"
    say(f"{report['task']}: {usable if report['ok'] else 'NOT READY'}", style="bold")
    if "error" in report:
        say(f"  {report['error']}")
        return
    missing, unreadable = report["missing_media"], report["unreadable_media"]
    lines = [
        f"{report['rows']:,} questions, of {report['expected_rows']:,} expected",
        f"annotations {report['data_revision']}: {_PIN[report['matches_pin']]}",
        f"{report['media'] - len(missing) - len(unreadable):,} of {report['media']:,} media files are readable",
    ]
    if left_out := Counter(report["left_out"].values()):
        lines.append(left_out_in_words(dict(left_out.most_common()), report["rows"]))
    if missing:
        lines.append(f"{len(missing):,} missing: {some(missing, 3)}. Run: spatial-tasks fetch {report['task']}")
    if unreadable:
        lines.append(f"{len(unreadable):,} unreadable: {some(unreadable, 3)}. Replace or delete them.")
    for key, words in _DEFECTS.items():
        if found := report[key]:
            ids = (entry if isinstance(entry, str) else " = ".join(entry) for entry in found)
            lines.append(f"{words}: {len(found):,} ({some(ids, 3)})")
    if report["clean_rows"] < report["rows"]:
        lines.append(f"--clean keeps {report['clean_rows']:,} questions")
    lines += [
        f"{bias['commonest']!r} is the gold of {bias['share']:.1%} of {bias['n']:,} {kind} questions "
        f"(chance is {bias['chance']:.1%})"
        for kind, bias in report["answer_bias"].items()
    ]
    for key, how in _FITTED.items():
        if found := report[key]:
            outcome = "clearly" if found["is_clear"] else "not clearly"
            lines.append(
                f"a text-only classifier, {how}, gets {found['score']:.1%} ({interval(found['ci95'])}) of "
                f"{found['n']:,} closed questions, {outcome} above chance ({found['chance']:.1%})"
            )
    if found := report["text_only"]:
        lines.append(f"the commonest gold for each set of labels gets {found['commonest']:.1%} of them")
    else:
        lines.append("there are too few closed questions to fit a text-only classifier")
    say(*(f"  {line}" for line in lines))
    for breakdown, categories in (report["text_only"] or {}).get("breakdowns", {}).items():
        rows = [[name, *_text_only_cells(row)] for name, row in categories.items()]
        print_table(Table("", [breakdown, "n", "text only", "95% interval", "chance", "above"], rows))


def print_leaks(report: dict[str, Any], output: Path | None) -> None:
    leaks = sorted(report["leaks"], key=lambda leak: not leak["same_words"])
    worded = sum(leak["same_words"] for leak in leaks)
    found = f"have an image in the training data, {worded:,} of them with the same words"
    found = "are in the training data with an image and the same words" if report["same_words_only"] else found
    caveat = "" if report["complete"] else "the search is INCOMPLETE. At least "
    say(f"{report['task']}: {caveat}{len(leaks):,} of {report['n']:,} questions {found}.", style="bold")
    say(f"Searched {counted(report['pictures'], 'image')} in {counted(report['samples'], 'sample')}.")
    if frames := report["frames_per_video"]:
        say(
            f"Looked for {counted(frames, 'frame')} of each of the task's videos. Training images from between them "
            "can be missed: raise SPATIAL_TASKS_FRAMES to look for more."
        )
    if unread := report["unreadable_count"]:
        say(f"{counted(unread, 'file')} could not be searched. Mend what the warning names, and search again.")
    if unsearched := report["unsearched_questions"]:
        say(f"Did not look for {counted(unsearched, 'question')}. Unset SPATIAL_TASKS_ITEMS, and search again.")
    if without := report["samples_without_pictures"]:
        say(f"{without:,} of the samples name no image. If they should, call the field `image` or `images`.")
    if leaks:
        rows = [
            [leak["id"], "image and words" if leak["same_words"] else "image", leak["sample"]]
            for leak in leaks[:_MOST_SHOWN]
        ]
        unshown = len(leaks) - len(rows)
        more = [f"And {unshown:,} more. --json lists them all."] if unshown else []
        print_table(Table("", ["id", "leaked", "found in"], rows, more))
    if output:
        use = "for --without" if report["complete"] else "marked as incomplete, so --without will refuse them"
        say(f"Wrote {counted(len(leaks), 'id')} to {output}, {use}.")


def warn_of_doubts(report: dict[str, Any]) -> None:
    if ids := report["doubtful_ids"]:
        warn(
            f"{len(ids):,} of these may be no leaks, since their images look like several others of the task "
            f"(ids {printable(some(ids))}). Look at the copies that --json names."
        )
    if total := report["unreadable_count"]:
        named = [f"\n  {where}: {why}" for where, why in report["unreadable"].items()][:_MOST_SHOWN]
        more = "\n  --json names the first 1,000." if total > len(named) else ""
        warn(printable(f"{counted(total, 'file')} could not be read, and may hide more leaks:{''.join(named)}{more}"))


def _text_only_cells(row: dict[str, Any]) -> list[str]:
    score, level, above = percent(row["score"], 1), percent(row["chance"], 1), percent(row["above_chance"], 1, "+")
    return [count(row["n"]), score, interval(row["ci95"]), level, above]


def _size(spec: TaskSpec) -> Figure:
    if not spec.rows:
        return Figure("?")
    size = f"~{spec.rows:,}" if spec.rows_inferred else f"{spec.rows:,}"
    return Figure(f"some of {size}" if get_condition(spec.condition).leaves_out else size)
