"""From the files and folders on a command line to named runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from spatial_tasks.catalog.specs import get_spec, task_names
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs.merging import Answer, merge
from spatial_tasks.logs.reading import read_replies, task_in_name
from spatial_tasks.logs.replies import Reply
from spatial_tasks.logs.rescoring import matched, scored
from spatial_tasks.logs.runs import Run
from spatial_tasks.tabular.text import reading

_SUFFIXES = (".jsonl", ".json", ".xlsx", ".tsv", ".csv")


def runs_together(paths: Sequence[Path], task: str | None) -> list[Run]:
    """Read the runs in these places. Files that are named one by one form one run, and a folder may hold several."""
    return _named([("", run) for run in _runs(paths, task, exact=True)])


def only(runs: Sequence[Run], purpose: str) -> Run:
    if len(runs) > 1:
        found = some((f"{run.first.task} by {run.name}" for run in runs), 8)
        remedy = "Give --task, or" if len({run.first.task for run in runs}) > 1 else "Give"
        raise SpatialTasksError(
            f"{purpose} takes one run, and there are {len(runs)}: {found}. {remedy} its own files or folder."
        )
    return runs[0]


def runs_apart(arguments: Sequence[str], task: str | None) -> list[Run]:
    """Read the runs of each argument, which is PATH or NAME=PATH.

    In a folder, `task` also stands for its conditions.
    """
    found = []
    for argument in arguments:
        name, _, path = (
            argument.partition("=") if "=" in argument and not Path(argument).exists() else ("", "", argument)
        )
        found += [(name, run) for run in _runs([Path(path)], task, exact=False)]
    return _named(found)


def logs_of(run: Run) -> list[Path]:
    """Return the files that writing the run's Records must not replace. Earlier Records of it lose nothing by that."""
    return [file for file in run.files if len(run.files) == 1 or task_in_name(file) or not _has_records(file)]


def _runs(paths: Sequence[Path], task: str | None, *, exact: bool) -> list[Run]:
    if in_folders := any(path.is_dir() for path in paths):
        groups = _groups_in(paths, task, exact=exact)
    else:
        groups = [[reply for path in paths for reply in read_replies(path)]]
        for path in paths if task and not groups[0][0].task else ():
            if (named := _named_task(path)) not in (None, task):
                warn(f"the name of {path} suggests {named}, and it is scored as {task}.")
    runs: list[Run] = []
    while groups:  # Each group's replies are let go as soon as they are scored.
        first = groups[0][0]
        asked = first.task if not exact and _is_of(first, task, exact=False) and first.task else task
        runs += _runs_among(matched(groups.pop(0), asked if task else None), may_split=in_folders)
    return runs


def _runs_among(answers: Sequence[Answer], *, may_split: bool) -> Iterator[Run]:
    """Yield one run. Where two files disagree and `may_split`, the smaller is a run of its own."""
    merged, sizes = merge(answers), Counter(answer.reply.file for answer in answers)
    disagreeing = [answer.reply.file for answer in merged.conflict or ()]
    if not may_split or len(set(disagreeing)) < 2:
        del answers
        yield Run("", tuple(scored(merged)), tuple(sizes))
        return
    apart, other = sorted(disagreeing, key=sizes.__getitem__)
    warn(f"{apart} has other replies than {other}, as a trial or a repeat would, so it is a run of its own.")
    yield from _runs_among([answer for answer in answers if answer.reply.file != apart], may_split=True)
    yield from _runs_among([answer for answer in answers if answer.reply.file == apart], may_split=True)


def _groups_in(paths: Sequence[Path], task: str | None, *, exact: bool) -> list[list[Reply]]:
    """Group the replies to one task from one model with the same settings, such as a job array's shards."""
    files = dict.fromkeys(file.resolve() for path in paths for file in (_logs_in(path) if path.is_dir() else [path]))
    groups: dict[object, list[Reply]] = defaultdict(list)
    skipped = []
    for file in files:
        named = task_in_name(file) or _named_task(file)
        if (named or task) not in task_names() and not _has_records(file):
            skipped.append(file.name)
            continue
        replies = read_replies(file, task=named)
        if _is_of(first := replies[0], task, exact=exact):
            # With nothing to say which model it was, only lmms-eval's logs in one folder are taken to belong together.
            source = first.details.run or (file.parent if "samples_" in file.name else file)
            asked = (first.details.repeats, first.origin and (first.origin.settings, first.origin.data_revision))
            groups[first.task, repr(source), repr(asked)] += replies
    if skipped and groups and not task:
        warn(f"left out, since they are from other tasks or do not name one: {some(skipped, 3)}.")
    if not groups:
        raise SpatialTasksError(
            f"There is no log of {task or 'our tasks'} in {some(paths)}. lmms-eval writes one only with --log_samples. "
            "Give any other kind of file by its own name, with --task."
        )
    return list(groups.values())


def _logs_in(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        if file.suffix in _SUFFIXES and file.is_file() and not file.name.startswith((".", "~$")):
            is_named = task_in_name(file) or _named_task(file) or file.name == "all_results.json"
            if is_named or (file.suffix == ".jsonl" and _has_records(file)):
                yield file


def _named_task(file: Path) -> str | None:
    """Return the task in a name such as MODEL_TASK.xlsx, or the older TASK.json."""
    return max((name for name in task_names() if f"_{file.stem}".endswith(f"_{name}")), key=len, default=None)


def _has_records(file: Path) -> bool:
    with reading(file) as opened:
        return b'"format_version"' in opened.readline(1 << 24)


def _is_of(reply: Reply, task: str | None, *, exact: bool) -> bool:
    if not task or not reply.task or reply.task == task:
        return True
    origin = reply.origin or (get_spec(reply.task) if reply.task in task_names() else None)
    return not exact and reply.task == f"{task}_{origin and origin.condition}"


def _named(found: Sequence[tuple[str, Run]]) -> list[Run]:
    """Give each run the name given for it, else its model's, else its file's, and a number if that is not enough."""
    given, runs = Counter(name for name, _ in found), []
    for name, run in found:
        file = run.files[0]
        own = run.model or (file.parent.name if task_in_name(file) and file.parent.name else file.stem)
        condition = f" ({run.first.condition})" if run.first.condition else ""
        runs.append(replace(run, name=name if name and given[name] == 1 else f"{name or own}{condition}"))
    keys = [(run.first.plain_task, run.name) for run in runs]
    return [
        replace(run, name=f"{run.name} #{keys[: number + 1].count(key)}") if keys.count(key) > 1 else run
        for number, (run, key) in enumerate(zip(runs, keys, strict=True))
    ]
