"""From the files and folders that a user gives to runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.names import expand_suites
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.logs import other_benchmarks, unfinished
from spatial_tasks.logs.folders import PUBLISHED_REPLIES, Log, has_records, log_of, logs_in
from spatial_tasks.logs.grouping import one_run, runs_among
from spatial_tasks.logs.host_figures import command_of, host_notes
from spatial_tasks.logs.jobs import Job
from spatial_tasks.logs.matching import Matcher
from spatial_tasks.logs.merging import Answer, merge
from spatial_tasks.logs.naming import named
from spatial_tasks.logs.outlines import outline_of
from spatial_tasks.logs.reading import read_replies, task_in_name
from spatial_tasks.logs.replies import Reply
from spatial_tasks.logs.rescoring import check_images_were_opened, matched, scored, whole_and_asked
from spatial_tasks.logs.runs import Run, Source
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record
from spatial_tasks.run_key import key_of

_UNFINISHED = (
    "Unfinished run: these are the replies that it has saved so far. If it has stopped, the same command goes on."
)


class Argument(NamedTuple):
    """Files or folders that the user gave together, with any name."""

    paths: Sequence[Path]
    name: str = ""


def name_and_path(word: str) -> tuple[str, str]:
    """Split NAME=PATH. A plain path has no name, even with "=" in it if it exists."""
    if "=" not in word or Path(word).exists():
        return "", word
    name, _, path = word.partition("=")
    return name, path


def parsed(words: Iterable[str], *, together: bool = False) -> list[Argument]:
    """Parse words that are PATH or NAME=PATH. Paths of one name are one argument, and `together` so are the others."""
    found: dict[tuple[str, int], list[Path]] = defaultdict(list)
    for number, word in enumerate(words):
        name, path = name_and_path(word)
        place = 0 if name or together else number
        found[name, place].append(Path(path).expanduser())
    return [Argument(paths, name) for (name, _), paths in found.items()]


@dataclass
class _Candidates:
    """Logs of one task that may belong to one run."""

    task: str
    are_one_run: bool
    """Whether the user has said that they do."""
    logs: list[Log] = field(default_factory=list)
    arguments: list[int] = field(default_factory=list)
    """Which of the user's paths each was found in."""


def find_runs(
    arguments: Sequence[Argument],
    task: str | None,
    *,
    together: bool = False,
    options: TaskOptions | None = None,
    outlines: bool = False,
) -> Iterator[Run]:
    """Yield the runs, not yet named. Only one model's replies to one task are in memory at a time.

    `task` may list several tasks or a suite, and stands for their conditions too. For commands that take one run,
    `together` has it stand for itself alone, and makes one run of files that are given one by one. `options` are
    for files that do not record their own, and are the environment's unless they are given. With `outlines`, a
    published run whose questions cannot be had is given as its outline.
    """
    groups = _candidates(arguments, task, together=together)
    _warn_of_tasks_without_a_log(task, groups)
    options = (options or TaskOptions.from_environment()).without_added_texts()
    if options.items:
        chooser = options.name_of("items")
        warn(f"{chooser} chooses the questions that a host asks. Every reply in these files is scored.")
    matcher = cache(lambda name, origins_options: Matcher(name, options=origins_options or options))
    names, has_any = [argument.name for argument in arguments], False
    for group in tqdm(groups, "Scoring", unit="run", delay=2, leave=False, disable=None if len(groups) > 1 else True):
        if group.logs[0].is_ours:
            try:
                jobs = _our_jobs(group, matcher)
            except SpatialTasksError:
                if not (outlines and all(log.path.name == PUBLISHED_REPLIES for log in group.logs)):
                    raise
                jobs, has_any = [], True
                for log, argument in zip(group.logs, group.arguments, strict=True):
                    yield outline_of(log.path, argument=argument, given=names[argument])
        else:
            jobs = _jobs_of_another_benchmark(group, may_skip=len(groups) > 1)
        if not jobs:
            continue
        jobs = [one_run(jobs)] if group.are_one_run else runs_among(jobs)
        while jobs:
            if run := _run(jobs.pop(0), names):
                has_any = True
                yield run
    if not has_any:
        raise SpatialTasksError("None of these logs can be scored. The warnings above say why.")


def runs_of(records: Iterable[Record]) -> list[Run]:
    """Return the runs among Records in memory, named and labelled as they would be in files."""
    groups: dict[object, list[Answer]] = defaultdict(list)
    for record in records:
        key = key_of(record, record)
        reply = Reply.of_record(record, f"a Record of {record.task}")
        groups[record.task, frozenset(key.settings().items())].append(Answer(record, reply, record))
    runs = (_run(Job.of(answers, argument=0), names=[""]) for answers in groups.values())
    return _with_names([run for run in runs if run])


def all_runs(words: Sequence[str], task: str | None, options: TaskOptions | None = None) -> list[Run]:
    """Return the named runs of a command that takes whole runs, without what would only stand in their way.

    That is a trial or an unfinished run of a model that also has a longer run, and other benchmarks where there
    are runs of ours.
    """
    runs = _with_names(list(find_runs(parsed(words, together=True), task, together=True, options=options)))
    ours = [run for run in runs if get_benchmark(run.first.benchmark).is_defined_here] or runs

    def is_in_the_way(run: Source, other: Source) -> bool:
        if (run.model, run.given, run.task) != (other.model, other.given, other.task) or other.is_trial:
            return False
        return run.is_trial or (run.is_unfinished and not other.is_unfinished and other.n >= run.n)

    kept = [run for run in ours if not any(is_in_the_way(run.source, other.source) for other in ours)]
    if others := [f"{run.source.name} on {run.first.task}" for run in runs if run not in kept]:
        warn(f"left out {some(others, 3)}, as a trial, as unfinished or as not one of our tasks.")
    return kept


def the_one(runs: Sequence[Run], purpose: str) -> Run:
    if len(runs) > 1:
        found = some((f"{run.first.task} by {run.source.name}" for run in runs), 8)
        remedy = "Give --task, or" if len({run.first.task for run in runs}) > 1 else "Give"
        raise SpatialTasksError(
            f"{purpose} takes one run, and there are {len(runs)}: {found}. {remedy} its own files or folder. "
            "`spatial-tasks table --json` gives every run with its files."
        )
    return runs[0]


def logs_of(run: Run, words: Sequence[str]) -> list[Path]:
    """Return the files that writing the run's Records must not replace. Earlier Records of it lose nothing by that."""
    files, given = run.source.files, [path for argument in parsed(words) for path in argument.paths]
    is_kept = len(files) == 1 or run.source.subset
    return given + [file for file in files if is_kept or task_in_name(file) or not has_records(file)]


def _candidates(arguments: Sequence[Argument], task: str | None, *, together: bool) -> list[_Candidates]:
    groups: dict[object, _Candidates] = {}
    for number, logs in enumerate(_logs(arguments, task, exact=together)):
        argument, tasks = arguments[number], sorted({log.task for log in logs})
        are_one_run = together and not any(path.is_dir() for path in argument.paths)
        if are_one_run and len(tasks) > 1:
            raise SpatialTasksError(f"The files come from several tasks ({some(tasks)}). Give one task's, or a folder.")
        for log in logs:
            # With nothing to say which model it was, only lmms-eval's logs in one folder are taken to belong together.
            place = log.path.parent if "samples_" in log.path.name else log.path
            key = number if are_one_run else (argument.name, log.task, log.model or place)
            group = groups.setdefault(key, _Candidates(log.task, are_one_run))
            group.logs.append(log)
            group.arguments.append(number)
    return list(groups.values())


def _warn_of_tasks_without_a_log(task: str | None, groups: Sequence[_Candidates]) -> None:
    found = {name for group in groups for log in group.logs for name in (log.task, log.plain_task)}
    if lacking := [name for name in _names_in(task) if found.isdisjoint(expand_suites([name]))]:
        warn(f"there is no log of {some(lacking)}. Check --task.")


def _names_in(task: str | None) -> list[str]:
    return [name for name in (task or "").split(",") if name]


def _logs(arguments: Sequence[Argument], task: str | None, *, exact: bool) -> Iterator[list[Log]]:
    """Yield the logs of each argument. A folder leaves out those that an earlier, other argument has."""
    first_found_in: dict[Path, Path] = {}
    for argument in arguments:
        logs: dict[Path, Log] = {}
        has_any = False
        for path in argument.paths:
            for log in _logs_at(path, task, exact=exact):
                has_any, file = True, log.path.resolve()
                is_first = first_found_in.setdefault(file, path.resolve()) == path.resolve()
                if is_first or not path.is_dir():
                    logs.setdefault(file, log)
        if not has_any:
            problem = f"no log of {task or 'a benchmark'} in {some(argument.paths)}."
            all_are_empty = argument is arguments[-1] and not first_found_in
            if len(arguments) < 3 or argument.name or all_are_empty:
                raise SpatialTasksError(
                    f"There is {problem} lmms-eval writes one only with --log_samples. Give any other kind of file by "
                    "its own name, with --task."
                )
            warn(f"there is {problem}")
        yield list(logs.values())


def _logs_at(path: Path, task: str | None, *, exact: bool) -> list[Log]:
    tasks = expand_suites(_names_in(task))

    def is_wanted(log: Log) -> bool:
        return not tasks or log.task in tasks or (not exact and log.plain_task in tasks)

    if path.is_dir():
        return [log for log in logs_in(path, tasks) if is_wanted(log)]
    log = log_of(path, tasks[0] if len(tasks) == 1 else None, exact=exact)
    if not is_wanted(log):
        raise SpatialTasksError(f"The replies in {path} are from {log.task}, not {task}. Leave out --task.")
    return [log]


def _our_jobs(group: _Candidates, matcher: Callable[[str, TaskOptions | None], Matcher]) -> list[Job]:
    """Read each file. One that names its questions without holding them is matched under its own options."""
    jobs = []
    for log, argument in zip(group.logs, group.arguments, strict=True):
        replies = read_replies(log.path)
        origin = replies[0].origin
        options = TaskOptions.of(origin) if origin and not replies[0].record else None
        jobs.append(Job.of(matched(replies, matcher(group.task, options)), argument))
    return jobs


def _jobs_of_another_benchmark(group: _Candidates, *, may_skip: bool) -> list[Job]:
    try:
        answers = other_benchmarks.answers_in(group.logs)
    except SpatialTasksError as error:
        if not may_skip:
            raise
        warn(f"left out {group.task}. {error}")
        return []
    commands: dict[tuple[int, Path], list[Answer]] = defaultdict(list)
    for log, argument, own in zip(group.logs, group.arguments, answers, strict=True):
        command = command_of(log.path) if log.subtask else log.path
        commands[argument, command] += own
    return [Job.of(own, argument) for (argument, _), own in commands.items()]


def _run(job: Job, names: Sequence[str]) -> Run | None:
    """Score a job. `names` are those that the user gave to the paths."""
    files, was_cut, answers = job.files, job.was_cut, merge(job.answers)
    job.answers.clear()  # So that each reply is let go as soon as it is scored.
    is_unfinished = any(file.suffix in unfinished.SUFFIXES for file in files)
    check_images_were_opened(answers)
    where = files[0] if files else f"the run of {answers[0].origin.task}"
    answers = whole_and_asked(answers, was_cut=was_cut or is_unfinished)
    if not answers:
        warn(f"{where} has no question that was asked whole, and is left out.")
        return None
    records = tuple(scored(answers))
    n = len({record.id for record in records})
    first = next((record for record in records if not record.failed), records[0])
    source = Source(
        first,
        files,
        n,
        is_trial=job.is_trial and n < first.task_size,
        argument=job.argument,
        given=names[job.argument],
        is_unfinished=is_unfinished,
    )
    notes = []
    if files and not get_benchmark(first.benchmark).is_defined_here:
        notes += host_notes(records, files)
    if is_unfinished:
        notes.append(_UNFINISHED)
    return Run(source, records, tuple(notes))


def _with_names(runs: Sequence[Run]) -> list[Run]:
    sources = named([run.source for run in runs])
    return [replace(run, source=source) for run, source in zip(runs, sources, strict=True)]
